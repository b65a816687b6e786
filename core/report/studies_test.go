package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tandem-mt/tandem/core/provenance"
	"github.com/tandem-mt/tandem/core/selection"
)

// study builds a report of invented scores, in the shape of a real experiment.
type study struct{ *Report }

func newStudy(title string, tests ...string) study {
	s := study{&Report{Title: title}}
	for _, name := range tests {
		s.Tests = append(s.Tests, &TestSet{Name: name, Source: "de", Target: "en", Lines: 1000})
	}
	return s
}

func on(name string, role Role, value any) Axis {
	axis := Axis{Name: name, Value: fmt.Sprint(value), Role: role}
	if number, err := strconv.ParseFloat(axis.Value, 64); err == nil {
		axis.Number = &number
	}
	return axis
}

func (s study) system(name, engine string, axes ...Axis) *System {
	var params []string
	for _, axis := range axes {
		params = append(params, axis.Name+"="+axis.Value)
	}
	s.Systems = append(s.Systems, &System{System: name, ParamText: strings.Join(params, ","), Engine: engine, Axes: axes, Options: name})
	return s.Systems[len(s.Systems)-1]
}

// score adds BLEU, and then the rates of copies and near copies. Differences above 1 are significant.
func (s study) score(test int, system, baseline *System, scores ...float64) {
	set, entry := s.Tests[test], &Entry{System: system}
	set.Entries, system.Tests = append(set.Entries, entry), append(system.Tests, set.Name)
	for i, score := range scores {
		row := Row{Variant: system.Variant, Test: set.Name, Metric: []string{"bleu", "copy", "near-copy"}[i], Name: []string{"BLEU", "copy", "near-copy"}[i],
			Score: score, CI: &[2]float64{score * 0.96, score * 1.04}, LowerIsBetter: i > 0, Signature: "nrefs:1|tok:13a", Selected: system.Selected}
		if baseline != nil {
			row.Baseline = &baseline.Variant
		}
		if baseline != nil && baseline != system {
			row.Delta = new(score - set.Entries[slices.IndexFunc(set.Entries, func(e *Entry) bool { return e.System == baseline })].Rows[i].Score)
			row.PValue = new(min(1, 0.05 / *row.Delta / *row.Delta))
		}
		entry.Rows = append(entry.Rows, row)
	}
}

func curveTo(bleu float64) []Checkpoint {
	lines := []string{"epoch\tupdate\ttrain_loss\tdev_loss\tdev_bleu"}
	for epoch := 1.0; epoch <= 20; epoch++ {
		left := math.Exp(-epoch / 4)
		lines = append(lines, fmt.Sprintf("%v\t%v\t%v\t%v\t%v", epoch, 250*epoch, 1+5*left, 3.5-bleu/20+4*left, bleu*(1-left)))
	}
	return ParseCurve(lines)
}

