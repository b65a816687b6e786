package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"
)

// plain replaces control characters, which could break a row or command a terminal.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

const maxDecimals = 10

// fixed writes a number with a metric's decimals, of which 0 means 2.
func fixed(x float64, decimals int) string {
	return strconv.FormatFloat(x, 'f', min(max(cmp.Or(decimals, 2), 0), maxDecimals), 64)
}

func (r Row) number(x float64) string { return fixed(x, r.Decimals) }

// Shown returns the score as it is shown.
func (r Row) Shown() string { return r.number(r.Score) }

// Margin returns half the width of the confidence interval, after a ±.
func (r Row) Margin() string {
	if r.CI == nil {
		return ""
	}
	return "±" + r.number((r.CI[1]-r.CI[0])/2)
}

// Change returns the difference to the baseline, with a star if it is significant.
func (r Row) Change() string {
	switch {
	case r.isBaseline():
		return "base"
	case r.Delta == nil:
		return ""
	}
	return signed(r.number(*r.Delta), r.Significant())
}

func signed(number string, significant bool) string {
	if number[0] != '-' {
		number = "+" + number
	}
	if significant {
		number += "*"
	}
	return number
}

// Notes returns what a reader must know about an entry's scores.
func (e *Entry) Notes() []string {
	var notes []string
	if len(e.Rows) > 0 && e.Rows[0].Selected {
		notes = append(notes, "selected")
	}
	if len(e.Rows) > 0 && e.Rows[0].TunedOnTest {
		notes = append(notes, "tuned on this set")
	}
	return notes
}

// Table returns the scores, aligned for a terminal.
func (r *Report) Table() string {
	var blocks []string
	for _, test := range r.Tests {
		for _, columns := range test.ColumnGroups() {
			blocks = append(blocks, test.table(columns))
		}
		for _, t := range slices.Concat(test.seedTables(), test.breakdowns()) {
			blocks = append(blocks, t.text())
		}
	}
	for _, selection := range r.Selections {
		blocks = append(blocks, selection.table().text())
	}
	if leaks := r.leakTable(); leaks != nil {
		blocks = append(blocks, leaks.text())
	}
	var legend strings.Builder
	for _, note := range r.leakNotes() {
		fmt.Fprintln(&legend, plain(note))
	}
	rows := r.Rows()
	if slices.ContainsFunc(rows, func(row Row) bool { return row.CI != nil }) {
		legend.WriteString("±  95% confidence interval\n")
	}
	if slices.ContainsFunc(rows, func(row Row) bool { return row.Delta != nil }) {
		fmt.Fprintf(&legend, "Δ  difference to the baseline; * p < %g\n", significance)
	}
	for _, signature := range r.Signatures() {
		fmt.Fprintln(&legend, plain(signature))
	}
	if legend.Len() > 0 {
		blocks = append(blocks, legend.String())
	}
	return strings.Join(blocks, "\n")
}

func (t *TestSet) table(columns []Column) string {
	header, right := []string{fmt.Sprintf("%s (%s-%s, %d lines)", t.Name, t.Source, t.Target, t.Lines)}, []bool{false}
	for _, c := range columns {
		header, right = append(header, c.Title, ""), append(right, true, false)
		if c.Compared {
			header, right = append(header, "Δ "), append(right, true)
		}
	}
	cells := [][]string{append(header, "")}
	shared := t.sharesBaseline()
	base := "" // a reader takes the last row that is marked so for the baseline
	for _, entry := range t.Entries {
		line, notes := []string{entry.Label()}, entry.Notes()
		if len(entry.Rows) > 0 && entry.Rows[0].Baseline != nil {
			if row := entry.Rows[0]; row.isBaseline() {
				base = row.Label()
			} else if against := row.Baseline.Label(); against != base && !shared {
				notes = append(notes, "against "+against)
			}
		}
		for _, c := range columns {
			score, margin, change := "-", "", ""
			if row := entry.Row(c.Metric); row != nil {
				score, margin, change = row.Shown(), row.Margin(), row.Change()
			}
			if line = append(line, score, margin); !strings.HasSuffix(change, "*") {
				change += " "
			}
			if c.Compared {
				line = append(line, change)
			}
		}
		cells = append(cells, append(line, strings.Join(notes, ", ")))
	}
	return align(cells, append(right, false))
}

// sharesBaseline reports whether every baseline is a row that is marked as one, and each metric has just one.
func (t *TestSet) sharesBaseline() bool {
	marked, named := map[string]string{}, map[[2]string]bool{}
	for _, entry := range t.Entries {
		for _, row := range entry.Rows {
			if row.isBaseline() {
				marked[row.Metric] = row.Label()
			}
			if row.Baseline != nil {
				named[[2]string{row.Metric, row.Baseline.Label()}] = true
			}
		}
	}
	for pair := range named {
		if marked[pair[0]] != pair[1] {
			return false
		}
	}
	return true
}

// text aligns the table for a terminal, with the tags after each row.
func (t *table) text() string {
	lines := [][]string{append(slices.Clone(t.Headings), "")}
	for _, row := range t.Rows {
		var line []string
		for _, c := range row {
			line = append(line, c.joined())
		}
		lines = append(lines, append(line, strings.Join(row[0].Tags, ", ")))
	}
	return align(lines, append(t.Numeric(), false))
}

// align pads each column to its widest cell. One that is aligned to the right stands further from the last.
func align(cells [][]string, right []bool) string {
	widths := make([]int, len(right))
	for _, line := range cells {
		for i := range line {
			line[i] = plain(line[i])
			widths[i] = max(widths[i], runewidth.StringWidth(line[i]))
		}
	}
	var out strings.Builder
	for _, line := range cells {
		text := runewidth.FillRight(line[0], widths[0])
		for i := 1; i < len(line); i++ {
			if right[i] {
				text += "  " + runewidth.FillLeft(line[i], widths[i])
			} else {
				text += " " + runewidth.FillRight(line[i], widths[i])
			}
		}
		out.WriteString(strings.TrimRight(text, " ") + "\n")
	}
	return out.String()
}
