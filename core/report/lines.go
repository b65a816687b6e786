package report

import (
	"slices"

	"github.com/tandem-mt/tandem/core/report/chart"
)

const maxPanels = 9

// lines builds a chart of curves point by point, up to the panels and series that it has room for.
type lines struct {
	chart.Lines
	series, panels ordered[bool] // also those left out
	results        []*result
}

func panelKey(panel chart.Panel) string { return panel.Title + "\x00" + panel.X + "\x00" + panel.Y }

// line returns a series' line in the panel with the same title and axes. With again, it starts another line of the series.
func (l *lines) line(panel chart.Panel, series string, again bool) *chart.Line {
	l.series.at(series)
	l.Series = l.series.keys[:min(len(l.series.keys), chart.MaxSeries)]
	s := slices.Index(l.Series, series)
	if s < 0 {
		return &chart.Line{}
	}
	l.panels.at(panelKey(panel))
	i := slices.Index(l.panels.keys, panelKey(panel))
	if i >= maxPanels {
		return &chart.Line{}
	} else if i == len(l.Panels) {
		l.Panels = append(l.Panels, panel)
	}
	p := &l.Panels[i]
	j := slices.IndexFunc(p.Lines, func(line chart.Line) bool { return line.Series == s })
	if j < 0 || again {
		j, p.Lines = len(p.Lines), append(p.Lines, chart.Line{Series: s})
	}
	return &p.Lines[j]
}

// plot adds a result at x.
func (l *lines) plot(panel chart.Panel, series string, x float64, r *result) {
	line := l.line(panel, series, false)
	line.Points, l.results = append(line.Points, chart.Point{X: x, Y: r.mean(), Interval: r.interval()}), append(l.results, r)
}

// parent marks the score of a model that others were adapted from, once in a panel that is shown.
func (l *lines) parent(panel chart.Panel, name string, points ...chart.Point) {
	points[0].Label = name + " (parent)"
	if i := slices.Index(l.panels.keys, panelKey(panel)); i >= 0 && i < len(l.Panels) &&
		!slices.ContainsFunc(l.Panels[i].Lines, func(line chart.Line) bool { return line.Points[0] == points[0] }) {
		l.Panels[i].Lines = append(l.Panels[i].Lines, chart.Line{Series: chart.Benchmark, Points: points})
	}
}

// note explains the whiskers, and says what is left out.
func (l *lines) note() string {
	return sentences(whiskers(l.results), partly(chart.MaxSeries, len(l.series.keys), "systems"), partly(maxPanels, len(l.panels.keys), "panels"))
}
