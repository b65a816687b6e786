package experiment

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/datasets"
	"github.com/tandem-mt/tandem/core/plan"
	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/report"
)

// fake is a plugin. Its engine memorises the first pairs of its corpus and copies every other line,
// and its metrics count exact matches.
type fake struct {
	protocol.Service
	identity string
	hook     func(context.Context, protocol.Task, protocol.Monitor) error // called before each step

	mutex     sync.Mutex
	starts    int
	ran       []string                     // operations
	referents map[string]protocol.Referent // of the last engine planned
}

func (f *fake) Describe(context.Context) ([]protocol.Component, error) {
	seed := protocol.Option{Key: "seed", Type: protocol.Int, Default: int64(0)}
	amount := protocol.Option{Key: "amount", Type: protocol.Float, Default: 1.0, Max: new(1.0)}
	return []protocol.Component{
		{Kind: protocol.Engine, Name: "memo", Options: []protocol.Option{seed,
			{Key: "keep", Type: protocol.Int, Default: int64(100)},
			{Key: "label", Type: protocol.String, Default: ""},
			{Key: "parent", Type: protocol.System, Default: ""},
			{Key: "words", Type: protocol.File, Default: ""},
			{Key: "decode.suffix", Type: protocol.String, Default: ""}}},
		{Kind: protocol.Metric, Name: "bleu"},
		{Kind: protocol.Metric, Name: "chrf", Options: []protocol.Option{{Key: "word_order", Type: protocol.Int, Default: int64(0)}}},
		{Kind: protocol.Metric, Name: "errors"},
		{Kind: protocol.Metric, Name: "size"}, // of the training corpus
		{Kind: protocol.Noise, Name: "copy", Options: []protocol.Option{amount}},
		{Kind: protocol.Noise, Name: "foreign", Options: []protocol.Option{amount, {Key: "with", Type: protocol.Corpus}}},
	}, nil
}

func (f *fake) Plan(_ context.Context, r protocol.PlanRequest) (protocol.Plan, error) {
	step := protocol.Step{Name: "train", Operation: string(r.Kind), Options: protocol.Values{}, Inputs: r.Inputs}
	if r.Kind == protocol.Metric && r.Component != "size" {
		step.Inputs = slices.DeleteFunc(slices.Clone(r.Inputs), func(name string) bool { return name == protocol.Train })
	}
	decode := protocol.Step{Operation: "decode", Options: protocol.Values{}, Inputs: []string{protocol.Model, protocol.Test}}
	if r.Kind == protocol.Engine {
		if f.referents = r.Referents; !slices.Contains(r.Inputs, protocol.Train) {
			return protocol.Plan{}, &protocol.OptionError{Reason: "needs train"}
		}
	}
	for key, value := range r.Options {
		switch {
		case key == "parent" || key == "with" || key == "words":
			if value != "" {
				step.Inputs = append(step.Inputs, key)
			}
		case strings.HasPrefix(key, protocol.DecodePrefix):
			decode.Options[key] = value
		default:
			step.Options[key] = value
		}
	}
	return protocol.Plan{Steps: []protocol.Step{step}, Decode: decode}, nil
}

