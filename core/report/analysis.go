package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/tandem-mt/tandem/core/protocol"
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

// Grid is a table of text whose first row and first column are headings.
type Grid [][]string

// LeakGrid lists the leaks that are not empty. It is nil if there are none.
func (r *Report) LeakGrid() Grid {
	grid := Grid{{"Lines also in training text", "set", "lines", "source", "reference", "either", "in dev"}}
	for _, l := range r.Leaks {
		if l.Either+l.InDev > 0 {
			grid = append(grid, []string{l.System, l.Set, strconv.Itoa(l.Lines), strconv.Itoa(l.Source), strconv.Itoa(l.Reference),
				strconv.Itoa(l.Either), strconv.Itoa(l.InDev)})
		}
	}
	if len(grid) == 1 {
		return nil
	}
	return grid
}

// LeakNotes returns what LeakGrid leaves unsaid.
func (r *Report) LeakNotes() (notes []string) {
	if len(r.Leaks) > 0 && r.LeakGrid() == nil {
		notes = append(notes, "No dev or test line was found in the training text.")
	}
	for _, system := range r.Unsearched {
		notes = append(notes, fmt.Sprintf("The training text of %s is not all known, so it may have met more lines.", system))
	}
	return notes
}

// Breakdowns returns a table of systems and bands for each metric that has bands.
func (t *TestSet) Breakdowns() (grids []Grid) {
	for _, column := range t.Columns() {
		var rows []*Row
		var bands []protocol.Band
		for _, entry := range t.Entries {
			if row := entry.Row(column.Metric); row != nil && row.Breakdown != nil {
				rows, bands = append(rows, row), append(bands, row.Breakdown.Bands...)
			}
		}
		if rows == nil {
			continue
		}
		slices.SortFunc(bands, func(a, b protocol.Band) int {
			return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.Label, b.Label))
		})
		bands = slices.CompactFunc(bands, func(a, b protocol.Band) bool { return a.Label == b.Label })
		grid := Grid{{fmt.Sprintf("%s by %s (%s)", column.Title, rows[0].Breakdown.By, rows[0].Breakdown.Unit)}}
		for _, band := range bands {
			grid[0] = append(grid[0], band.Label)
		}
		for _, row := range rows {
			line := []string{row.Label()}
			for _, band := range bands {
				text := "-"
				if i := slices.IndexFunc(row.Breakdown.Bands, func(b protocol.Band) bool { return b.Label == band.Label }); i >= 0 {
					text = fmt.Sprintf("%s (%d)", row.number(row.Breakdown.Bands[i].Score), row.Breakdown.Bands[i].Count)
				}
				line = append(line, text)
			}
			grid = append(grid, line)
		}
		grids = append(grids, grid)
	}
	return grids
}

// text aligns the grid for a terminal.
func (g Grid) text() string {
	right := slices.Repeat([]bool{true}, len(g[0]))
	right[0] = false
	return align(g, right)
}
