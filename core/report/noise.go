package report

// The noise study of Khayrallah (2021): the grid of table 5.4, and the copies of figure 5.1.

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/tandem-mt/tandem/core/report/chart"
)

const (
	copyMetric     = "copy"
	nearCopyMetric = "near-copy"
	// copyRise is the rise in percentage points from which a kind of noise counts as a cause of copying.
	copyRise = 2

	cleanColumn          = "clean"
	maxKinds, maxAmounts = 16, 8
)

// trial is a system that was trained on noise.
type trial struct {
	*result
	arm   string
	clean *result // the same system without the noise, or nil
}

func (t trial) column() string {
	if t.Noise.Amount == 0 {
		return "noisy"
	}
	return strconv.FormatFloat(100*t.Noise.Amount, 'g', 6, 64) + "% noise"
}

// delta is the difference to the clean system. It is significant if that is the baseline, and every run differs from it.
func (t trial) delta() (delta float64, significant bool) {
	_, runs, _ := t.change()
	return t.mean() - t.clean.mean(), runs == len(t.rows) && t.clean.isBaselineOf(t.result)
}

func (r *result) isBaselineOf(other *result) bool {
	baseline := other.rows[0].Baseline
	return baseline != nil && slices.ContainsFunc(r.rows, func(row *Row) bool { return row.System == baseline.System && row.ParamText == baseline.ParamText })
}

// cleanOf finds a noisy system's twin: its baseline if that has its engine, or else one that lacks only the noise and the filter.
func cleanOf(noisy *result, clean []*result) (twin *result) {
	for _, c := range clean {
		differs := func(a Axis) bool {
			b := noisy.axis(a.Name)
			return a.Role != Corpus && !isSeedOrChosen(a) && (b == nil || b.Value != a.Value)
		}
		named := c.Variant.System == noisy.Variant.System && !slices.ContainsFunc(c.Axes, differs)
		switch {
		case c.Engine != noisy.Engine:
		case c.isBaselineOf(noisy):
			return c
		case c.Corpus == noisy.Corpus && !c.Filtered && (named || twin == nil && c.Options == noisy.Options):
			twin = c
		}
	}
	return twin
}

func (t *TestSet) trials(metric string) (trials []trial) {
	results := t.winners(metric)
	noisy := slices.DeleteFunc(slices.Clone(results), func(r *result) bool { return r.Noise == nil })
	clean := slices.DeleteFunc(results, func(r *result) bool { return r.Noise != nil })
	names := arms(noisy, NoiseLevel, func(r *result) string { return fmt.Sprint(*r.Noise) })
	for _, r := range noisy {
		trials = append(trials, trial{r, names[r], cleanOf(r, clean)})
	}
	return trials
}

func (r *Report) noise() section {
	s := section{Title: "Noise"}
	for _, test := range r.Tests {
		for i, column := range test.quality() {
			if trials := test.trials(column.Metric); len(trials) > 1 || len(trials) == 1 && trials[0].clean != nil {
				f := noiseGrid(trials, column.Title)
				f.Name, f.Title, f.Folded = "noise "+test.Name+" "+column.Metric, column.Title+" on "+test.Name+" by kind and amount of noise", i > 0
				s.add(f)
			}
		}
		if f, ok := test.copies(); ok {
			s.add(f)
		}
	}
	return s
}

// layOut makes a grid with a row for each kind, a column for each amount and a series for each arm. It says what it leaves out.
func layOut(trials []trial, axis string, pillar func(t trial, r *result) chart.Pillar) (grid chart.Grid, note string) {
	series := grouped(trials, func(t trial) string { return t.arm }).keys
	kinds := grouped(trials, func(t trial) string { return t.Noise.Kind })
	byAmount := slices.SortedStableFunc(slices.Values(trials), func(a, b trial) int { return cmp.Compare(a.Noise.Amount, b.Noise.Amount) })
	amounts := grouped(byAmount, trial.column).keys
	grid = chart.Grid{Axis: axis, Series: series[:min(len(series), chart.MaxSeries)], Columns: amounts[:min(len(amounts), maxAmounts)]}
	if slices.ContainsFunc(trials, func(t trial) bool { return t.clean != nil }) {
		grid.Columns = append([]string{cleanColumn}, grid.Columns...)
	}
	for _, kind := range kinds.keys[:min(len(kinds.keys), maxKinds)] {
		row, drawn := chart.Row{Title: kind}, map[[2]int]bool{}
		add := func(t trial, r *result, column string) {
			at := [2]int{slices.Index(grid.Columns, column), slices.Index(grid.Series, t.arm)}
			if r != nil && min(at[0], at[1]) >= 0 && !drawn[at] {
				p := pillar(t, r)
				p.Column, p.Series = at[0], at[1]
				row.Pillars, drawn[at] = append(row.Pillars, p), true
			}
		}
		for _, t := range *kinds.at(kind) {
			add(t, t.clean, cleanColumn)
			add(t, t.result, t.column())
		}
		grid.Rows = append(grid.Rows, row)
	}
	return grid, sentences(partly(chart.MaxSeries, len(series), "systems"), partly(maxKinds, len(kinds.keys), "kinds"), partly(maxAmounts, len(amounts), "amounts"))
}

