package report

import (
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"math"
	"slices"
	"time"

	"github.com/tandem-mt/tandem/core/protocol"
)

// maxTimes is the number of steps whose times the page lists.
const maxTimes = 40

//go:embed page.html
var page string

// chart is the bars of one metric on one test set. Lengths are percentages of the axis.
type chart struct {
	Title string
	Bars  []bar
	End   float64 // of the axis, which starts at 0
}

type bar struct {
	Label                 string
	Score                 string
	Colour                int // by engine
	Length, Low, Interval float64
}

// HTML returns report.html, which needs no other file and no script.
func (r *Report) HTML() ([]byte, error) {
	var engines []string
	for _, row := range r.Rows() {
		if !slices.Contains(engines, row.Engine) {
			engines = append(engines, row.Engine)
		}
	}
	times := slices.SortedStableFunc(slices.Values(r.Times), func(a, b Time) int { return cmp.Compare(b.Seconds, a.Seconds) })
	total := 0.0
	for _, t := range times {
		total += t.Seconds
	}
	parsed, err := template.New("page").Funcs(template.FuncMap{
		"chart":   func(t *TestSet, c Column) chart { return newChart(t, c, engines) },
		"longest": func() []Time { return times[:min(len(times), maxTimes)] },
		"total":   func() float64 { return total },
		"share":   func(seconds float64) float64 { return percent(seconds, times[0].Seconds) },
		"fixed":   fixed,
		"span":    span,
		"verdict": verdict,
		"pvalue":  pValue,
	}).Parse(page)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = parsed.Execute(&out, r)
	return out.Bytes(), err
}

func percent(x, of float64) float64 {
	if of <= 0 {
		return 0
	}
	return math.Round(1000*min(max(x/of, 0), 1)) / 10
}

// pValue has three decimals, and is rounded neither to 0 nor up to the level of significance.
func pValue(p float64) string {
	if p < 0.001 {
		return "<0.001"
	} else if p < significance {
		p = min(p, significance-0.001)
	}
	return fmt.Sprintf("%.3f", p)
}

func span(seconds float64) string {
	if seconds < 60 {
		return fmt.Sprintf("%.1fs", seconds)
	}
	return (time.Duration(seconds) * time.Second).String()
}

// verdict names the style of a row's difference to its baseline.
func verdict(row *Row) string {
	switch {
	case !row.Significant() || row.Delta == nil || *row.Delta == 0:
		return "same"
	case protocol.Score{Score: row.Score, LowerIsBetter: row.LowerIsBetter, Ideal: row.Ideal}.Beats(row.Score - *row.Delta):
		return "better"
	}
	return "worse"
}

func newChart(t *TestSet, c Column, engines []string) chart {
	const colours = 4
	highest := 0.0
	for _, entry := range t.Entries {
		if row := entry.Row(c.Metric); row != nil {
			highest = max(highest, row.Score, cmp.Or(row.CI, &[2]float64{})[1])
		}
	}
	result := chart{Title: c.Title, End: 1}
	if highest > 0 {
		unit := math.Pow(10, math.Floor(math.Log10(highest)))
		result.End = math.Ceil(highest/unit) * unit
	}
	for _, entry := range t.Entries {
		row := entry.Row(c.Metric)
		if row == nil {
			continue
		}
		b := bar{Label: entry.Label, Score: row.Shown(), Colour: slices.Index(engines, row.Engine) % colours, Length: percent(row.Score, result.End)}
		if row.CI != nil {
			b.Low, b.Interval = percent(row.CI[0], result.End), percent(row.CI[1]-row.CI[0], result.End)
		}
		result.Bars = append(result.Bars, b)
	}
	return result
}
