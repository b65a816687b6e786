package plan

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tandem-mt/tandem/core/config"
	"github.com/tandem-mt/tandem/core/protocol"
)

const winnerFile = "winner.txt"

// Test is a system's translation of a test set.
type Test struct {
	Name                      string
	Source, Reference, Output Artifact // the source is absent if the set is references alone
	Scores                    []*Score
	Leakage                   Leakage

	set input
	id  string // of the set
}

// Score is one metric on one translation. Its artifacts are folders that [protocol.ReadScore] reads.
// The test against a baseline is a step of its own, so that a failed baseline costs only the p-value.
type Score struct {
	Metric string // its kind, with its options if the kind is listed twice
	Alone  Artifact
	// If there is a baseline, it is Baselines[State.Winner(BaselineOutput)].
	Baselines             []*System
	BaselineOutput        Artifact
	Paired, BaselineAlone Artifact

	metric *use
}

// Selection is a choice among variants by their scores on the dev set.
type Selection struct {
	Choice     *config.Choice
	Candidates []*System
	Scores     []Artifact // one for each candidate; none without select
	Model      Artifact   // the winner's
}

// addSystem plans a variant's training, and its translation and scoring of each test set.
func (b *builder) addSystem(v *config.Variant) error {
	s, err := b.system(v)
	if err != nil {
		return err
	}
	b.plan.Systems = append(b.plan.Systems, s)
	metrics, labels, err := b.metrics(s)
	if err != nil {
		return err
	}
	for i, name := range v.Texts("test") {
		if slices.Index(v.Texts("test"), name) < i {
			return v.Errorf("test", "%q is listed twice", name)
		}
		test, err := b.test(s, name)
		if err != nil {
			return err
		}
		for j, metric := range metrics {
			score := &Score{Metric: labels[j], metric: metric}
			if score.Alone, err = b.score(fmt.Sprintf("%s: %s on %s", v, labels[j], name), metric, test.set, test.Output, Artifact{}); err != nil {
				return err
			}
			test.Scores = append(test.Scores, score)
		}
		s.Tests = append(s.Tests, test)
	}
	b.addLeakage(s)
	return nil
}

// test plans a system's translation of a test set.
func (b *builder) test(s *System, name string) (*Test, error) {
	v, languages := s.Variant, s.Languages()
	d, err := b.dataset(v, v.Table, "test", name)
	if err != nil {
		return nil, err
	}
	test := &Test{Name: name}
	if s.isFiles() && slices.Equal(d.languages, []string{languages.Target}) {
		test.set = input{target: d.sides[0], references: d.references, languages: protocol.Languages{Target: languages.Target}}
	} else if d, err = d.matching([]string{languages.Source, languages.Target}); err != nil {
		return nil, v.Errorf("test", "%q %v, which %s needs; give that system a test of its own, or test = []", name, err, v.Item)
	} else {
		test.set = d.facing(languages)
	}
	test.Source, test.Reference, test.id = test.set.source, test.set.target, test.set.id()
	if s.isFiles() {
		test.Output, err = b.existingOutput(v, name, d)
	} else {
		test.Output, err = b.decode(fmt.Sprintf("%s: translate %s", v, name), s.use, s.Model, test.Source)
	}
	return test, err
}

func (b *builder) metrics(s *System) (metrics []*use, labels []string, err error) {
	entries := s.Variant.List("metrics")
	if !s.Variant.Has("metrics") && len(s.Variant.List("test")) > 0 {
		entries = []any{"bleu", "chrf"}
	}
	listed := map[string]int{}
	for _, entry := range entries {
		metric, err := b.metric(s, "metrics", entry)
		if err != nil {
			return nil, nil, err
		}
		metrics = append(metrics, metric)
		listed[metric.Name]++
	}
	for _, metric := range metrics {
		label := metric.Name
		if options := metric.table.Without("kind"); listed[label] > 1 && len(options.Values) > 0 {
			var settings []string
			for _, key := range options.Keys() {
				settings = append(settings, key+"="+config.Format(options.Values[key]))
			}
			label += "(" + strings.Join(settings, ",") + ")"
		}
		if slices.Contains(labels, label) {
			return nil, nil, s.Variant.Errorf("metrics", "%s is listed twice", label)
		}
		labels = append(labels, label)
	}
	return metrics, labels, nil
}

