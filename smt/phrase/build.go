package phrase

import (
	"context"
	"fmt"
	"io"
	"iter"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tandem-mt/tandem/core/parallel"
	"github.com/tandem-mt/tandem/core/progress"
)

// translationScores counts the scores that Build gives a pair: p(f|e), lex(f|e), p(e|f), lex(e|f).
const translationScores = 4

// Options say what Build extracts and how it scores.
type Options struct {
	MaxLength  int  // words on each side of a pair, at most the constant MaxLength
	GoodTuring bool // discount the counts of rare pairs
	Reordering []Reordering
	Threads    int
	Progress   progress.Func
}

// Build writes the table of a corpus to w and returns the number of distinct phrase pairs.
func Build(ctx context.Context, c *Corpus, w io.Writer, o Options) (int, error) {
	if o.MaxLength < 1 || o.MaxLength > MaxLength {
		return 0, fmt.Errorf("phrase length %d is not between 1 and %d", o.MaxLength, MaxLength)
	}
	all, err := extractAll(ctx, c, o)
	if err != nil {
		return 0, err
	}
	counts, err := sortPairs(ctx, c, all, o.Threads)
	if err != nil {
		return 0, err
	}
	prototype := scorer{corpus: c, lexicon: newLexicon(c), models: o.Reordering}
	if o.GoodTuring {
		prototype.discounts = counts.discounts()
	}
	scorers := slices.Repeat([]scorer{prototype}, parallel.Threads(o.Threads))
	table := NewWriter(w, Layout{Scores: translationScores, Reordering: o.Reordering}, c.Source, c.Target)
	spare := sync.Pool{New: func() any { return new(scored) }}
	done, pairs := 0, 0
	err = parallel.Map(ctx, o.Threads, batches(all), func(worker int, batch []instance) (*scored, error) {
		out := spare.Get().(*scored)
		out.fill(&scorers[worker], batch)
		return out, nil
	}, func(out *scored) error {
		defer spare.Put(out)
		done, pairs = done+out.instances, pairs+len(out.List)
		o.Progress.Report("score phrases", int64(done), int64(len(all)))
		return out.write(table)
	})
	if err != nil {
		return 0, err
	}
	return pairs, table.Close()
}

// extractAll returns every instance in the corpus.
func extractAll(ctx context.Context, c *Corpus, o Options) ([]instance, error) {
	const chunk = 500
	extractors := slices.Repeat([]extractor{{corpus: c, maxLength: o.MaxLength}}, parallel.Threads(o.Threads))
	buffers := make([][]instance, len(extractors))
	chunks := make([][]instance, (c.Len()+chunk-1)/chunk)
	var done atomic.Int64
	err := parallel.For(ctx, o.Threads, len(chunks), func(worker, i int) error {
		found, end := buffers[worker][:0], min((i+1)*chunk, c.Len())
		for sentence := i * chunk; sentence < end; sentence++ {
			found = extractors[worker].extract(found, sentence)
		}
		buffers[worker], chunks[i] = found, slices.Clone(found)
		o.Progress.Report("extract phrases", done.Add(int64(end-i*chunk)), int64(c.Len()))
		return nil
	})
	return slices.Concat(chunks...), err
}

// After sortPairs, the key of an instance says what begins with it.
const (
	beginsNothing = iota
	beginsPair
	beginsSource
)

// sortPairs sorts instances by source phrase and then by target phrase, and counts them.
func sortPairs(ctx context.Context, c *Corpus, all []instance, threads int) (total countsOfCounts, err error) {
	err = c.groupBy(ctx, threads, all, target, func(_ int, group []instance) {
		for i := range group {
			group[i].targetCount = uint32(len(group))
		}
	})
	if err != nil {
		return total, err
	}
	counts := make([]countsOfCounts, parallel.Threads(threads))
	err = c.groupBy(ctx, threads, all, source, func(worker int, group []instance) {
		c.refine(group, target, 0, func(pair []instance) {
			if len(pair) < len(total) {
				counts[worker][len(pair)]++
			}
			for i := range pair {
				pair[i].key = beginsNothing
			}
			pair[0].key = beginsPair
		})
		group[0].key = beginsSource
	})
	for _, part := range counts {
		for n := range part {
			total[n] += part[n]
		}
	}
	return total, err
}

// split yields stretches of at least size instances, each up to one that begins the given unit.
func split(all []instance, size int, unit uint32) iter.Seq[[]instance] {
	return func(yield func([]instance) bool) {
		for len(all) > 0 {
			n := min(size, len(all))
			for n < len(all) && all[n].key < unit {
				n++
			}
			if !yield(all[:n]) {
				return
			}
			all = all[n:]
		}
	}
}

// batches divides sorted instances into units of work that do not split a source phrase.
func batches(all []instance) iter.Seq2[[]instance, error] {
	return func(yield func([]instance, error) bool) {
		for batch := range split(all, 4096, beginsSource) {
			if !yield(batch, nil) {
				return
			}
		}
	}
}

// scored holds the entries of a batch.
type scored struct {
	Entries
	sources   [][]int32
	ends      []int // by source: where its entries end in List
	instances int
}

func (out *scored) fill(s *scorer, batch []instance) {
	out.reset()
	out.sources, out.ends, out.instances = out.sources[:0], out.ends[:0], len(batch)
	for group := range split(batch, 1, beginsSource) {
		for pair := range split(group, 1, beginsPair) {
			s.score(&out.Entries, pair, len(group))
		}
		out.sources = append(out.sources, s.corpus.phrase(&group[0], source))
		out.ends = append(out.ends, len(out.List))
	}
}

func (out *scored) write(table *Writer) error {
	start := 0
	for i, end := range out.ends {
		if err := table.Add(out.sources[i], out.List[start:end]); err != nil {
			return err
		}
		start = end
	}
	return nil
}
