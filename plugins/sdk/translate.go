package sdk

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/tandem-mt/tandem/core/protocol"
)

// Model is a trained model to load.
type Model struct {
	Dir       string
	Languages Languages
	NBest     int // the most hypotheses wanted for a line, at least 1
	Threads   int // goroutines to work on, at least 1
	Log       *slog.Logger
}

// Translator is a loaded model. Its calls never overlap. If it is an io.Closer, it is closed after use.
type Translator interface {
	// Translate returns at least one hypothesis for each line of raw text, best first. It never sees a
	// blank line. A line's translation must not depend on the other lines.
	Translate(ctx context.Context, lines []string) ([][]Hypothesis, error)
}

// checkedTranslator holds an engine to one line out for each line in.
type checkedTranslator struct {
	engine     string
	translator Translator
	nbest      int
}

func openTranslator(ctx context.Context, name string, engine Engine, model Model) (protocol.Translator, error) {
	model.NBest = max(1, model.NBest)
	model.Threads = cmp.Or(model.Threads, runtime.GOMAXPROCS(0))
	model.Log = orDiscard(model.Log)
	translator, err := engine.Open(ctx, model)
	if err != nil {
		return nil, err
	}
	return checkedTranslator{name, translator, model.NBest}, nil
}

func isBlank(line string) bool { return strings.TrimSpace(line) == "" }

func (t checkedTranslator) Translate(ctx context.Context, lines []string) ([][]Hypothesis, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	var lists [][]Hypothesis
	if sentences := slices.DeleteFunc(slices.Clone(lines), isBlank); len(sentences) > 0 {
		var err error
		if lists, err = t.translator.Translate(ctx, sentences); err != nil {
			return nil, err
		}
		if len(lists) != len(sentences) {
			return nil, fmt.Errorf("engine %s returned %d translations of %d lines", t.engine, len(lists), len(sentences))
		}
	}
	results := make([][]Hypothesis, len(lines))
	for i, line := range lines {
		if isBlank(line) {
			results[i] = []Hypothesis{{}}
			continue
		}
		results[i], lists = lists[0][:min(len(lists[0]), t.nbest)], lists[1:]
		if err := tidy(results[i]); err != nil {
			return nil, fmt.Errorf("engine %s returned %w for %.80q", t.engine, err, line)
		}
	}
	return results, nil
}

// tidy makes each text one line of valid UTF-8, which a model of bytes cannot promise, and refuses worse.
func tidy(list []Hypothesis) error {
	if len(list) == 0 {
		return errors.New("no translation")
	}
	for i, h := range list {
		if math.IsNaN(h.Score) {
			return errors.New("a score of NaN")
		}
		list[i].Text = strings.ToValidUTF8(strings.ReplaceAll(h.Text, "\n", " "), "\uFFFD")
	}
	return nil
}

func (t checkedTranslator) BatchLines() int { return protocol.BatchLines(t.translator) }

func (t checkedTranslator) Close() error {
	if closer, ok := t.translator.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

// decode is the step that translates the source side of a corpus.
func decode(ctx context.Context, engine Engine, job *Job) (err error) {
	source := job.Inputs[protocol.Test].Source
	total, err := countLines(source)
	if err != nil {
		return err
	}
	job.Progress(decodeStep, 0, total)
	translator, err := openTranslator(ctx, job.component, engine,
		Model{Dir: job.Inputs[protocol.Model].Path, Languages: job.Languages, Threads: job.MaxThreads(), Log: job.Log})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, translator.Close()) }()
	file, err := os.Create(job.Path(protocol.OutputFile))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()

	output := bufio.NewWriter(file)
	var done int64
	for batch, err := range batches(source, protocol.BatchLines(translator)) {
		if err != nil {
			return err
		}
		lists, err := translator.Translate(ctx, batch)
		if err != nil {
			return err
		}
		for _, list := range lists {
			fmt.Fprintln(output, list[0].Text)
		}
		if err := output.Flush(); err != nil {
			return err
		}
		done += int64(len(batch))
		job.Progress(decodeStep, done, total)
	}
	return nil
}