// tabulate has a row for each kind and arm.
func tabulate(trials []trial, show func(t trial, r *result) cell) *table {
	p := newPivot("Noise", "System")
	for _, kind := range grouped(trials, func(t trial) string { return t.Noise.Kind }).all {
		for _, t := range kind {
			if t.clean != nil {
				p.set(show(t, t.clean), cleanColumn, -1, t.Noise.Kind, t.arm)
			}
			p.set(show(t, t.result), t.column(), t.Noise.Amount, t.Noise.Kind, t.arm)
		}
	}
	return p.table()
}

func noiseGrid(trials []trial, metric string) figure {
	var results []*result
	grid, note := layOut(trials, metric, func(t trial, r *result) chart.Pillar {
		decimals := cmp.Or(r.rows[0].Decimals, 1)
		p := chart.Pillar{Value: r.mean(), Interval: r.interval(), Text: fixed(r.mean(), decimals)}
		if results = append(results, r); t.clean != nil && r != t.clean {
			delta, significant := t.delta()
			p.Base, p.Above, p.Strong = new(t.clean.mean()), signed(fixed(delta, decimals), significant), significant
		}
		return p
	})
	numbers := tabulate(trials, func(t trial, r *result) cell {
		if t.clean == nil || r == t.clean {
			return r.cell()
		}
		c := r.changed(t.delta())
		c.Tip = "against " + t.clean.name
		return c
	})
	return figure{Chart: grid, Table: numbers, Caption: sentences("Noise is added to the clean corpus, as a share of its size. "+
		"Over each score is its difference to the same system on the clean corpus, the pale bar; * marks p < 0.05 where that system is the baseline.",
		whiskers(results), note)}
}

// copies charts the kinds of noise under which some system copies, or all kinds if there is none.
func (t *TestSet) copies() (figure, bool) {
	exact, near := map[string]*result{}, map[string]*result{}
	for metric, byName := range map[string]map[string]*result{copyMetric: exact, nearCopyMetric: near} {
		for _, r := range t.winners(metric) {
			byName[r.name] = r
		}
	}
	trials, caption := t.trials(copyMetric), "Solid bars are exact copies of the source."
	if len(near) > 0 {
		caption = "Hatched bars, and the upper numbers, are lines nearer to the source than to the reference."
		if trials == nil {
			trials = t.trials(nearCopyMetric)
		} else {
			caption = "Solid bars are exact copies of the source. " + caption
		}
	}
	if trials == nil {
		return figure{}, false
	}
	copying := map[string]bool{}
	for _, trial := range trials {
		for _, rates := range []map[string]*result{exact, near} {
			base := 0.0
			if trial.clean != nil && rates[trial.clean.name] != nil {
				base = rates[trial.clean.name].mean()
			}
			if rate := rates[trial.name]; rate != nil && rate.mean()-base >= copyRise {
				copying[trial.Noise.Kind] = true
			}
		}
	}
	shown := slices.DeleteFunc(slices.Clone(trials), func(t trial) bool { return len(copying) > 0 && !copying[t.Noise.Kind] })
	if len(shown) < len(trials) {
		caption += fmt.Sprintf(" Kinds of noise that add less than %d points are only in the table.", copyRise)
	}
	grid, note := layOut(shown, "% of lines", func(_ trial, r *result) (p chart.Pillar) {
		if rate := exact[r.name]; rate != nil {
			p.Value, p.Text = rate.mean(), fixed(rate.mean(), 1)
		}
		if rate := near[r.name]; rate != nil {
			p.Hatched, p.Above = new(rate.mean()), fixed(rate.mean(), 1)
		}
		return p
	})
	numbers := tabulate(trials, func(_ trial, r *result) cell {
		c := r.cell()
		if rate := near[r.name]; rate != nil && len(exact) > 0 {
			c = c.with(nearCopyMetric, rate.mean())
			c.Aside = "(" + rate.rows[0].number(rate.mean()) + " near)"
		}
		return c
	})
	return figure{Name: "copies " + t.Name, Title: "Copied lines on " + t.Name, Chart: grid, Table: numbers,
		Caption: sentences(caption, note), Folded: len(copying) == 0}, true
}
