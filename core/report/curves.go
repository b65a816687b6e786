package report

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tandem-mt/tandem/core/report/chart"
)

const (
	// CurveFile is the learning curve in a model folder: tab-separated, with a header.
	CurveFile = "curve.tsv"

	maxCheckpoints = 100 // of a curve
	maxCurveCharts = 24
	maxRuns        = 5 // seeds of a series
)

// Checkpoint holds the finite numbers of a row of a [CurveFile], by their headings.
type Checkpoint map[string]float64

// ParseCurve reads the lines of a [CurveFile]. Of a long curve it keeps evenly spaced rows, the first and the last among them.
func ParseCurve(lines []string) (curve []Checkpoint) {
	if len(lines) == 0 {
		return nil
	}
	headings, rows := strings.Split(lines[0], "\t"), lines[1:]
	for _, row := range spread(len(rows), maxCheckpoints) {
		point := Checkpoint{}
		for i, field := range strings.Split(rows[row], "\t") {
			if value, err := strconv.ParseFloat(field, 64); err == nil && i < len(headings) && math.Abs(value) < math.MaxFloat32 {
				point[headings[i]] = value
			}
		}
		if _, placed := point["update"]; placed {
			curve = append(curve, point)
		}
	}
	return curve
}

// spread returns up to n numbers below total, evenly spaced from the first to the last.
func spread(total, n int) []int {
	picked := make([]int, min(total, n))
	for i := 1; i < len(picked); i++ {
		picked[i] = i * (total - 1) / (len(picked) - 1)
	}
	return picked
}

// curves charts all systems together if they are few. Otherwise each kind of noise has a chart, as in
// figure 5.2 of Khayrallah (2021), and so has each other system, or each part of one that has too many variants.
func (r *Report) curves() section {
	s := section{Title: "Learning curves"}
	systems := slices.DeleteFunc(slices.Clone(r.Systems), func(s *System) bool { return s.Curve == nil })
	name := func(s *System) string {
		return s.without(func(a Axis) bool { return a.Role == Seed || a.Role == Search })
	}
	few := len(grouped(systems, name).keys) <= chart.MaxSeries
	// Helpers that are not scored come last.
	slices.SortStableFunc(systems, func(a, b *System) int { return min(len(b.Tests), 1) - min(len(a.Tests), 1) })
	variants := map[string]int{}
	for system, members := range grouped(systems, func(s *System) string { return s.System }).all {
		variants[system] = len(grouped(members, name).keys)
	}
	groups := grouped(systems, func(s *System) string {
		switch {
		case few:
			return "All systems"
		case s.Noise != nil && s.Filtered:
			return s.System + ", " + s.Noise.Kind + ", filtered"
		case s.Noise != nil:
			return s.System + ", " + s.Noise.Kind
		case variants[s.System] <= chart.MaxSeries:
			return s.System
		}
		return s.without(func(a Axis) bool { return a.Number != nil || a.Role == Seed || a.Role == Search })
	})
	beside := map[*System]bool{} // clean systems that are drawn with noisy ones
	for title, members := range groups.all {
		if first := members[0]; !few && first.Noise != nil {
			clean := slices.DeleteFunc(slices.Clone(systems), func(c *System) bool {
				return c.Noise != nil || c.System != first.System || c.Corpus != first.Corpus
			})
			for _, c := range clean {
				beside[c] = true
			}
			*groups.at(title) = slices.Concat(clean, members)
		}
	}
	groups.keys = slices.DeleteFunc(groups.keys, func(title string) bool { return len(*groups.at(title)) == 1 && beside[(*groups.at(title))[0]] })
	for i, title := range groups.keys[:min(len(groups.keys), maxCurveCharts)] {
		members := *groups.at(title)
		var l lines
		var seeds string
		for series, runs := range grouped(members, name).all {
			for _, run := range runs[:min(len(runs), maxRuns)] {
				l.addCurve(series, run.Curve)
			}
			if len(runs) > 1 {
				seeds = sentences("Each seed has its own line.", partly(maxRuns, len(runs), "seeds"))
			}
		}
		if l.Panels != nil {
			s.add(figure{Name: "curves " + title, Title: title, Chart: l.Lines, Folded: i > 1,
				Caption: sentences("Losses are in nats a piece, so they compare only between systems with one vocabulary.", seeds, l.note())})
		}
	}
	s.note(partly(maxCurveCharts, len(groups.keys), "groups of curves"))
	return s
}

func (l *lines) addCurve(series string, curve []Checkpoint) {
	for _, measure := range [][2]string{{"dev_bleu", "dev BLEU"}, {"dev_loss", "dev loss"}, {"train_loss", "training loss"}} {
		var points []chart.Point
		for _, checkpoint := range curve {
			if y, known := checkpoint[measure[0]]; known {
				points = append(points, chart.Point{X: checkpoint["update"], Y: y})
			}
		}
		if points != nil {
			l.line(chart.Panel{X: "updates", Y: measure[1]}, series, true).Points = points
		}
	}
}
