package eval

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/tandem-mt/tandem/core/parallel"
)

const (
	// BatchSize is a number of segments that keeps the threads of [Stream] evenly busy.
	BatchSize = 128
	// MaxSegmentBytes is the longest segment that is scored: the size of a long book.
	MaxSegmentBytes = 4 << 20
)

// A Corpus is a test set with its translations. Each []string is a text with one element for
// each segment, as if read from a file.
type Corpus struct {
	Source     []string // may be nil unless a metric needs it
	References [][]string
	Systems    [][]string
}

// check reports what keeps the metrics from scoring c.
func (c Corpus) check(metrics ...Metric) error {
	if len(c.References) == 0 || len(c.References[0]) == 0 {
		return errors.New("no reference lines to score against")
	}
	want := len(c.References[0])
	for i, lines := range c.References {
		if len(lines) != want {
			return fmt.Errorf("reference %d has %d lines but reference 1 has %d", i+1, len(lines), want)
		}
	}
	for i, lines := range c.Systems {
		if len(lines) != want {
			return fmt.Errorf("system %d has %d lines but the reference has %d", i+1, len(lines), want)
		}
	}
	if c.Source != nil && len(c.Source) != want {
		return fmt.Errorf("the source has %d lines but the reference has %d", len(c.Source), want)
	}
	for _, lines := range slices.Concat(c.References, c.Systems, [][]string{c.Source}) {
		if i := slices.IndexFunc(lines, func(line string) bool { return len(line) > MaxSegmentBytes }); i >= 0 {
			return fmt.Errorf("line %d is longer than the limit of %d MiB", i+1, MaxSegmentBytes>>20)
		}
	}
	for _, metric := range metrics {
		if info := metric.Info(); info.NeedsSource && c.Source == nil {
			return fmt.Errorf("%s needs the source text", info.Name)
		}
	}
	return nil
}

// Batches cuts c into pieces of BatchSize segments, for [Stream].
func (c Corpus) Batches(yield func(Corpus, error) bool) {
	for from, n := 0, len(c.References[0]); from < n; from += BatchSize {
		to := min(from+BatchSize, n)
		var batch Corpus
		if c.Source != nil {
			batch.Source = c.Source[from:to]
		}
		for _, lines := range c.References {
			batch.References = append(batch.References, lines[from:to])
		}
		for _, lines := range c.Systems {
			batch.Systems = append(batch.Systems, lines[from:to])
		}
		if !yield(batch, nil) {
			return
		}
	}
}

// count returns a table for each system. The references of a segment are prepared once for all.
func (c Corpus) count(metric Metric, counter Counter) []*Table {
	segments := len(c.References[0])
	tables := make([]*Table, len(c.Systems))
	for system := range tables {
		tables[system] = NewTable(metric, len(c.References), segments)
	}
	segment := Segment{References: make([]string, len(c.References))}
	for i := range segments {
		if c.Source != nil {
			segment.Source = c.Source[i]
		}
		for r, lines := range c.References {
			segment.References[r] = lines[i]
		}
		counter.Prepare(segment)
		for system, lines := range c.Systems {
			counter.Count(tables[system].Row(i), lines[i])
		}
	}
	return tables
}

// Stream measures consecutive pieces of a corpus in parallel. It passes the statistics of each
// piece to emit, in order, as tables[metric][system]. Zero threads means all cores.
func Stream(ctx context.Context, threads int, metrics []Metric, pieces iter.Seq2[Corpus, error],
	emit func(tables [][]*Table) error,
) error {
	counters := make([][]Counter, parallel.Threads(threads))
	return parallel.Map(ctx, threads, pieces, func(worker int, piece Corpus) ([][]*Table, error) {
		if err := piece.check(metrics...); err != nil {
			return nil, err
		}
		tables := make([][]*Table, len(metrics))
		for m, metric := range metrics {
			if m == len(counters[worker]) {
				counters[worker] = append(counters[worker], metric.NewCounter())
			}
			tables[m] = piece.count(metric, counters[worker][m])
		}
		return tables, nil
	}, emit)
}

// Measure returns the statistics of each system of a corpus. Zero threads means all cores.
func Measure(ctx context.Context, threads int, metric Metric, corpus Corpus) ([]*Table, error) {
	if err := corpus.check(metric); err != nil {
		return nil, err
	}
	tables := make([]*Table, len(corpus.Systems))
	for system := range tables {
		tables[system] = NewTable(metric, len(corpus.References), 0)
	}
	err := Stream(ctx, threads, []Metric{metric}, corpus.Batches, func(piece [][]*Table) error {
		for system, table := range piece[0] {
			tables[system].Append(table)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return tables, nil
}

// Score scores one system on the calling goroutine. Each reference is a whole text, with as many
// lines as there are hypotheses.
func Score(metric Metric, hypotheses []string, references ...[]string) (Result, error) {
	corpus := Corpus{References: references, Systems: [][]string{hypotheses}}
	if err := corpus.check(metric); err != nil {
		return Result{}, err
	}
	return corpus.count(metric, metric.NewCounter())[0].Result(), nil
}
