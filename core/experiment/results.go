package experiment

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/tandem-mt/tandem/core/config"
	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/plan"
	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/report"
	"github.com/tandem-mt/tandem/core/scheduler"
)

// The report shows this many lines of each test set, as this many systems translate them.
const (
	sampleLines   = 8
	sampleSystems = 24
)

// gatherer reads the results that a report shows. It keeps the first error.
type gatherer struct {
	*experiment
	state    *plan.State
	selected map[*plan.System]bool
	err      error
}

// report gathers what is finished.
func (e *experiment) report(state *plan.State, failures []scheduler.Failure) (*report.Report, error) {
	g := &gatherer{experiment: e, state: state, selected: map[*plan.System]bool{}}
	r := &report.Report{Title: e.name, Unfinished: max(0, state.Left()-len(failures))}
	for _, f := range failures {
		r.Failures = append(r.Failures, report.Failure{Step: f.Step.Name, Cause: f.Err.Error(), Log: f.Log})
	}
	timed := map[string]bool{}
	for _, step := range e.plan.Steps {
		if result := state.Result(step); result != nil && !timed[result.Dir] {
			timed[result.Dir], r.Times = true, append(r.Times, report.Time{Step: step.Name, Seconds: result.Seconds})
		}
	}
	for _, selection := range e.plan.Selections {
		if state.Locate(selection.Model) != nil {
			r.Selections = append(r.Selections, g.selection(selection))
		}
	}
	type identity struct{ name, source, reference string }
	sets := map[identity]*report.TestSet{}
	for _, system := range e.plan.Systems {
		partial := system.DevLeakage.Partial
		note := func(set string, planned plan.Leakage) *report.Leakage {
			leakage := g.leakage(planned)
			if partial = partial || planned.Partial; leakage != nil {
				r.Leaks = append(r.Leaks, report.Leak{System: system.Variant.String(), Set: set, Leakage: *leakage})
			}
			return leakage
		}
		devLeakage := note("(dev)", system.DevLeakage)
		for _, test := range system.Tests {
			leakage := note(test.Name, test.Leakage)
			source, reference := cmp.Or(state.Locate(test.Source), &plan.Location{}), state.Locate(test.Reference)
			if reference == nil || state.Locate(test.Output) == nil {
				continue
			}
			id := identity{test.Name, source.Digest(), reference.Digest()}
			if sets[id] == nil {
				sets[id] = g.testSet(test.Name, system.Languages(), source.Path, reference.Path)
				r.Tests = append(r.Tests, sets[id])
			}
			sets[id].Entries = append(sets[id].Entries, g.entry(sets[id], system, test, leakage, devLeakage))
		}
		if partial {
			r.Unsearched = append(r.Unsearched, system.Variant.String())
		}
	}
	return r, g.err
}

func (g *gatherer) keep(err error) {
	if g.err == nil {
		g.err = err
	}
}

// score returns the result of a metric's step, or nil if there is none.
func (g *gatherer) score(step plan.Artifact) *protocol.Score {
	location := g.state.Locate(step)
	if location == nil {
		return nil
	}
	score, err := protocol.ReadScore(location.Path)
	g.keep(err)
	return &score
}

func (g *gatherer) selection(selection *plan.Selection) report.Selection {
	winner := g.state.Winner(selection.Model)
	g.selected[selection.Candidates[winner]] = true
	out := report.Selection{Label: selection.Choice.String()}
	for i, system := range selection.Candidates {
		score := g.score(selection.Scores[i])
		out.Metric, out.Decimals = score.Name, score.Decimals
		out.Candidates = append(out.Candidates, report.Candidate{Label: system.Variant.String(), Score: score.Score, Winner: i == winner})
	}
	return out
}

// lines returns the samples' lines of a file, and the number of its lines.
func (g *gatherer) lines(path string, samples []report.Sample) (lines []string, count int) {
	reader, err := corpus.Open(path)
	if g.keep(err); err != nil {
		return make([]string, len(samples)), 0
	}
	defer reader.Close()
	lines = make([]string, len(samples))
	for reader.Scan() {
		if i := slices.IndexFunc(samples, func(s report.Sample) bool { return s.Line == reader.Line() }); i >= 0 {
			lines[i] = reader.Text()
		}
	}
	g.keep(reader.Err())
	return lines, reader.Line()
}

func (g *gatherer) testSet(name string, languages protocol.Languages, source, reference string) *report.TestSet {
	set := &report.TestSet{Name: name, Source: languages.Source, Target: languages.Target}
	_, set.Lines = g.lines(reference, nil)
	set.Samples = make([]report.Sample, min(set.Lines, sampleLines))
	for i := range set.Samples {
		set.Samples[i].Line = 1 + i*set.Lines/len(set.Samples)
	}
	sources := make([]string, len(set.Samples))
	if set.ReferencesAlone = source == ""; !set.ReferencesAlone {
		sources, _ = g.lines(source, set.Samples)
	}
	references, _ := g.lines(reference, set.Samples)
	for i := range set.Samples {
		set.Samples[i].Source, set.Samples[i].Reference = sources[i], references[i]
	}
	return set
}

func (g *gatherer) entry(set *report.TestSet, system *plan.System, test *plan.Test, leakage, devLeakage *report.Leakage) *report.Entry {
	entry := &report.Entry{Label: system.Variant.String()}
	if len(set.Entries) < sampleSystems {
		entry.Samples, _ = g.lines(g.state.Locate(test.Output).Path, set.Samples)
	}
	for _, planned := range test.Scores {
		score := g.score(planned.Alone)
		if score == nil {
			continue
		}
		row := report.Row{Variant: variant(system.Variant), Test: test.Name, Metric: planned.Metric, Score: score.Score, CI: score.CI,
			Signature: score.Signature, Name: score.Name, LowerIsBetter: score.LowerIsBetter, TunedOnTest: leakage.Tuned(), Selected: g.selected[system],
			Engine: system.Engine(), Source: set.Source, Target: set.Target, Output: g.layout.translations[test], Format: report.Format,
			Ideal: score.Ideal, Decimals: score.Decimals, Breakdown: score.Breakdown, Leakage: leakage, DevLeakage: devLeakage}
		g.compare(&row, system, planned)
		entry.Rows = append(entry.Rows, row)
	}
	return entry
}

func (g *gatherer) compare(row *report.Row, system *plan.System, planned *plan.Score) {
	if g.state.Locate(planned.BaselineOutput) == nil {
		return
	}
	baseline := planned.Baselines[g.state.Winner(planned.BaselineOutput)]
	if row.Baseline = new(variant(baseline.Variant)); baseline == system {
		return
	}
	if score := g.score(planned.BaselineAlone); score != nil {
		row.Delta = new(row.Score - score.Score)
	}
	if score := g.score(planned.Paired); score != nil {
		row.PValue = score.PValue
	}
}

func variant(v *config.Variant) report.Variant {
	params := map[string]any{}
	for _, p := range v.Params {
		if params[p.Name] = p.Value; isFloat(p.Value) {
			params[p.Name] = json.Number(config.Format(p.Value)) // 1.0 as in the folder's name, not 1
		}
	}
	return report.Variant{System: v.Item.Name, Params: params, ParamText: v.Params.String()}
}

func isFloat(value any) bool {
	_, ok := value.(float64)
	return ok
}
