package experiment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/core/config"
	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/protocol"
)

// extended adds to the fake plugin a filter that likes short lines, two losses, an engine that takes
// them and samples, and one that is made of other systems.
type extended struct {
	*fake
	request protocol.PlanRequest // the last of the engine "learner"
	tasks   []protocol.Task      // of its training and of the filter
}

func (e *extended) Describe(ctx context.Context) ([]protocol.Component, error) {
	components, err := e.fake.Describe(ctx)
	memo := components[0].Options
	return append(components,
		protocol.Component{Kind: protocol.Filter, Name: "default", Options: []protocol.Option{{Key: "clean", Type: protocol.Corpus, Default: ""}}},
		protocol.Component{Kind: protocol.Loss, Name: "plain"},
		protocol.Component{Kind: protocol.Loss, Name: "taught", Options: []protocol.Option{
			{Key: "teacher", Type: protocol.System}, {Key: "alpha", Type: protocol.Float, Default: 0.5, Max: new(1.0)}}},
		protocol.Component{Kind: protocol.Engine, Name: "learner", Options: append(slices.Clone(memo), protocol.Option{Key: "loss", Type: protocol.Losses},
			protocol.Option{Key: "decode.sample", Type: protocol.Int, Default: int64(0)}, protocol.Option{Key: "decode.seed", Type: protocol.Int, Default: int64(1)})},
		protocol.Component{Kind: protocol.Engine, Name: "team", Options: []protocol.Option{
			{Key: "models", Type: protocol.System, List: true}, {Key: "decode.suffix", Type: protocol.String, Default: ""}}},
	), err
}

func (e *extended) Plan(ctx context.Context, r protocol.PlanRequest) (protocol.Plan, error) {
	if r.Component == "team" {
		r.Inputs = []string{protocol.Train} // which the fake asks for
	}
	plan, err := e.fake.Plan(ctx, r)
	step, references := &plan.Steps[0], slices.Sorted(maps.Keys(r.Referents))
	switch r.Component {
	case "default", "taught", "plain":
		step.Inputs = slices.Concat(r.Inputs, references)
		maps.DeleteFunc(step.Options, func(key string, _ any) bool { return slices.Contains(references, key) })
	case "team":
		step.Operation, step.Options, step.Inputs = "team", nil, references
	case "learner":
		e.request, step.Inputs, step.Losses = r, slices.Concat(r.Inputs, references), slices.Collect(maps.Keys(r.Losses))
		for i := range r.Losses["loss"] {
			if teacher := protocol.LossInput("loss", i, "teacher"); r.Referents[teacher].Engine == "team" {
				return plan, &protocol.OptionError{Key: teacher, Reason: "cannot teach"}
			}
		}
	}
	return plan, err
}

func (e *extended) Run(ctx context.Context, task protocol.Task, monitor protocol.Monitor) error {
	e.mutex.Lock()
	if task.Operation == "filter" || task.Component == "learner" && task.Operation == "engine" {
		e.tasks = append(e.tasks, task)
	}
	e.mutex.Unlock()
	switch {
	case task.Operation == "filter":
		lines, err := corpus.ReadLines(task.Inputs[protocol.Unfiltered].Target)
		rows := []string{"score\treason"}
		for _, line := range lines {
			if line != "unscored" {
				rows = append(rows, fmt.Sprint(2/float64(len(line)), "\t"))
			}
		}
		return cmp.Or(err, corpus.WriteLines(filepath.Join(task.Dir, protocol.ScoresFile), rows))
	case task.Operation == "team":
		last := task.Inputs[protocol.Item("models", len(task.Inputs)-1)].Path
		task.Operation, task.Options = "engine", protocol.Values{"keep": int64(100)}
		task.Inputs = map[string]protocol.Input{protocol.Train: {Source: filepath.Join(last, "source"), Target: filepath.Join(last, "target")}}
	case task.Component == "learner" && task.Operation == "decode" && task.Options["decode.sample"] != int64(0):
		task.Options = protocol.Values{"decode.suffix": []string{"", "!", "!", "?"}[task.Options["decode.seed"].(int64)>>32]}
	}
	return e.fake.Run(ctx, task, monitor)
}

