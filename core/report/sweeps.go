package report

// Quality over a swept number and its price in other domains, as in table 4.7 of Khayrallah (2021),
// and quality against the size of the corpus, as in figure 3.2.

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/tandem-mt/tandem/core/report/chart"
)

// maxValues is the most values of an axis that become the columns of a table.
const maxValues = 12

// sweep is the results of one system along one numeric axis.
type sweep struct {
	system, axis string
	points       []sweepPoint // by rising value
}

type sweepPoint struct {
	*result
	test   string
	arm    string // the result's name without the axis
	value  Axis
	parent *result // on the same test set, or nil
}

// sweeps finds the numeric axes that no other chart lays out.
func (r *Report) sweeps(metric string) (sweeps []sweep) {
	var found ordered[sweep]
	for _, test := range r.Tests {
		results := test.results(metric)
		byName := grouped(results, func(r *result) string { return r.name })
		for _, child := range results {
			var parent *result
			if child.Parent != nil {
				if scored := *byName.at(child.Parent.without(isSeed)); scored != nil {
					parent = scored[0]
				}
			}
			for _, axis := range child.Axes {
				if axis.Number == nil || axis.Role != Other && axis.Role != Search {
					continue
				}
				s := found.at(child.Variant.System + "\x00" + axis.Name)
				arm := child.without(func(a Axis) bool { return isSeed(a) || a.Name == axis.Name })
				s.system, s.axis, s.points = child.Variant.System, axis.Name, append(s.points, sweepPoint{child, test.Name, arm, axis, parent})
			}
		}
	}
	for _, s := range found.all {
		slices.SortStableFunc(s.points, func(a, b sweepPoint) int { return cmp.Compare(*a.value.Number, *b.value.Number) })
		if s.points[0].value.Value != s.points[len(s.points)-1].value.Value {
			sweeps = append(sweeps, s)
		}
	}
	return sweeps
}

func (r *Report) parameters() section {
	s, metric := section{Title: "Sweeps"}, r.headline()
	for _, sweep := range r.sweeps(metric.Metric) {
		if f, ok := sweep.tradeOff(metric.Title); ok {
			s.add(f)
		}
		s.add(sweep.figure(metric.Title))
	}
	return s
}

// figure spaces the values evenly, since they are often 0 and powers of ten.
func (s sweep) figure(metric string) figure {
	var l lines
	p, ticks, caption := newPivot("System", "Test set"), map[float64]string{}, ""
	values := grouped(s.points, func(p sweepPoint) string { return p.value.Value })
	panel := func(point sweepPoint) chart.Panel {
		return chart.Panel{Title: point.test, X: s.axis, Y: metric, Ticks: ticks}
	}
	for i, value := range values.keys {
		ticks[float64(i)] = value
		for _, point := range *values.at(value) {
			l.plot(panel(point), point.arm, float64(i), point.result)
		}
	}
	for _, arm := range grouped(s.points, func(p sweepPoint) string { return p.arm }).all {
		for _, point := range arm {
			c := point.cell()
			if c.Best = point.Selected && point.value.Chosen && len(point.rows) == 1; c.Best {
				caption = "In the table, bold marks the value that was selected on the dev set."
			}
			p.set(c, point.value.Value, *point.value.Number, point.arm, point.test)
			if parent := point.parent; parent != nil && point.value.Role != Search {
				p.set(parent.cell(), "parent", *s.points[0].value.Number-1, point.arm, point.test)
				l.parent(panel(point), parent.name, chart.Point{Y: parent.mean()}, chart.Point{X: float64(len(ticks) - 1), Y: parent.mean()})
			}
		}
	}
	f := figure{Name: "sweep " + s.system + " " + s.axis, Title: s.system + ": " + metric + " over " + s.axis, Chart: l.Lines, Caption: l.note()}
	if len(values.keys) <= maxValues {
		f.Table, f.Caption = p.table(), sentences(f.Caption, caption)
	}
	return f
}

