package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// table is what the page, the terminal and every export show a table from.
type table struct {
	Headings []string
	Rows     [][]cell
}

// cell is text, or numbers as they are shown.
type cell struct {
	Text, Aside string // the aside is printed softly
	Tags        []string
	Verdict     string // "better" or "worse"
	Tip         string
	Best        bool
	Prose       bool     // a line of a corpus
	Numbers     []number // for a spreadsheet; the first orders the column
}

// number is a value that is not rounded. Its name follows the heading of its column.
type number struct {
	Name  string
	Value float64
}

func words(text string) cell { return cell{Text: text} }

func count[N int | int64](n N) cell {
	return cell{Text: strconv.FormatInt(int64(n), 10)}.with("", float64(n))
}

// percentage is empty for a whole of 0.
func percentage[N int64 | float64](part, whole N) cell {
	if whole == 0 {
		return cell{}
	}
	share := 100 * float64(part) / float64(whole)
	return words(fixed(share, 1)).with("", share)
}

func (c cell) with(name string, value float64) cell {
	c.Numbers = append(slices.Clip(c.Numbers), number{name, value})
	return c
}

func (c cell) joined() string {
	if c.Aside == "" {
		return c.Text
	}
	return c.Text + " " + c.Aside
}

func (t *table) add(row ...cell) { t.Rows = append(t.Rows, row) }

// Numeric tells the columns that hold numbers.
func (t *table) Numeric() []bool {
	numeric := make([]bool, len(t.Headings))
	for _, row := range t.Rows {
		for i, c := range row {
			numeric[i] = numeric[i] || c.Numbers != nil
		}
	}
	return numeric
}

// pivot builds a table from cells that name their row and their column.
type pivot struct {
	headings []string // of the columns that name a row
	rows     *ordered[[]string]
	columns  *ordered[float64]
	cells    map[[2]string]cell
}

func newPivot(headings ...string) *pivot {
	return &pivot{headings, &ordered[[]string]{}, &ordered[float64]{}, map[[2]string]cell{}}
}

// set places a cell. Columns stand by their rank, and then like rows as they first came.
func (p *pivot) set(c cell, column string, rank float64, row ...string) {
	key := fmt.Sprintf("%q", row)
	*p.rows.at(key), *p.columns.at(column), p.cells[[2]string{key, column}] = row, rank, c
}

func (p *pivot) table() *table {
	columns := slices.SortedStableFunc(slices.Values(p.columns.keys), func(a, b string) int { return cmp.Compare(*p.columns.at(a), *p.columns.at(b)) })
	t := &table{Headings: slices.Concat(p.headings, columns)}
	for key, names := range p.rows.all {
		var row []cell
		for _, name := range names {
			row = append(row, words(name))
		}
		for _, column := range columns {
			c, known := p.cells[[2]string{key, column}]
			if !known {
				c.Text = "-"
			}
			row = append(row, c)
		}
		t.add(row...)
	}
	return t
}

// ordered is a map that keeps its keys as they first came.
type ordered[V any] struct {
	keys   []string
	values map[string]*V
}

// at adds the key if it is new.
func (o *ordered[V]) at(key string) *V {
	if o.values == nil {
		o.values = map[string]*V{}
	}
	if o.values[key] == nil {
		o.keys, o.values[key] = append(o.keys, key), new(V)
	}
	return o.values[key]
}

func (o *ordered[V]) all(yield func(string, V) bool) {
	for _, key := range o.keys {
		if !yield(key, *o.values[key]) {
			return
		}
	}
}

// grouped sorts items into lists by a key.
func grouped[T any](items []T, key func(T) string) *ordered[[]T] {
	groups := &ordered[[]T]{}
	for _, item := range items {
		group := groups.at(key(item))
		*group = append(*group, item)
	}
	return groups
}

// partly says that only some of a number of things are shown. It is empty if all are.
func partly(shown, all int, things string) string {
	if shown >= all {
		return ""
	}
	return fmt.Sprintf("Only %d of %d %s are shown.", shown, all, things)
}

// sentences joins those that are not empty.
func sentences(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), " ")
}