// extendedLab runs configs with the extended plugin.
type extendedLab struct {
	*lab
	*extended
}

func newExtendedLab(t *testing.T) extendedLab {
	l := newLab(t)
	return extendedLab{l, &extended{fake: l.plugin}}
}

func (l extendedLab) try(text string, set ...string) error {
	options := l.options(text, set...)
	options.Builtin.Start = func(context.Context) (protocol.Service, func(), error) { return l.extended, func() {}, nil }
	l.tasks = nil
	return Run(l.Context(), options)
}

func (l extendedLab) run(text string, set ...string) {
	l.Helper()
	if err := l.try(text, set...); err != nil {
		l.Fatal(err)
	}
}

func (l extendedLab) refused(text, want string, set ...string) {
	l.Helper()
	err := l.try(text, set...)
	_, mistake := errors.AsType[*config.Error](err)
	l.equal(mistake, true)
	l.contains(fmt.Sprint(err), want)
}

// pairs returns an exported corpus as "a=b a=b".
func (l extendedLab) pairs(name, first, second string) string {
	l.Helper()
	var pairs []string
	for pair, err := range (corpus.Parallel{Source: l.path("out/data/" + name + "/corpus." + first), Target: l.path("out/data/" + name + "/corpus." + second)}).Pairs() {
		l.equal(err, nil)
		pairs = append(pairs, pair.Source+"="+pair.Target)
	}
	return strings.Join(pairs, " ")
}

func TestAFilterScoresOnceHoweverItSelects(t *testing.T) {
	l := newExtendedLab(t)
	const text = corpora + `
[data.c]
from = "train"
filter = "default"
export = true
[system.a]
engine = "memo"
train = "c"
`
	l.run(text)
	l.equal(l.pairs("c", "de", "en"), "eins=one zwei=two vier=four")
	l.equal(len(l.tasks), 1)
	l.run(text, "data.c.sweep.filter.share=[0.5, 1]")
	l.equal(l.pairs("c/filter.share=0.5", "de", "en"), "eins=one zwei=two")
	l.equal(len(l.tasks), 0)
	l.run(text, "data.c.filter.words=1")
	l.equal(l.pairs("c", "de", "en"), "eins=one")
	l.equal(len(l.tasks), 0)

	l.run(text, "data.c.filter.clean=test")
	l.equal(fmt.Sprint(slices.Sorted(maps.Keys(l.tasks[0].Inputs))), "[clean unfiltered]")

	l.contains(fmt.Sprint(l.try(text, "data.c.filter.threshold=0.9")), "a: train: the corpus is empty: the filter of c rejected every pair")
	l.refused(text, "data.c.filter.share: a filter selects by one rule", "data.c.filter={threshold=0.1, share=0.1}")
	l.refused(text, `the nearest is "threshold"`, "data.c.filter.treshold=0.1")
	l.refused(text, "data.c.filter.share: ", "data.c.filter.share=2")
	l.write("train.en", "one\nunscored\nthree\nfour\n")
	l.contains(fmt.Sprint(l.try(text)), "plugin fake left no usable result: it scored 3 of 4 pairs")
}

const taught = corpora + `[system.teacher]
engine = "memo"
train = "train"
test = []
[system.a]
engine = "learner"
train = ["test", "test"]
dev = "test"
` // up to line 18

