package report

import (
	"fmt"
	"slices"

	"github.com/tandem-mt/tandem/core/report/chart"
)

const (
	maxBars = 40
	// A chart of more bars than this starts folded.
	fewBars = 16
)

// overview sets the test sets side by side. As in table 4.4 of Khayrallah (2021), it first leaves out the
// variants that lost a select, unless they are baselines.
func (r *Report) overview() section {
	s, metric := section{Title: "Overview"}, r.headline()
	if len(r.Tests) < 2 || metric.Metric == "" {
		return s
	}
	baselines := map[string]bool{}
	for _, row := range r.Rows() {
		if row.Baseline != nil {
			baselines[row.Baseline.Label()] = true
		}
	}
	all := r.byTestSet(metric, func(*result) bool { return false })
	// Each seed may have another winner, so pooled results stay.
	chosen := r.byTestSet(metric, func(r *result) bool { return len(r.rows) == 1 && r.lost() && !baselines[r.Label()] })
	if len(chosen.Table.Rows) < len(all.Table.Rows) {
		chosen.Name, chosen.Title, all.Folded = "overview selected", chosen.Title+": baselines and selected variants", true
		s.add(chosen)
	}
	s.add(all)
	return s
}

func (r *Report) byTestSet(metric Column, omit func(*result) bool) figure {
	p, pooled, selected := newPivot("System"), "", map[string]bool{}
	for _, test := range r.Tests {
		results := slices.DeleteFunc(test.results(metric.Metric), omit)
		top := best(results)
		for _, result := range results {
			c := result.compared()
			if len(result.rows) > 1 {
				pooled = "± is the standard deviation over seeds, and * then holds for every seed."
			}
			if c.Best = top[result]; result.rows[0].TunedOnTest {
				c.Tags = []string{"tuned on this set"}
			}
			p.set(c, test.Name, 0, result.name)
			selected[result.name] = result.Selected && len(result.rows) == 1
		}
	}
	t := p.table()
	for _, row := range t.Rows {
		if selected[row[0].Text] {
			row[0].Tags = []string{"selected"}
		}
	}
	return figure{Name: "overview", Title: metric.Title + " by test set", Table: t,
		Caption: sentences("In brackets, the difference to the baseline; * marks p < 0.05 in a paired test. The best score of a test set is bold.", pooled)}
}