func noiseStudy() *Report {
	s := newStudy("noise", "news")
	kinds, harm := []string{"misaligned", "untranslated-target", "raw-crawl"}, []float64{0.08, 0.88, 0.36}
	for _, arm := range []struct {
		engine, corpus string
		search         []Axis
		clean, exposed float64
	}{{"smt", "noisy", nil, 24, 0.05}, {"nmt", "noisy", []Axis{on("decode.guard", Search, false)}, 27.2, 1},
		{"nmt", "noisy", []Axis{on("decode.guard", Search, true)}, 27.2, 0.3}, {"nmt", "cleaned", []Axis{on("decode.guard", Search, false)}, 27.2, 0.02}} {
		label := (&System{System: arm.engine, Axes: append([]Axis{on("train", Corpus, "clean")}, arm.search...)}).without(isSeed)
		at := slices.IndexFunc(s.Systems, func(s *System) bool { return s.Label() == label })
		if at < 0 {
			at = len(s.Systems)
			clean := s.system(arm.engine, arm.engine, append([]Axis{on("train", Corpus, "clean")}, arm.search...)...)
			if s.score(0, clean, clean, arm.clean, 0, 1); arm.exposed == 1 {
				clean.Curve = curveTo(arm.clean)
			}
		}
		for k, kind := range kinds {
			for _, amount := range []float64{0.05, 0.1, 0.2, 0.5, 1} {
				system := s.system(arm.engine, arm.engine, slices.Concat([]Axis{on("train", Corpus, arm.corpus)}, arm.search,
					[]Axis{on("noise.kind", NoiseLevel, kind), on("noise.amount", NoiseLevel, amount)})...)
				system.Noise, system.Filtered = &Noise{kind, amount}, arm.corpus == "cleaned"
				loss := harm[k] * arm.exposed * math.Sqrt(amount)
				copies := 90 * loss * float64(k%2+k/2) / float64(max(k, 1))
				if s.score(0, system, s.Systems[at], arm.clean*(1-loss), copies, 1+1.2*copies); arm.exposed == 1 {
					system.Curve = curveTo(arm.clean * (1 - loss))
				}
			}
		}
	}
	for _, kind := range kinds {
		s.Filters = append(s.Filters, Filter{Label: "cleaned[noise.kind=" + kind + "]", Clean: Tally{1000, 30}, Noise: Tally{500, 490},
			Pairs: 1500, Kept: 980, Words: 15000, KeptWords: 9900, Reasons: []selection.Reason{
				{Name: "untranslated", Pairs: 400, Examples: []selection.Rejected{{Line: 7, Source: "Ein Hund rennt.", Target: "Ein Hund rennt."}}},
				{Name: "language", Pairs: 120, Examples: []selection.Rejected{{Line: 9, Score: -0.25, Source: "Zwei Kinder spielen.", Target: "BBC: طفلان يلعبان في الحديقة."}}}}})
	}
	s.Run = &provenance.Record{Executor: "local", Seeds: []int64{1}, Versions: provenance.Versions{Tandem: "v1", Go: "go1.26"},
		Machine: provenance.Machine{System: "linux/amd64", CPU: "A CPU", Cores: 2, Memory: 8 << 30}, Config: provenance.Config{Values: map[string]any{"seed": 1}},
		Inputs: []provenance.Input{{Name: "train.de", Digest: "abc", Size: 12}}}
	for i, system := range s.Systems {
		for j, operation := range []string{"train", "decode"} {
			s.Run.Steps = append(s.Run.Steps, provenance.Step{Name: system.Label() + ": " + operation, Key: fmt.Sprint(i, j), State: provenance.Done,
				Component: system.Engine, Operation: operation, Seconds: float64(90 - 80*j), CPUSeconds: 150, PeakMemory: 1 << 29})
		}
	}
	s.Tests[0].Sample = Sample{Lines: []int{1, 2, 3}, Source: []string{"Ein Mann fährt ein rotes Fahrrad.", "Zwei Hunde spielen im Schnee.", "Ja."},
		Reference: []string{"A man is riding a red bicycle.", "Two dogs play in the snow.", "Yes."}}
	for _, entry := range s.Tests[0].Entries {
		output := []string{"A man rides a red bike.", "Two dogs are playing in the snow.", "Yes."}
		if entry.Rows[1].Score > 50 {
			output = []string{"A man fährt ein rotes bicycle.", "Zwei Hunde spielen im Schnee.", "Yes."}
		}
		s.Tests[0].Sample.Translations = append(s.Tests[0].Sample.Translations, output)
	}
	return s.Report
}

