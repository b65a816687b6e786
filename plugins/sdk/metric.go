package sdk

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"slices"

	"github.com/tandem-mt/tandem/core/protocol"
)

// Metric scores a system's output.
type Metric interface {
	// Score must return a finite score, and should sign it with every setting that affects it.
	// The interval and the p-value are optional; the name defaults to the metric's.
	Score(ctx context.Context, e Evaluation) (Score, error)
}

// TrainingMetric is a [Metric] that also reads the corpus that a system was trained on.
// It scores again when that corpus changes, and is refused for a system that has none.
type TrainingMetric interface {
	Metric
	ReadsTraining()
}

// Evaluation is a system's translation of a test set. Its texts have the same number of lines, at least one.
type Evaluation struct {
	Languages  Languages
	Source     []string   // nil if the test set is references alone
	References [][]string // one or more whole translations
	Output     []string
	Baseline   []string // the output to test against, or nil
	// Train and BaselineTrain are the corpora behind Output and Baseline. Only a [TrainingMetric] gets them.
	Train, BaselineTrain Input
	Log                  *slog.Logger
}

// NewMetric declares a metric.
func NewMetric(name, help string, defaults Metric) Component {
	c := newComponent(protocol.Metric, name, help, defaults)
	c.plan, c.run = planScore, score
	return c
}

func planScore(metric any, request protocol.PlanRequest) (protocol.Plan, error) {
	if _, reads := metric.(TrainingMetric); !reads {
		request.Inputs = slices.DeleteFunc(slices.Clone(request.Inputs), func(name string) bool { return name == Train || name == protocol.BaselineTrain })
	} else if !slices.Contains(request.Inputs, Train) {
		return protocol.Plan{}, &OptionError{Reason: request.Component + " needs the training corpus, and a system has no train; give it one, or metrics of its own"}
	}
	return planOneStep("score")(metric, request)
}

func score(ctx context.Context, metric any, job *Job) error {
	evaluation, err := readEvaluation(job)
	if err != nil {
		return err
	}
	result, err := metric.(Metric).Score(ctx, evaluation)
	if err != nil {
		return err
	}
	result.Name = cmp.Or(result.Name, job.component)
	data, err := json.Marshal(result) // refuses NaN and infinities
	if err != nil {
		return fmt.Errorf("metric %s returned a number that is not finite: %w", job.component, err)
	}
	return os.WriteFile(job.Path(protocol.ScoreFile), append(data, '\n'), 0o666)
}

func readEvaluation(job *Job) (e Evaluation, err error) {
	e = Evaluation{Languages: job.Languages, Train: job.Inputs[Train], BaselineTrain: job.Inputs[protocol.BaselineTrain], Log: job.Log}
	test, output := job.Inputs[protocol.Test], job.Inputs[protocol.Output].Path
	if e.Output, err = ReadLines(output); err != nil {
		return e, err
	}
	if len(e.Output) == 0 || test.Target == "" {
		return e, fmt.Errorf("cannot score %s: it is empty, or the test set has no reference", output)
	}
	read := func(path string) (lines []string) {
		if path == "" || err != nil {
			return nil
		}
		if lines, err = ReadLines(path); err == nil && len(lines) != len(e.Output) {
			err = fmt.Errorf("%s has %d lines and %s has %d", output, len(e.Output), path, len(lines))
		}
		return lines
	}
	for _, path := range append([]string{test.Target}, test.References...) {
		e.References = append(e.References, read(path))
	}
	e.Source, e.Baseline = read(test.Source), read(job.Inputs[protocol.Baseline].Path)
	return e, err
}
