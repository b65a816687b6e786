package report

import (
	"fmt"
)

// Leakage counts the lines of a dev or test set that also occur in what a system learned from.
type Leakage struct {
	Lines     int `json:"lines"`
	Source    int `json:"source"`
	Reference int `json:"reference"`
	Either    int `json:"either"`
	// InDev counts the lines of a test set with a side in a set that the system was tuned or selected on.
	InDev int `json:"in_dev"`
	// Partial means that some of what the system learned from is unknown, and was not searched.
	Partial bool `json:"partial"`
}

// Tuned reports whether at least half of the set is in a dev set.
func (l *Leakage) Tuned() bool { return l != nil && 2*l.InDev >= l.Lines }

// Leak is the leakage of one set into one system.
type Leak struct {
	System, Set string
	Leakage
}

// leakTable lists the leaks that are not empty. It is nil if there are none.
func (r *Report) leakTable() *table {
	t := &table{Headings: []string{"Lines also in training text", "set", "lines", "source", "reference", "either", "in dev"}}
	for _, l := range r.Leaks {
		if l.Either+l.InDev > 0 {
			t.add(words(l.System), words(l.Set), count(l.Lines), count(l.Source), count(l.Reference), count(l.Either), count(l.InDev))
		}
	}
	if t.Rows == nil {
		return nil
	}
	return t
}

// leakNotes returns what leakTable leaves unsaid.
func (r *Report) leakNotes() (notes []string) {
	if len(r.Leaks) > 0 && r.leakTable() == nil {
		notes = append(notes, "No dev or test line was found in the training text.")
	}
	for _, system := range r.Unsearched {
		notes = append(notes, fmt.Sprintf("The training text of %s is not all known, so it may have met more lines.", system))
	}
	return notes
}

func (r *Report) leakage() section {
	s := section{Title: "Leakage", Notes: r.leakNotes()}
	if t := r.leakTable(); t != nil {
		s.add(figure{Name: "leakage", Title: "Dev and test lines that a system learned from", Table: t,
			Caption: "Lines are compared by their letters and digits, whatever their case and punctuation."})
	}
	return s
}

// breakdowns returns a table of systems and bands for each metric that has bands.
func (t *TestSet) breakdowns() (tables []*table) {
	for _, column := range t.Columns() {
		var p *pivot
		for _, entry := range t.Entries {
			row := entry.Row(column.Metric)
			if row == nil || row.Breakdown == nil {
				continue
			} else if p == nil {
				p = newPivot(fmt.Sprintf("%s by %s (%s)", column.Title, row.Breakdown.By, row.Breakdown.Unit))
			}
			for _, band := range row.Breakdown.Bands {
				c := cell{Text: row.number(band.Score), Aside: fmt.Sprintf("(%d)", band.Count)}
				p.set(c.with("", band.Score).with(row.Breakdown.Unit, float64(band.Count)), band.Label, float64(band.From), row.Label())
			}
		}
		if p != nil {
			tables = append(tables, p.table())
		}
	}
	return tables
}

func (s Selection) table() *table {
	t := &table{Headings: []string{s.Label, s.Metric + " on dev"}}
	for _, c := range s.Candidates {
		name := words(c.Label)
		if c.Winner {
			name.Tags = []string{"selected"}
		}
		t.add(name, cell{Text: fixed(c.Score, s.Decimals), Best: c.Winner}.with("", c.Score))
	}
	return t
}

func (r *Report) selections() section {
	s := section{Title: "Selection"}
	for _, selection := range r.Selections {
		s.add(figure{Name: "selection " + selection.Label, Title: selection.Label, Table: selection.table(), Folded: len(r.Selections) > 4})
	}
	return s
}