// adaptationStudy has the scores of table 4.7 of Khayrallah (2021).
func adaptationStudy() *Report {
	s := newStudy("adaptation", "news", "medical", "talks")
	parent := s.system("general", "nmt")
	for test, score := range []float64{33.8, 30.8, 29.8} {
		s.score(test, parent, parent, score)
	}
	for domain, scores := range [][2][4]float64{{{23.6, 23.8, 24.1, 27}, {48.5, 48.5, 49.3, 48.1}}, {{30.6, 30.9, 30.9, 31.6}, {36.4, 36.7, 36.9, 36.7}}} {
		for i, alpha := range []float64{0, 0.001, 0.01, 0.1} {
			system := s.system("adapted", "nmt", on("loss.alpha", Other, alpha), on("domain", Other, s.Tests[1+domain].Name))
			system.Adapted, system.Parent, system.Selected, system.Axes[0].Chosen = true, parent, i == 2, true
			s.score(0, system, parent, scores[0][i])
			s.score(1+domain, system, parent, scores[1][i])
		}
	}
	return s.Report
}

func sizeStudy() *Report {
	s := newStudy("low-resource", "test")
	for i, size := range []int{2000, 4000, 8000, 15000, 29000} {
		for seed := range 3 {
			var baseline *System
			for j, name := range []string{"baseline", "smrt"} {
				system := s.system(name, "nmt", on("sample", Size, size), on("seed", Seed, seed))
				system.Size, baseline = size, cmp.Or(baseline, system)
				s.score(0, system, baseline, float64(10+5*i+j*(4-i))+float64(seed*(1+j))/2)
			}
		}
	}
	broken := s.system("large", "nmt")
	broken.Failed, s.Tests[0].Missing, s.Unfinished = true, []*System{broken}, 3
	s.Failures = []Failure{{Step: "large: train", Cause: "the loss is not finite", Log: "runs/x/log.txt", Tail: "update=1 loss=7.2\nupdate=2 loss=NaN\n", Systems: []string{"large"}}}
	return s.Report
}

// syntax would end or command each format that the report writes.
const syntax = "=1+1\"'</script></svg></title><img src=x onerror=alert(1)><!-- $(id) `id` \\input{x} ^^M %&#_~ [a](b) *c* | ../..\t\n\x00\u202e\uffff"

// namedStudy has the given text wherever a user's text can stand.
func namedStudy(text string) *Report {
	r := noiseStudy()
	r.Title, r.Tests[0].Name, r.Tests[0].Source, r.Tests[0].Target = text, text, text, text
	r.Tests[0].Entries = r.Tests[0].Entries[:3]
	for i, entry := range r.Tests[0].Entries {
		entry.Variant, entry.Engine, entry.Curve = Variant{System: text, ParamText: fmt.Sprint(text, i)}, text, curveTo(9)
		if entry.Axes = []Axis{on(text, Other, i), on("k", Other, text)}; entry.Noise != nil {
			entry.Noise.Kind = text
		}
		row := &entry.Rows[0]
		row.Variant, row.Test, row.Metric, row.Name, row.Signature, row.Engine, row.Output = entry.Variant, text, text, text, text, text, text
		row.Baseline = &r.Tests[0].Entries[0].Variant
	}
	r.Systems, r.Filters = r.Systems[:3], r.Filters[:1]
	r.Tests[0].Sample = Sample{Lines: []int{1}, Source: []string{text}, Reference: []string{text}, Translations: [][]string{{text}, {"x " + text}}}
	r.Filters[0].Label, r.Filters[0].Reasons[0] = text, selection.Reason{Name: text, Pairs: 1, Examples: []selection.Rejected{{Source: text, Target: text}}}
	r.Selections = []Selection{{Label: text, Metric: text, Candidates: []Candidate{{Label: text}}}}
	r.Leaks, r.Unsearched = []Leak{{text, text, Leakage{Either: 1}}}, []string{text}
	r.Failures = []Failure{{text, text, text, text, []string{text}}}
	r.Run.Steps, r.Run.Inputs[0].Name, r.Run.Config.Values = r.Run.Steps[:1], text, map[string]any{text: text}
	r.Run.Steps[0].Name, r.Run.Steps[0].Component = text, text
	return r
}