func (f *fake) Run(ctx context.Context, task protocol.Task, monitor protocol.Monitor) (err error) {
	f.mutex.Lock()
	f.ran = append(f.ran, task.Operation)
	f.mutex.Unlock()
	if f.hook != nil {
		if err := f.hook(ctx, task, monitor); err != nil {
			return err
		}
	}
	read := func(path ...string) []string {
		lines, failure := corpus.ReadLines(filepath.Join(path...))
		err = cmp.Or(err, failure)
		return lines
	}
	write := func(name string, lines []string) {
		err = cmp.Or(err, corpus.WriteLines(filepath.Join(task.Dir, name), lines))
	}
	switch in := task.Inputs; task.Operation {
	case "engine":
		source, target := read(in["train"].Source), read(in["train"].Target)
		keep := min(len(source), int(task.Options["keep"].(int64)))
		source, target = source[:keep], target[:keep]
		if parent := in["parent"].Path; parent != "" {
			source, target = append(read(parent, "source"), source...), append(read(parent, "target"), target...)
		}
		if words := in["words"].Path; words != "" {
			write("words", read(words))
		}
		write("source", source)
		write("target", target)
	case "decode":
		memory := map[string]string{}
		target := read(in["model"].Path, "target")
		for i, line := range read(in["model"].Path, "source") {
			memory[line] = target[i]
		}
		lines := read(in["test"].Source)
		for i, line := range lines {
			lines[i] = cmp.Or(memory[line], line) + task.Options["decode.suffix"].(string)
		}
		if task.Options["decode.suffix"] == "drop a line" {
			lines = lines[1:]
		}
		write(protocol.OutputFile, lines)
	case "noise":
		source, target := read(in["clean"].Source), read(in["clean"].Target)
		wrong := source
		if task.Component == "foreign" {
			wrong = read(in["with"].Target)
		}
		n := int(task.Options["amount"].(float64) * float64(len(source)))
		write(protocol.SourceFile, slices.Concat(source, source[:n]))
		write(protocol.TargetFile, slices.Concat(target, wrong[:n]))
	case "metric":
		matches := func(path string) (percent float64) {
			lines := read(path)
			for i, line := range lines {
				for _, reference := range append([]string{in["test"].Target}, in["test"].References...) {
					if read(reference)[i] == line {
						percent += 100 / float64(len(lines))
						break
					}
				}
			}
			return percent
		}
		score := protocol.Score{Name: strings.ToUpper(task.Component), Score: matches(in["output"].Path), Signature: "fake"}
		if baseline := in["baseline"].Path; baseline != "" {
			score.PValue = new(map[bool]float64{true: 1, false: 0.01}[matches(baseline) == score.Score])
		}
		if task.Component == "errors" {
			score.Score, score.LowerIsBetter = 100-score.Score, true
		}
		if task.Component == "size" {
			if score.Score = float64(len(read(in["train"].Source))); score.PValue != nil {
				score.PValue = new(1 / float64(len(read(in["baseline-train"].Target))))
			}
		}
		score.CI = &[2]float64{score.Score - 1, score.Score + 1}
		data, failure := json.Marshal(score)
		err = errors.Join(err, failure)
		write(protocol.ScoreFile, []string{string(data)})
	}
	return err
}

// lab is a folder with corpora, in which configs are run.
type lab struct {
	testing.TB
	dir            string
	plugin         *fake
	stdout, stderr bytes.Buffer
}

const corpora = `
source = "de"
target = "en"
[data.train]
prefix = "train"
[data.test]
prefix = "test"
[evaluate]
test = ["test"]
metrics = ["bleu"]
`

func newLab(t *testing.T) *lab {
	t.Parallel()
	l := &lab{TB: t, dir: t.TempDir(), plugin: &fake{identity: "1"}}
	l.writeCorpora()
	return l
}

func (l *lab) writeCorpora() {
	for _, prefix := range []string{"train", "test"} {
		l.write(prefix+".de", "eins\nzwei\ndrei\nvier\n")
		l.write(prefix+".en", "one\ntwo\nthree\nfour\n")
	}
	l.write("train.fr", "un\ndeux\ntrois\nquatre\n")
}

func (l *lab) path(name string) string { return filepath.Join(l.dir, name) }

func (l *lab) write(name, text string) {
	l.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(l.path(name)), 0o777), os.WriteFile(l.path(name), []byte(text), 0o666)); err != nil {
		l.Fatal(err)
	}
}

func (l *lab) read(name string) string {
	l.Helper()
	data, err := os.ReadFile(l.path(name))
	if err != nil {
		l.Fatal(err)
	}
	return string(data)
}

func (l *lab) exists(name string) bool {
	_, err := os.Stat(l.path(name))
	return err == nil
}

// options writes a config, and forgets the last run.
func (l *lab) options(config string, set ...string) Options {
	l.write("x.toml", config)
	l.stdout.Reset()
	l.stderr.Reset()
	f := l.plugin
	f.ran, f.starts = nil, 0
	start := func(context.Context) (protocol.Service, func(), error) {
		f.mutex.Lock()
		defer f.mutex.Unlock()
		f.starts++
		return f, func() {}, nil
	}
	return Options{Config: l.path("x.toml"), Out: l.path("out"), Set: set, Threads: 2, Stdout: &l.stdout, Stderr: &l.stderr,
		Datasets: datasets.Cache{Dir: l.path("cache"), Mirror: "offline:"},
		Builtin:  plan.Plugin{Name: "fake", Identity: f.identity, Start: start}}
}

// run runs a config, and returns the operations that the plugin carried out, sorted.
func (l *lab) run(config string, set ...string) string {
	l.Helper()
	if err := Run(l.Context(), l.options(config, set...)); err != nil {
		l.Fatal(err)
	}
	return strings.Join(slices.Sorted(slices.Values(l.plugin.ran)), " ")
}

func (l *lab) rows() (rows []report.Row) {
	l.Helper()
	if err := json.Unmarshal([]byte(l.read("out/results.json")), &rows); err != nil {
		l.Fatal(err)
	}
	return rows
}

func (l *lab) equal(got, want any) {
	l.Helper()
	if got != want {
		l.Errorf("got %#v, want %#v", got, want)
	}
}

func (l *lab) contains(text string, parts ...string) {
	l.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			l.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}