// tradeOff plots an adapted system's score in its own domain against that on each other test set.
func (s sweep) tradeOff(metric string) (figure, bool) {
	var l lines
	for arm, points := range grouped(s.points, func(p sweepPoint) string { return p.arm }).all {
		if !points[0].Adapted || points[0].value.Role == Search {
			continue
		}
		byTest := grouped(points, func(p sweepPoint) string { return p.test })
		home := inDomain(points[0].Tests, byTest)
		own := grouped(*byTest.at(home), func(p sweepPoint) string { return p.name })
		for other, away := range byTest.all {
			panel := chart.Panel{X: metric + " on " + other, Y: metric + " on " + home + " (in domain)"}
			for _, x := range away {
				if y := *own.at(x.name); other != home && y != nil {
					line := l.line(panel, arm, false)
					line.Points = append(line.Points, chart.Point{X: x.mean(), Y: y[0].mean(), Label: x.value.Value})
					if x.parent != nil && y[0].parent != nil {
						l.parent(panel, x.parent.name, chart.Point{X: x.parent.mean(), Y: y[0].parent.mean()})
					}
				}
			}
		}
	}
	return figure{Name: "trade-off " + s.system + " " + s.axis, Title: s.system + ": in-domain against general-domain " + metric + " over " + s.axis,
		Chart: l.Lines, Caption: sentences("Points are marked with their value of "+s.axis+". The in-domain set is the one that gains most over the parent, "+
			"or the system's first if the parent is not scored on them all.", l.note())}, l.Panels != nil
}

// inDomain returns the test set on which a system gains most over its parent, or else its first.
func inDomain(tests []string, byTest *ordered[[]sweepPoint]) string {
	gains := map[string]float64{}
	for test, points := range byTest.all {
		for _, p := range points {
			if p.parent == nil {
				return byTest.keys[max(0, slices.Index(byTest.keys, tests[0]))]
			}
			gains[test] += (p.parent.rank() - p.rank()) / float64(len(points))
		}
	}
	return slices.MaxFunc(byTest.keys, func(a, b string) int { return cmp.Compare(gains[a], gains[b]) })
}

// sizes plots the systems that train on smaller and larger parts of one corpus.
func (r *Report) sizes() section {
	s, metric := section{Title: "Data size"}, r.headline()
	var l lines
	p := newPivot("System", "Test set")
	for _, test := range r.Tests {
		results := slices.DeleteFunc(test.winners(metric.Metric), func(r *result) bool { return r.Size == 0 })
		names, ticks := arms(results, Size, func(r *result) string { return strconv.Itoa(r.Size) }), map[float64]string{}
		for _, r := range results {
			ticks[float64(r.Size)] = strings.ReplaceAll(humanize.SIWithDigits(float64(r.Size), 1, ""), " ", "")
		}
		if len(ticks) < 2 {
			continue
		}
		panel := chart.Panel{Title: test.Name, X: "training pairs (log scale)", Y: metric.Title, Log: true, Ticks: ticks}
		byArm := grouped(results, func(r *result) string { return names[r] })
		for arm, members := range byArm.all {
			if len(members) == 1 && len(byArm.keys) < len(results) {
				continue // beside curves, systems of one size are clutter
			}
			for _, r := range sortedBy(members, func(r *result) float64 { return float64(r.Size) }) {
				l.plot(panel, arm, float64(r.Size), r)
				p.set(r.compared(), strconv.Itoa(r.Size), float64(r.Size), arm, test.Name)
			}
		}
	}
	if l.Panels != nil {
		f := figure{Name: "data size", Title: metric.Title + " against the size of the training corpus", Chart: l.Lines,
			Caption: sentences("Pairs are counted before noise and filters, and without back-translations.", l.note())}
		if len(p.columns.keys) <= maxValues {
			f.Table = p.table()
		}
		s.add(f)
	}
	return s
}