func TestLosses(t *testing.T) {
	l := newExtendedLab(t)
	losses := func() string {
		var all []string
		for _, task := range l.tasks {
			var uses string
			for _, use := range task.Losses["loss"] {
				uses += fmt.Sprintf("%s*%g%v", use.Kind, use.Weight, use.Options)
			}
			all = append(all, strings.ReplaceAll(uses, "map", ""))
		}
		return strings.Join(slices.Sorted(slices.Values(all)), " ")
	}
	l.run(taught + `loss = "plain"`)
	l.equal(losses(), "plain*1[]")
	l.equal(fmt.Sprint(l.request.Given, l.request.Inputs), "[loss] [dev train train.0 train.1]")

	const single = taught + "loss = { kind = 'taught', teacher = 'teacher' }\nsweep.loss.alpha = [0, 0.1]\nselect.over = 'loss.alpha'\n"
	l.run(single)
	l.equal(losses(), "taught*1[alpha:0.1] taught*1[alpha:0]")
	l.equal(l.read("out/systems/a/loss.alpha=0/model/source") != "" && l.tasks[0].Inputs["loss.0.teacher"].Path != "", true)
	l.run(single, "system.teacher.sweep.keep=[100, 1]") // only the new teacher's pupils train
	l.equal(len(l.tasks), 2)
	l.equal(len(l.rows()), 4)

	const list = taught + "loss = [\n'plain',\n{ kind = 'taught', teacher = 'teacher', weight = 2 },\n]\n"
	l.run(list+"sweep.loss.taught.alpha = [0.2, 0.3]", "system.a.loss.1.weight=0.5")
	l.equal(losses(), "plain*0.5[]taught*2[alpha:0.2] plain*0.5[]taught*2[alpha:0.3]")
}

func TestMistakesInLossesPointAtTheirLine(t *testing.T) {
	l := newExtendedLab(t)
	const two = "loss = [\n{ kind = 'taught', teacher = 'teacher', alpha = 0.1 },\n{ kind = 'taught', %s },\n]\n"
	const team = "[system.team]\nengine = 'team'\nmodels = ['teacher']\n"
	for text, want := range map[string]string{
		"loss = 'plane'":                         `x.toml:19: system.a.loss.kind: unknown loss "plane"; there are plain, taught`,
		"loss = 3":                               "x.toml:19: system.a.loss: want a name, or a table with a kind",
		"los = 'plain'":                          `the nearest is "loss"`,
		"loss = { kind = 'plain', weight = -1 }": "system.a.loss.weight: want a number, 0 or more",
		"loss = { kind = 'taught', teacher = 'teacher' }\nsweep.loss.alpha = [2]":           "x.toml:20: system.a.sweep.loss.alpha: want at most 1",
		"loss = { kind = 'taught', teacher = 'team' }\n" + team:                             "x.toml:19: system.a.loss.teacher: cannot teach",
		"loss = ['plain']\nsweep.loss.weight = [1]":                                         "x.toml:20: system.a.sweep.loss.weight: loss is a list; name an entry by its kind or its position from 1, as in loss.plain.weight",
		fmt.Sprintf(two, "teacher = 'teacher', alpha = 2"):                                  "x.toml:21: system.a.loss.2.alpha: want at most 1",
		fmt.Sprintf(two, "teacher = 'a'"):                                                   "x.toml:21: system.a.loss.2.teacher: items depend on each other",
		fmt.Sprintf(two, "teacher = 'team'") + team:                                         "x.toml:21: system.a.loss.2.teacher: cannot teach",
		fmt.Sprintf(two, "alpha = 0"):                                                       "x.toml:21: system.a.loss.2.teacher: is required",
		"[[system.a.loss]]\nkind = 'plain'\n[[system.a.loss]]\nkind = 'taught'\nalfa = 1\n": `x.toml:23: system.a.loss.taught.alfa: unknown key of loss taught; the nearest is "alpha"`,
	} {
		l.refused(taught+text, want)
	}
}

