package report

import (
	"cmp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"
)

// System is a variant, with what the plan knows of it. Charts are chosen by these facts, never by names.
type System struct {
	Variant
	Engine string
	Axes   []Axis
	Tests  []string // the names of its test sets
	// Options is equal for systems whose engines have the same options.
	Options string

	// Corpus is equal for systems that train on the same lines, apart from noise and filters.
	Corpus   string
	Size     int // of that corpus, if other systems train on other parts of the same files
	Noise    *Noise
	Filtered bool

	Adapted bool    // it was trained from, or towards, another model
	Parent  *System // that model, if it is of this experiment

	Selected bool // it won its select
	Failed   bool
	Curve    []Checkpoint // nil if an earlier system has the same model
}

// Noise is what was added to a training corpus.
type Noise struct {
	Kind   string
	Amount float64 // 0 if the kind has none
}

// Axis is a swept value.
type Axis struct {
	Name, Value string
	Number      *float64
	Role        Role
	Chosen      bool // select ranges over it
}

// Role is what an axis varies.
type Role int

// The roles of axes.
const (
	Other      Role = iota
	Seed            // repeats the experiment
	Corpus          // picks a corpus
	NoiseLevel      // the kind of noise or its amount
	Size            // the number of training lines
	Search          // decoding only
)

// without names the system by the axes that are not dropped.
func (s *System) without(dropped func(Axis) bool) string {
	var kept []string
	for _, axis := range s.Axes {
		if !dropped(axis) {
			kept = append(kept, axis.Name+"="+axis.Value)
		}
	}
	return Variant{System: s.System, ParamText: strings.Join(kept, ",")}.Label()
}

func (s *System) axis(name string) *Axis {
	if i := slices.IndexFunc(s.Axes, func(a Axis) bool { return a.Name == name }); i >= 0 {
		return &s.Axes[i]
	}
	return nil
}

// lost reports whether a select passed the system over.
func (s *System) lost() bool {
	return !s.Selected && slices.ContainsFunc(s.Axes, func(a Axis) bool { return a.Chosen })
}

func isSeed(a Axis) bool         { return a.Role == Seed }
func isSeedOrChosen(a Axis) bool { return a.Role == Seed || a.Chosen }

// result is the scores of the runs that differ only in their seeds. Its System is the first run's.
type result struct {
	*System
	name string
	rows []*Row
}

// results pools a metric's scores over seeds.
func (t *TestSet) results(metric string) []*result { return pool(t.Entries, metric, isSeed) }

// winners is like results, but of the variants that a select chooses among it has only the chosen.
func (t *TestSet) winners(metric string) []*result {
	return pool(slices.DeleteFunc(slices.Clone(t.Entries), (*Entry).lost), metric, isSeedOrChosen)
}

func pool(entries []*Entry, metric string, over func(Axis) bool) (results []*result) {
	for name, runs := range grouped(entries, func(e *Entry) string { return e.without(over) }).all {
		r := &result{System: runs[0].System, name: name}
		for _, run := range runs {
			if row := run.Row(metric); row != nil {
				r.rows = append(r.rows, row)
			}
		}
		if r.rows != nil {
			results = append(results, r)
		}
	}
	return results
}

func (r *result) scores() (scores []float64) {
	for _, row := range r.rows {
		scores = append(scores, row.Score)
	}
	return scores
}

func (r *result) mean() float64 { return stat.Mean(r.scores(), nil) }

// deviation is the sample standard deviation of several runs.
func (r *result) deviation() float64 { return stat.StdDev(r.scores(), nil) }

// interval is one run's confidence interval, or a standard deviation to each side of the mean of several.
func (r *result) interval() *[2]float64 {
	if len(r.rows) == 1 {
		return r.rows[0].CI
	}
	return &[2]float64{r.mean() - r.deviation(), r.mean() + r.deviation()}
}

// whiskers explains the intervals of some results.
func whiskers(results []*result) string {
	pooled := slices.ContainsFunc(results, func(r *result) bool { return len(r.rows) > 1 })
	single := slices.ContainsFunc(results, func(r *result) bool { return len(r.rows) == 1 && r.rows[0].CI != nil })
	switch {
	case pooled && single:
		return "Whiskers are a standard deviation around the mean over seeds; for a single run, the 95% confidence interval."
	case pooled:
		return "Whiskers are a standard deviation around the mean over seeds."
	case single:
		return "Whiskers are 95% confidence intervals."
	}
	return ""
}

// cell shows the mean, and the deviation of several runs.
func (r *result) cell() cell {
	c := cell{Text: r.rows[0].number(r.mean())}.with("", r.mean())
	if len(r.rows) > 1 {
		c.Text += " ±" + r.rows[0].number(r.deviation())
		c = c.with("sd", r.deviation())
	}
	return c
}

// change is the mean difference to the runs' baselines, and the number of runs in which it is significant
// and has the mean's sign. ok is false unless each run has one.
func (r *result) change() (delta float64, significant int, ok bool) {
	for _, row := range r.rows {
		if row.Delta == nil {
			return 0, 0, false
		}
		delta += *row.Delta / float64(len(r.rows))
	}
	for _, row := range r.rows {
		if row.Significant() && *row.Delta*delta > 0 {
			significant++
		}
	}
	return delta, significant, true
}

// compared shows the mean with its difference to the baseline, if it has one.
func (r *result) compared() cell {
	if delta, significant, ok := r.change(); ok {
		return r.changed(delta, significant == len(r.rows))
	}
	return r.cell()
}

// changed shows the mean with its difference to a baseline.
func (r *result) changed(delta float64, significant bool) cell {
	c := r.cell().with("Δ", delta)
	c.Aside, c.Verdict = "("+signed(r.rows[0].number(delta), significant)+")", r.verdict(delta, significant)
	return c
}

func (r *result) verdict(delta float64, significant bool) string {
	switch {
	case !significant || delta == 0:
		return ""
	case r.rank() < r.rows[0].rank(r.mean()-delta):
		return "better"
	}
	return "worse"
}

// rank is lower for a better mean.
func (r *result) rank() float64 { return r.rows[0].rank(r.mean()) }

// best returns the results that no other beats; none if all are alike.
func best(results []*result) map[*result]bool {
	top := map[*result]bool{}
	sorted := sortedBy(results, (*result).rank)
	for _, r := range sorted {
		if r.rank() > sorted[0].rank() {
			return top
		}
		top[r] = true
	}
	return nil
}

// arms names the series of a chart: each result's system, less the axes in the role that the chart lays out.
// The axes that pick a corpus go too, unless two results would then have one name and one place.
func arms(results []*result, role Role, place func(*result) string) map[*result]string {
	names := map[*result]string{}
	for _, variants := range grouped(results, func(r *result) string { return r.Variant.System }).all {
		for _, dropped := range [][]Role{{role, Corpus}, {role}, {}} {
			taken := map[[2]string]bool{}
			for _, r := range variants {
				names[r] = r.without(func(a Axis) bool { return isSeedOrChosen(a) || slices.Contains(dropped, a.Role) })
				if r.Filtered {
					names[r] += ", filtered"
				}
				taken[[2]string{names[r], place(r)}] = true
			}
			if len(taken) == len(variants) {
				break
			}
		}
	}
	return names
}

// sortedBy orders results by a number, and otherwise keeps their order.
func sortedBy(results []*result, number func(*result) float64) []*result {
	return slices.SortedStableFunc(slices.Values(results), func(a, b *result) int { return cmp.Compare(number(a), number(b)) })
}