func (r *Report) scores() section {
	s := section{Title: "Scores"}
	var engines ordered[bool]
	for _, system := range r.Systems {
		engines.at(system.Engine)
	}
	for _, test := range r.Tests {
		title := fmt.Sprintf("%s (%s–%s, %d lines)", test.Name, test.Source, test.Target, test.Lines)
		seeds := test.seedTables()
		for i, t := range seeds {
			s.add(figure{Name: "seeds " + test.Name + " " + t.Headings[2], Title: title + ": " + t.Headings[2] + " over seeds", Table: t, Folded: i > 0,
				Caption: "sd is the sample standard deviation. Δ is the mean difference to the baseline; the last column counts the runs that differ that way with p < 0.05."})
		}
		for _, columns := range test.ColumnGroups() {
			legend := "± is half the 95% confidence interval. The best score is bold."
			if slices.ContainsFunc(columns, func(c Column) bool { return c.Compared }) {
				legend += " Δ is the difference to the baseline; * marks p < 0.05 in a paired test."
			}
			s.add(figure{Name: "scores " + test.Name, Title: title, Table: test.scoreTable(columns), Caption: legend, Folded: seeds != nil})
		}
		for i, column := range test.Columns() {
			if results := test.results(column.Metric); len(results) > 1 {
				f := scoreBars(results, column.Title, engines.keys)
				f.Name, f.Title = "scores "+test.Name+" "+column.Metric, column.Title+" on "+test.Name
				f.Folded = i > 0 || len(results) > fewBars || len(r.Tests) > 2
				s.add(f)
			}
		}
		for _, t := range test.breakdowns() {
			s.add(figure{Name: "breakdown " + test.Name + " " + t.Headings[0], Title: test.Name + ": " + t.Headings[0], Table: t})
		}
	}
	return s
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

func (t *TestSet) scoreTable(columns []Column) *table {
	out := &table{Headings: []string{"System"}}
	for _, entry := range t.Entries {
		out.add(cell{Text: entry.Label(), Tags: entry.Notes()})
	}
	for _, system := range t.Missing {
		out.add(cell{Text: system.Label(), Tags: []string{map[bool]string{true: "failed", false: "not run"}[system.Failed]}})
	}
	for _, column := range columns {
		width := 1
		if out.Headings = append(out.Headings, column.Title); column.Compared {
			out.Headings, width = append(out.Headings, "Δ "+column.Title, "p"), 3
		}
		runs := map[*System]*result{}
		results := pool(t.Entries, column.Metric, func(Axis) bool { return false })
		for _, r := range results {
			runs[r.System] = r
		}
		top := best(results)
		for i := range out.Rows {
			cells := [3]cell{words("-")}
			if i < len(t.Entries) && runs[t.Entries[i].System] != nil {
				run := runs[t.Entries[i].System]
				cells = run.scoreCells(column.Title)
				cells[0].Best = top[run]
			}
			out.Rows[i] = append(out.Rows[i], cells[:width]...)
		}
	}
	return out
}

// scoreCells returns a single run's score, difference and p-value. The title tells the p-values of metrics apart in a spreadsheet.
func (r *result) scoreCells(title string) [3]cell {
	row := r.rows[0]
	score, change, p := r.cell(), words(row.Change()), cell{}
	if score.Aside = row.Margin(); row.CI != nil {
		score = score.with("low", row.CI[0]).with("high", row.CI[1])
	}
	if row.Delta != nil {
		change = change.with("", *row.Delta)
		change.Verdict, change.Tip = r.verdict(*row.Delta, row.Significant()), "against "+row.Baseline.Label()
	}
	if row.PValue != nil {
		p = cell{Aside: pValue(*row.PValue)}.with(title, *row.PValue)
	}
	return [3]cell{score, change, p}
}

// seedTables returns the mean and spread of each metric, if any system was run with several seeds.
func (t *TestSet) seedTables() (tables []*table) {
	for _, column := range t.Columns() {
		results := t.results(column.Metric)
		if !slices.ContainsFunc(results, func(r *result) bool { return len(r.rows) > 1 }) {
			continue
		}
		out := &table{Headings: []string{t.Name + " over seeds", "runs", column.Title, "sd", "min", "max"}}
		if column.Compared {
			out.Headings = append(out.Headings, "Δ", "p < 0.05")
		}
		top := best(results)
		for _, r := range results {
			number := func(x float64) cell { return words(r.rows[0].number(x)).with("", x) }
			row := []cell{words(r.name), count(len(r.rows)), number(r.mean()), {}, number(slices.Min(r.scores())), number(slices.Max(r.scores())), {}, {}}
			if row[2].Best = top[r]; len(r.rows) > 1 {
				row[3] = number(r.deviation())
			}
			if delta, significant, ok := r.change(); ok {
				row[6] = cell{Text: signed(r.rows[0].number(delta), false), Verdict: r.verdict(delta, significant == len(r.rows))}.with("", delta)
				row[7] = words(fmt.Sprintf("%d of %d", significant, len(r.rows))).with("", float64(significant))
			} else if r.rows[0].isBaseline() {
				row[6] = words("base")
			}
			out.add(row[:len(out.Headings)]...)
		}
		tables = append(tables, out)
	}
	return tables
}

// scoreBars has a colour for each engine. Of too many systems it shows the best.
func scoreBars(results []*result, metric string, engines []string) figure {
	f := figure{Caption: whiskers(results)}
	if len(results) > maxBars {
		f.Caption = sentences(f.Caption, partly(maxBars, len(results), "systems, the best,"))
		results = sortedBy(results, (*result).rank)[:maxBars]
	}
	bars := chart.Bars{Axis: metric}
	if len(engines) > 1 && len(engines) <= chart.MaxSeries {
		bars.Series = engines
	}
	for _, r := range results {
		bars.Bars = append(bars.Bars, chart.Bar{Label: r.name, Text: r.rows[0].number(r.mean()), Value: r.mean(), Interval: r.interval(),
			Series: max(0, slices.Index(bars.Series, r.Engine))})
	}
	f.Chart = bars
	return f
}
