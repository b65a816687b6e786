// Package report writes an experiment's results: as a table for the terminal, as JSON and TSV, and as a page.
package report

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/tandem-mt/tandem/core/protocol"
)

const (
	// Format is the version of the rows of results.json and results.tsv.
	Format = 1
	// significance is the p-value below which a difference is marked.
	significance = 0.05
)

// Report is what is known of an experiment.
type Report struct {
	Title      string
	Tests      []*TestSet
	Selections []Selection
	Leaks      []Leak
	Unsearched []string // systems that learned from a model folder
	Failures   []Failure
	Unfinished int // steps that neither ran nor failed
	Times      []Time
}

// TestSet holds the systems that translated one test set.
type TestSet struct {
	Name, Source, Target string
	Lines                int
	ReferencesAlone      bool
	Entries              []*Entry
	Samples              []Sample
}

// Entry is one system on one test set.
type Entry struct {
	Label   string // the system with its parameters
	Rows    []Row
	Samples []string // its translations of the test set's samples; nil if they are not shown
}

// Sample is a line of a test set.
type Sample struct {
	Line              int
	Source, Reference string
}

// Row is one score, as results.json has it.
type Row struct {
	Variant
	Test      string      `json:"test"`
	Metric    string      `json:"metric"`
	Score     float64     `json:"score"`
	CI        *[2]float64 `json:"ci"`
	PValue    *float64    `json:"p_value"`
	Signature string      `json:"signature"`

	Name          string   `json:"name"`
	LowerIsBetter bool     `json:"lower_is_better"`
	Baseline      *Variant `json:"baseline"`
	Delta         *float64 `json:"delta"`
	TunedOnTest   bool     `json:"tuned_on_test"`
	Selected      bool     `json:"selected"`
	Engine        string   `json:"engine"`
	Source        string   `json:"source"`
	Target        string   `json:"target"`
	Output        string   `json:"output"`
	Format        int      `json:"format"`

	Leakage    *Leakage            `json:"leakage"`
	DevLeakage *Leakage            `json:"dev_leakage"`
	Breakdown  *protocol.Breakdown `json:"breakdown"`
	Ideal      *float64            `json:"ideal,omitempty"`
	Decimals   int                 `json:"-"` // to show; 0 means 2
}

// Variant names a system and its swept values.
type Variant struct {
	System string         `json:"system"`
	Params map[string]any `json:"params"`
	// ParamText is "key=value,key=value".
	ParamText string `json:"-"`
}

// Label returns "system" or "system[key=value,…]".
func (v Variant) Label() string {
	if v.ParamText == "" {
		return v.System
	}
	return v.System + "[" + v.ParamText + "]"
}

// Significant reports whether the score differs from its baseline's by more than chance.
func (r Row) Significant() bool { return r.PValue != nil && *r.PValue < significance }

// Selection is the outcome of a select.
type Selection struct {
	Label, Metric string
	Decimals      int
	Candidates    []Candidate
}

// Candidate is a variant's score on the dev set.
type Candidate struct {
	Label  string
	Score  float64
	Winner bool
}

// Failure is a step that went wrong.
type Failure struct{ Step, Cause, Log string }

// Time is how long a step took, in whichever run made it.
type Time struct {
	Step    string
	Seconds float64
}

// Rows returns every score, test set by test set.
func (r *Report) Rows() []Row {
	rows := []Row{}
	for _, test := range r.Tests {
		for _, entry := range test.Entries {
			rows = append(rows, entry.Rows...)
		}
	}
	return rows
}

// JSON returns results.json.
func (r *Report) JSON() ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(r.Rows())
	return out.Bytes(), err
}

// TSV returns results.tsv.
func (r *Report) TSV() ([]byte, error) {
	number := func(x *float64) string {
		if x == nil {
			return ""
		}
		return strconv.FormatFloat(*x, 'f', -1, 64)
	}
	leaked := func(l *Leakage) string {
		if l == nil {
			return ""
		}
		return strconv.Itoa(l.Either)
	}
	records := [][]string{{"system", "params", "test", "metric", "score", "ci", "p_value", "signature", "name", "lower_is_better",
		"baseline", "delta", "tuned_on_test", "selected", "engine", "source", "target", "output", "format", "leakage", "dev_leakage"}}
	for _, row := range r.Rows() {
		var ci, baseline string
		if row.CI != nil {
			ci = "[" + number(&row.CI[0]) + ", " + number(&row.CI[1]) + "]"
		}
		if row.Baseline != nil {
			baseline = row.Baseline.Label()
		}
		records = append(records, []string{cell(row.System), cell(row.ParamText), cell(row.Test), cell(row.Metric),
			number(&row.Score), ci, number(row.PValue), cell(row.Signature), cell(row.Name), strconv.FormatBool(row.LowerIsBetter),
			cell(baseline), number(row.Delta), strconv.FormatBool(row.TunedOnTest), strconv.FormatBool(row.Selected),
			cell(row.Engine), cell(row.Source), cell(row.Target), cell(row.Output), strconv.Itoa(row.Format), leaked(row.Leakage), leaked(row.DevLeakage)})
	}
	var out bytes.Buffer
	writer := csv.NewWriter(&out)
	writer.Comma = '\t'
	err := writer.WriteAll(records)
	return out.Bytes(), err
}

// cell keeps text on one line, and keeps a spreadsheet from taking it for a formula.
func cell(text string) string {
	text = plain(text)
	if strings.IndexAny(strings.TrimSpace(text), "=+-@") == 0 {
		return "'" + text
	}
	return text
}

// Column is one metric of a test set.
type Column struct {
	Metric, Title string
	Compared      bool
}

// Columns returns the metrics that the test set was scored with, in the order of the config.
func (t *TestSet) Columns() []Column {
	var columns []Column
	for _, entry := range t.Entries {
		for _, row := range entry.Rows {
			i := slices.IndexFunc(columns, func(c Column) bool { return c.Metric == row.Metric })
			if i < 0 {
				i, columns = len(columns), append(columns, Column{Metric: row.Metric, Title: row.Name})
				if slices.ContainsFunc(columns[:i], func(c Column) bool { return c.Title == row.Name }) {
					columns[i].Title = row.Metric
				}
			}
			columns[i].Compared = columns[i].Compared || row.Baseline != nil
		}
	}
	return columns
}

// ColumnGroups deals the columns out evenly among as many tables as it takes to fit a screen.
func (t *TestSet) ColumnGroups() [][]Column {
	columns, most := t.Columns(), 5
	if len(columns) == 0 {
		return nil
	} else if slices.ContainsFunc(columns, func(c Column) bool { return c.Compared }) {
		most = 3
	}
	tables := (len(columns) + most - 1) / most
	return slices.Collect(slices.Chunk(columns, (len(columns)+tables-1)/tables))
}

// Row returns the entry's score by a metric, or nil.
func (e *Entry) Row(metric string) *Row {
	if i := slices.IndexFunc(e.Rows, func(r Row) bool { return r.Metric == metric }); i >= 0 {
		return &e.Rows[i]
	}
	return nil
}

// Signatures returns "name|signature" for each different one.
func (r *Report) Signatures() []string {
	var signatures []string
	for _, row := range r.Rows() {
		if line := row.Name + "|" + row.Signature; row.Signature != "" && !slices.Contains(signatures, line) {
			signatures = append(signatures, line)
		}
	}
	return signatures
}
