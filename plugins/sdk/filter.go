package sdk

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/tandem-mt/tandem/core/protocol"
)

// Filter judges sentence pairs. It may also be a [Preparer].
type Filter interface {
	// Judge returns a verdict for each pair. A verdict must not depend on where the batches end.
	// Calls come in the order of the corpus, and never overlap.
	Judge(ctx context.Context, pairs []Pair) ([]Verdict, error)
}

// Preparer may be implemented by a [Filter], to read its references before the first batch.
type Preparer interface {
	Prepare(ctx context.Context, job *Job) error
}

// CorpusFilter is a filter that needs the whole corpus.
type CorpusFilter interface {
	// JudgeCorpus reads the input [Unfiltered], and writes the file scores: a TSV whose header starts with
	// "score" and "reason", and a row for each pair.
	JudgeCorpus(ctx context.Context, job *Job, scores string) error
}

// Pair is a sentence and its supposed translation, as raw text.
type Pair struct{ Source, Target string }

// Verdict is what a filter thinks of a pair.
type Verdict struct {
	// Score is finite, and higher for a better pair. Unless the config says otherwise, pairs below 0.5 go.
	Score float64
	// Reason, if not empty, rejects the pair whatever its score. Rejected pairs are counted by it.
	Reason string
}

// NewFilter declares a filter, which a config chooses with filter.kind. defaults is a [Filter] or a [CorpusFilter].
func NewFilter(name, help string, defaults any) Component {
	c := newComponent(protocol.Filter, name, help, defaults)
	c.plan = planOneStep("filter")
	switch defaults.(type) {
	case CorpusFilter:
		c.plan = func(filter any, request protocol.PlanRequest) (protocol.Plan, error) {
			plan, err := planOneStep("filter")(filter, request)
			plan.Steps[0].Operation = protocol.WholeCorpus
			return plan, err
		}
		c.run = func(ctx context.Context, filter any, job *Job) error {
			return filter.(CorpusFilter).JudgeCorpus(ctx, job, job.Path(protocol.ScoresFile))
		}
	case Filter:
		c.run = judge
	default:
		c.err = fmt.Errorf("%T has no method Judge or JudgeCorpus; if its methods take a pointer, register a pointer", defaults)
	}
	return c
}

func judge(ctx context.Context, filter any, job *Job) (err error) {
	if preparer, ok := filter.(Preparer); ok {
		if err := preparer.Prepare(ctx, job); err != nil {
			return err
		}
	}
	in := job.Inputs[Unfiltered]
	total, err := countLines(in.Source)
	if err != nil {
		return err
	}
	file, err := os.Create(job.Path(protocol.ScoresFile))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()

	out := bufio.NewWriterSize(file, blockSize)
	_, _ = out.WriteString("score\treason\n") // Flush reports errors
	var done int64
	job.Progress(protocol.FilterStage, done, total)
	for pairs, err := range Pairs(in) {
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		verdicts, err := filter.(Filter).Judge(ctx, pairs)
		if err != nil {
			return err
		} else if len(verdicts) != len(pairs) {
			return fmt.Errorf("filter %s returned %d verdicts on %d pairs", job.component, len(verdicts), len(pairs))
		}
		for _, v := range verdicts {
			done++
			if math.IsNaN(v.Score) || math.IsInf(v.Score, 0) {
				return fmt.Errorf("filter %s returned a score of %v for line %d", job.component, v.Score, done)
			}
			_, _ = out.Write(v.appendRow(out.AvailableBuffer()))
		}
		job.Progress(protocol.FilterStage, done, total)
	}
	return out.Flush()
}

func (v Verdict) appendRow(row []byte) []byte {
	row = append(strconv.AppendFloat(row, v.Score, 'g', -1, 64), '\t')
	row = append(row, strings.Map(func(r rune) rune { return max(r, ' ') }, v.Reason)...)
	return append(row, '\n')
}

// Pairs yields a corpus among a job's inputs, in batches.
func Pairs(corpus Input) iter.Seq2[[]Pair, error] {
	return func(yield func([]Pair, error) bool) {
		nextTargets, stop := iter.Pull2(batches(corpus.Target, protocol.UsualBatch))
		defer stop()
		uneven := fmt.Errorf("%s and %s differ in their numbers of lines", corpus.Source, corpus.Target)
		for sources, sourceErr := range batches(corpus.Source, protocol.UsualBatch) {
			targets, targetErr, _ := nextTargets()
			err := errors.Join(sourceErr, targetErr)
			if err == nil && len(sources) != len(targets) {
				err = uneven
			}
			if err != nil {
				yield(nil, err)
				return
			}
			pairs := make([]Pair, len(sources))
			for i := range pairs {
				pairs[i] = Pair{sources[i], targets[i]}
			}
			if !yield(pairs, nil) {
				return
			}
		}
		if _, _, more := nextTargets(); more {
			yield(nil, uneven)
		}
	}
}