// metric reads a metric's name, or a table of its kind and options.
func (b *builder) metric(s *System, key string, entry any) (*use, error) {
	values, isTable := entry.(map[string]any)
	table, kindKey := s.Variant.Sub(key).With(values), "kind"
	named := table
	if !isTable {
		named, kindKey = s.Variant.With(map[string]any{key: entry}), key
		if parent, last, nested := strings.Cut(key, "."); nested {
			named, kindKey = s.Variant.Sub(parent).With(map[string]any{last: entry}), last
		}
	}
	metric, err := b.catalog.find(protocol.Metric, named, kindKey)
	if err != nil {
		return nil, err
	} else if refs := metric.references(table, ""); len(refs) > 0 {
		return nil, table.Errorf(refs[0].Key, "a metric cannot name a corpus or a system")
	}
	// A metric keeps its own seed, so that intervals and p-values are comparable between experiments.
	u := &use{component: metric, table: table, languages: s.Languages(), inputs: map[string]input{}}
	if err := u.configure(nil, protocol.KindKey); err != nil {
		return nil, err
	}
	if s.train != nil {
		u.inputs[protocol.Train] = s.train.facing(u.languages)
	}
	return u, b.linkFiles(u)
}

func (b *builder) score(name string, metric *use, set input, output, baseline Artifact) (Artifact, error) {
	u := *metric
	u.inputs = map[string]input{protocol.Test: set, protocol.Output: {path: output}}
	u.referents = map[string]protocol.Referent{protocol.Test: {Languages: set.languages}}
	maps.Copy(u.inputs, metric.inputs)
	if !baseline.absent() {
		u.inputs[protocol.Baseline] = input{path: baseline}
	}
	step, err := b.apply(&u, func(string) string { return name }, func(task protocol.Task) error {
		_, err := protocol.ReadScore(task.Dir)
		return err
	})
	return Artifact{step: step}, err
}

// selection plans the training of a choice's candidates and, with select, the choice among them.
func (b *builder) selection(choice *config.Choice) (*Selection, error) {
	if selection := b.selections[choice]; selection != nil {
		return selection, nil
	}
	selection := &Selection{Choice: choice}
	var models []Artifact
	var first string
	for _, v := range choice.Candidates {
		s, err := b.system(v)
		if err != nil {
			return nil, err
		}
		selection.Candidates, models = append(selection.Candidates, s), append(models, s.Model)
		if !v.Has("select") {
			continue
		}
		dev, ok := s.use.inputs[protocol.Dev]
		if !ok {
			return nil, v.Errorf("select", "needs dev, the corpus to select on")
		}
		entry := v.Get("select.metric")
		if entry == nil {
			entry = "bleu"
		}
		metric, err := b.metric(s, "select.metric", entry)
		if err != nil {
			return nil, err
		}
		if id := newID().input(dev).texts(metric.Name).options(metric.options).sum(); first == "" {
			first = id
		} else if id != first {
			return nil, v.Errorf("select", "%s and %s differ in their dev set or metric, so their scores cannot be compared", choice.Candidates[0], v)
		}
		output, err := b.decode(fmt.Sprintf("%s: translate dev", v), s.use, s.Model, dev.source)
		if err != nil {
			return nil, err
		}
		score, err := b.score(fmt.Sprintf("%s: %s on dev", v, metric.Name), metric, dev, output, Artifact{})
		if err != nil {
			return nil, err
		}
		selection.Scores = append(selection.Scores, score)
	}
	selection.Model = models[0]
	if selection.Scores != nil {
		selection.Model = b.choose(fmt.Sprintf("%s: select", choice), selection.Scores, models)
	}
	b.selections[choice] = selection
	return selection, nil
}

// choose returns an artifact that stands for the entry with the best score; the first of them in a tie.
func (b *builder) choose(name string, scores, entries []Artifact) Artifact {
	inputs := map[string]input{"scores": {references: scores}, "entries": {references: entries}}
	return Artifact{among: entries, step: b.hostStep(name, "choose", nil, inputs, choose)}
}

func choose(_ context.Context, task protocol.Task, _ protocol.Monitor) error {
	var winner int
	var best protocol.Score
	for i, dir := range task.Inputs["scores"].References {
		score, err := protocol.ReadScore(dir)
		if err != nil {
			return err
		}
		if i == 0 || score.Beats(best.Score) {
			winner, best = i, score
		}
	}
	return os.WriteFile(filepath.Join(task.Dir, winnerFile), []byte(strconv.Itoa(winner)), 0o666)
}
