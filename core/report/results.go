package report

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"strconv"
	"strings"
)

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
		records = append(records, []string{inert(row.System), inert(row.ParamText), inert(row.Test), inert(row.Metric),
			number(&row.Score), ci, number(row.PValue), inert(row.Signature), inert(row.Name), strconv.FormatBool(row.LowerIsBetter),
			inert(baseline), number(row.Delta), strconv.FormatBool(row.TunedOnTest), strconv.FormatBool(row.Selected),
			inert(row.Engine), inert(row.Source), inert(row.Target), inert(row.Output), strconv.Itoa(row.Format), leaked(row.Leakage), leaked(row.DevLeakage)})
	}
	var out bytes.Buffer
	writer := csv.NewWriter(&out)
	writer.Comma = '\t'
	err := writer.WriteAll(records)
	return out.Bytes(), err
}

// inert keeps text on one line, and keeps a spreadsheet from taking it for a formula.
func inert(text string) string {
	text = plain(text)
	if strings.IndexAny(strings.TrimSpace(text), "=+-@＝＋－＠") == 0 {
		return "'" + text
	}
	return text
}
