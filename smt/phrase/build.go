package phrase

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"sync"

	"github.com/tandem-mt/tandem/core/parallel"
	"github.com/tandem-mt/tandem/core/progress"
	"github.com/tandem-mt/tandem/core/text"
	"github.com/tandem-mt/tandem/smt/internal/disksort"
)

// translationScores counts the scores that Build gives a pair: p(f|e), lex(f|e), p(e|f), lex(e|f).
const translationScores = 4

// DefaultMemory is the bytes that sorting keeps to unless it is given a limit.
const DefaultMemory = 256 << 20

// Options say what Build extracts and how it scores.
type Options struct {
	MaxLength  int  // words on each side of a pair, at most the constant MaxLength
	GoodTuring bool // discount the counts of rare pairs
	Reordering []Reordering
	Domains    []string // the names of the values of Corpus.Domain; none leaves domains out

	// The rest do not affect the table.
	Memory   int    // bytes to sort in; 0 means DefaultMemory
	TempDir  string // where to sort; empty means the system's temporary folder
	Threads  int
	Progress progress.Func
}

// A builder makes a table in three passes. The first extracts the occurrences of pairs. The second
// meets them in the order of target phrases, and sums up each pair. The third meets the pairs in the
// order of source phrases, and scores them.
type builder struct {
	Options
	source, target     *text.Vocab
	lexicon            lexicon
	byTarget, bySource *disksort.Sorter
	occurrences, pairs int
	counts             countsOfCounts
}

// Build writes the table of a corpus to w and returns the number of distinct phrase pairs. The corpus
// comes in blocks, best of some hundred sentence pairs, which share their vocabularies.
func Build(ctx context.Context, blocks iter.Seq2[*Corpus, error], w io.Writer, o Options) (int, error) {
	switch {
	case o.MaxLength < 1 || o.MaxLength > MaxLength:
		return 0, fmt.Errorf("phrase length %d is not between 1 and %d", o.MaxLength, MaxLength)
	case len(o.Domains) > MaxDomains:
		return 0, fmt.Errorf("%d domains are more than the limit of %d", len(o.Domains), MaxDomains)
	case slices.Contains(o.Reordering, WordMSLR):
		return 0, errors.New("a word-based reordering model is estimated with three orientations only")
	}
	if o.Threads = parallel.Threads(o.Threads); o.Memory <= 0 {
		o.Memory = DefaultMemory
	}
	b := builder{Options: o, byTarget: disksort.New(o.TempDir, o.Memory, o.Threads), bySource: disksort.New(o.TempDir, o.Memory, o.Threads)}
	defer b.byTarget.Close()
	defer b.bySource.Close()
	if err := b.extract(ctx, blocks); err != nil {
		return 0, err
	} else if b.source == nil {
		return 0, errors.New("there is no corpus to extract phrases from")
	}
	if err := errors.Join(b.count(ctx), b.byTarget.Close()); err != nil {
		return 0, err
	}
	b.lexicon = lexicon{}
	return b.pairs, b.score(ctx, w)
}

func (b *builder) extract(ctx context.Context, blocks iter.Seq2[*Corpus, error]) error {
	type extracted struct {
		block       *Corpus
		occurrences int
	}
	var done int64
	return parallel.Map(ctx, b.Threads, blocks, func(worker int, c *Corpus) (extracted, error) {
		if c.Domain < 0 || c.Domain >= max(len(b.Domains), 1) {
			return extracted{}, fmt.Errorf("a block is of domain %d, but %d domains are named", c.Domain, len(b.Domains))
		}
		x, out := extractor{corpus: c, maxLength: b.MaxLength}, extracted{block: c}
		var found []instance
		var record []byte
		for sentence := range c.Len() {
			found = x.extract(found[:0], sentence)
			out.occurrences += len(found)
			for i := range found {
				record = c.appendOccurrence(record[:0], &found[i])
				if err := b.byTarget.Add(worker, record); err != nil {
					return out, err
				}
			}
		}
		return out, nil
	}, func(out extracted) error {
		b.source, b.target = out.block.Source, out.block.Target
		b.lexicon.add(out.block)
		b.occurrences, done = b.occurrences+out.occurrences, done+int64(out.block.Len())
		b.Progress.Report("extract phrases", done, 0)
		return nil
	})
}

func (b *builder) count(ctx context.Context) error {
	done := 0
	return parallel.Map(ctx, b.Threads, b.byTarget.Sorted(ctx, disksort.Key), func(worker int, batch disksort.Batch) (*counter, error) {
		c := &counter{lexicon: &b.lexicon}
		return c, c.sum(batch, func(pair []byte) error { return b.bySource.Add(worker, pair) })
	}, func(c *counter) error {
		for n := range c.counts {
			b.counts[n] += c.counts[n]
		}
		b.pairs, done = b.pairs+c.pairs, done+c.occurrences
		b.Progress.Report("count phrases", int64(done), int64(b.occurrences))
		return nil
	})
}

func (b *builder) score(ctx context.Context, w io.Writer) error {
	var discounts []float64
	if b.GoodTuring {
		discounts = b.counts.discounts()
	}
	table := NewWriter(w, Layout{Scores: translationScores, Reordering: b.Reordering, Domains: b.Domains}, b.source, b.target)
	spare := sync.Pool{New: func() any { return &scorer{discounts: discounts, models: b.Reordering} }}
	done := 0
	err := parallel.Map(ctx, b.Threads, b.bySource.Sorted(ctx, disksort.Key), func(_ int, batch disksort.Batch) (*scorer, error) {
		s := spare.Get().(*scorer)
		s.score(batch)
		return s, nil
	}, func(s *scorer) error {
		defer spare.Put(s)
		done += len(s.List)
		b.Progress.Report("score phrases", int64(done), int64(b.pairs))
		return s.write(table)
	})
	if err != nil {
		return err
	}
	return table.Close()
}
