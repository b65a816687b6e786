package experiment

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/tandem-mt/tandem/core/config"
	"github.com/tandem-mt/tandem/core/plan"
	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/report"
	"github.com/tandem-mt/tandem/core/scheduler"
)

// gatherer reads the results that a report shows. It keeps the first error.
type gatherer struct {
	*experiment
	state   *plan.State
	systems map[*plan.System]*report.System
	err     error
}

// report gathers what is finished.
func (e *experiment) report(state *plan.State, failures []scheduler.Failure) (*report.Report, error) {
	g := &gatherer{experiment: e, state: state, systems: map[*plan.System]*report.System{}}
	r := &report.Report{Title: e.name, Systems: g.describeSystems(), Filters: g.filters(), Unfinished: max(0, state.Left()-len(failures))}
	r.Failures = g.failures(failures)
	for _, selection := range e.plan.Selections {
		if state.Locate(selection.Model) != nil {
			r.Selections = append(r.Selections, g.selection(selection))
		}
	}
	g.tests(r)
	return r, g.err
}

// tests adds the test sets with their scores, leakage and samples.
func (g *gatherer) tests(r *report.Report) {
	type identity struct{ name, source, reference string }
	sets, places := map[identity]*report.TestSet{}, map[*report.TestSet]*texts{}
	for _, system := range g.plan.Systems {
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
			source, reference := g.state.Locate(test.Source), g.state.Locate(test.Reference)
			if reference == nil {
				continue
			}
			id := identity{test.Name, cmp.Or(source, &plan.Location{}).Digest(), reference.Digest()}
			if sets[id] == nil {
				sets[id] = g.testSet(system, test, r.Tests)
				r.Tests, places[sets[id]] = append(r.Tests, sets[id]), &texts{source: source, reference: reference}
			}
			set, described := sets[id], g.systems[system]
			described.Tests = append(described.Tests, set.Name)
			if output := g.state.Locate(test.Output); output == nil {
				set.Missing = append(set.Missing, described)
			} else {
				set.Entries = append(set.Entries, g.entry(system, test, leakage, devLeakage))
				places[set].translations = append(places[set].translations, output)
			}
		}
		if partial {
			r.Unsearched = append(r.Unsearched, system.Variant.String())
		}
	}
	r.Tests = slices.DeleteFunc(r.Tests, func(set *report.TestSet) bool { return set.Entries == nil })
	g.sample(r.Tests, places)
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
	g.systems[selection.Candidates[winner]].Selected = true
	out := report.Selection{Label: selection.Choice.String()}
	for i, system := range selection.Candidates {
		score := g.score(selection.Scores[i])
		out.Metric, out.Decimals = score.Name, score.Decimals
		out.Candidates = append(out.Candidates, report.Candidate{Label: system.Variant.String(), Score: score.Score, Winner: i == winner})
	}
	return out
}

// testSet names a set after its variant of the corpus, and after its direction if an earlier set has that name.
func (g *gatherer) testSet(system *plan.System, test *plan.Test, earlier []*report.TestSet) *report.TestSet {
	choice, _ := system.Variant.Link(config.Data, test.Name)
	set := &report.TestSet{Name: report.Variant{System: test.Name, ParamText: choice.Params.String()}.Label(),
		Source: system.Languages().Source, Target: system.Languages().Target}
	if slices.ContainsFunc(earlier, func(other *report.TestSet) bool { return other.Name == set.Name }) {
		set.Name += "[" + set.Source + "-" + set.Target + "]"
	}
	var err error
	set.Lines, err = g.state.Lines(test.Reference)
	g.keep(err)
	return set
}

func (g *gatherer) entry(system *plan.System, test *plan.Test, leakage, devLeakage *report.Leakage) *report.Entry {
	entry, languages := &report.Entry{System: g.systems[system]}, system.Languages()
	for _, planned := range test.Scores {
		score := g.score(planned.Alone)
		if score == nil {
			continue
		}
		row := report.Row{Variant: entry.Variant, Test: test.Name, Metric: planned.Metric, Score: score.Score, CI: score.CI,
			Signature: score.Signature, Name: score.Name, LowerIsBetter: score.LowerIsBetter, TunedOnTest: leakage.Tuned(), Selected: entry.Selected,
			Engine: system.Engine(), Source: languages.Source, Target: languages.Target, Output: g.layout.translations[test], Format: report.Format,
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
