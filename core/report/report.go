// Package report writes an experiment's results: as a table for the terminal, as JSON and TSV, and as a page
// whose tables and charts follow from the shape of the experiment.
package report

import (
	"math"
	"slices"

	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/provenance"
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
	Systems    []*System
	Tests      []*TestSet
	Selections []Selection
	Filters    []Filter
	Leaks      []Leak
	Unsearched []string // systems that learned from a model folder
	Failures   []Failure
	Unfinished int // steps that neither ran nor failed
	Run        *provenance.Record
}

// TestSet holds the systems that translated one test set.
type TestSet struct {
	Name           string // with what tells it from others of that name
	Source, Target string
	Lines          int
	Entries        []*Entry
	Missing        []*System // those whose translation has not been made
	Sample         Sample
}

// Entry is one system on one test set.
type Entry struct {
	*System
	Rows []Row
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

// rank is lower for a better score by the row's metric.
func (r Row) rank(score float64) float64 {
	if r.Ideal != nil {
		return math.Abs(score - *r.Ideal)
	} else if r.LowerIsBetter {
		return score
	}
	return -score
}

func (r Row) isBaseline() bool { return r.Baseline != nil && r.Baseline.Label() == r.Label() }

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
type Failure struct {
	Step, Cause string
	Log, Tail   string   // the path of its log, and how the log ends
	Systems     []string // those that it kept from finishing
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

// quality returns the metrics that are not rates of copying.
func (t *TestSet) quality() []Column {
	return slices.DeleteFunc(t.Columns(), func(c Column) bool { return c.Metric == copyMetric || c.Metric == nearCopyMetric })
}

// headline returns the metric by which test sets are set side by side: the first that measures quality.
func (r *Report) headline() Column {
	for _, test := range r.Tests {
		if columns := test.quality(); len(columns) > 0 {
			return columns[0]
		}
	}
	return Column{}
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