func TestLeakageAndTrainingDataFollowReferences(t *testing.T) {
	l := newExtendedLab(t)
	l.write("other.de", "fünf\n")
	l.write("other.en", "five\n")
	l.run(corpora+`
[data.other]
prefix = "other"
[system.teacher]
engine = "memo"
train = "train"
[system.clean]
engine = "learner"
train = "other"
[system.pupil]
engine = "learner"
train = "other"
loss = { kind = "taught", teacher = "teacher" }
[system.team]
engine = "team"
models = ["clean", "pupil", "teacher"]
`, "evaluate.metrics=size")
	var got string
	for _, row := range l.rows() {
		got += fmt.Sprintf("%s: %g pairs, %d met; ", row.System, row.Score, row.Leakage.Either)
	}
	l.equal(got, "teacher: 4 pairs, 4 met; clean: 1 pairs, 0 met; pupil: 1 pairs, 4 met; team: 5 pairs, 4 met; ")
	l.equal(l.read("out/systems/team/test.txt"), l.read("test.en"))
}

func TestDerivedCorpora(t *testing.T) {
	l := newExtendedLab(t)
	l.write("seen.en", "Two!\n\nfour\n")
	l.write("para.en", "1\ntwo\n3\n4\n")
	const text = corpora + `
[data.two]
from = "train"
head = 2
[data.seen]
prefix = "seen"
languages = ["en"]
[data.para]
files = ["train.en", "para.en"]
languages = ["en", "en"]
[system]
forward = { engine = "learner", train = "train", test = [] }
reverse = { engine = "memo", train = "train", source = "en", target = "de", test = [] }
paraphraser = { engine = "memo", train = "para", source = "en", target = "en", test = [] }
[data.c]
export = true
`
	for _, c := range [][4]string{
		{"from = 'train'\nskip = 3", "de", "en", "vier=four"},
		{"from = 'train'\nwithout = 'seen'", "de", "en", "eins=one drei=three"},
		{"from = 'two'\nrepeat = 2.5", "de", "en", "eins=one zwei=two eins=one zwei=two zwei=two"},
		{"from = 'train'\nhead = 1\nrepeat = 'seen'", "de", "en", "eins=one eins=one eins=one"},
		{"from = 'two'\nrepeat = 'two'\ntag = '<x>'", "de", "en", "<x> eins=one <x> zwei=two"},
		{"prefix = 'seen'\nlanguages = ['en']\ntag = '<x>'\ntag_language = 'en'", "en", "en", "<x> Two!=<x> Two! = <x> four=<x> four"},
		{"from = 'two'\ncopy = 'de'", "de", "en", "one=one two=two"},
		{"from = 'two'\ntranslate.system = 'reverse'\ntag = '<bt>'", "de", "en", "<bt> eins=one <bt> zwei=two"},
		{"from = 'two'\ntranslate = { system = 'forward', decode.suffix = '.' }", "de", "en", "eins=one. zwei=two."},
		{"from = 'two'\ntranslate = { system = 'paraphraser', pair_with = 'de' }", "de", "en", "eins=1 zwei=two"},
		{"from = 'two'\ntranslate = { system = 'forward', pair_with = 'en', samples = 4, decode.sample = 10 }\nswap = true", "en", "2.en", "one!=one one?=one two!=two two?=two"},
	} {
		l.run(text + c[0])
		l.equal(l.pairs("c", c[1], c[2]), c[3])
	}
	for keys, want := range map[string]string{
		"from = 'train'\nskip = 4":                                      "data.c.skip: asks for too much",
		"from = 'train'\nrepeat = 0.5":                                  "data.c.repeat: want a factor from 1",
		"from = 'seen'\ntag = '<x>'":                                    "data.c.tag: the corpus has no de side to tag",
		"from = 'two'\ncopy = 'fr'":                                     "data.c.copy: the corpus has de and en",
		"from = 'two'\ntranslate = { system = 'forward', samples = 2 }": "data.c.translate.samples: every translation would be the same",
	} {
		l.refused(text+keys, want)
	}
	l.contains(fmt.Sprint(l.try(text+"from = 'two'\nwithout = 'train'")), "the corpus is empty: every line occurs in the other corpora")
}
