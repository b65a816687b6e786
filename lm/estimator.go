package lm

// Interpolated modified Kneser-Ney estimation: Chen and Goodman 1998, "An empirical study of
// smoothing techniques for language modeling", in the form of Heafield et al. 2013, "Scalable
// modified Kneser-Ney language model estimation".
//
// An n-gram shares its last word but one with its suffix, with the n-grams that extend it to the
// left, and with those that have the same context. Splitting the text's n-grams by that word gives
// shards that are sorted and estimated apart, with only unigrams and discounts in common:
//
//	estimator.go      number the words
//	shard.go          deal the n-grams into shards
//	count.go          sort a shard; adjusted counts
//	discount.go       discounts from the counts of counts
//	smooth.go         probabilities and back-off weights
//	backoff_queue.go  join each n-gram to its back-off weight
//	estimate.go       spell out the n-grams

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"sync"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/progress"
	"github.com/tandem-mt/tandem/core/text"
)

// Options are the settings of an Estimator. Only Order and Prune affect the model.
type Options struct {
	Order  int   `toml:"order" help:"length of the longest n-grams" min:"1" max:"255"`
	Prune  []int `toml:"prune" help:"for each order, drop n-grams seen at most this often; the last value serves the higher orders"`
	Memory int   `toml:"memory" help:"MiB of memory to keep to, by sorting on disk" min:"1"`

	TempDir  string        `toml:"-"` // where to sort; empty for the system's temporary folder
	Threads  int           `toml:"-"`
	Log      *slog.Logger  `toml:"-"`
	Progress progress.Func `toml:"-"`
}

// DefaultOptions returns the settings of an unpruned 5-gram model.
func DefaultOptions() Options { return Options{Order: 5, Memory: 1024} }

// Validate reports the first setting that is out of range.
func (o Options) Validate() error {
	switch {
	case o.Order < 1 || o.Order > MaxOrder:
		return fmt.Errorf("the order is %d, and must be from 1 to %d", o.Order, MaxOrder)
	case len(o.Prune) > o.Order:
		return fmt.Errorf("there are %d pruning thresholds for %d orders", len(o.Prune), o.Order)
	case len(o.Prune) > 0 && o.Prune[0] < 0 || !slices.IsSorted(o.Prune):
		return fmt.Errorf("pruning thresholds must not be negative or fall with the order: %v", o.Prune)
	case o.Memory < 1 || o.Memory > math.MaxInt>>20:
		return fmt.Errorf("the memory limit is %d MiB, and must be at least 1", o.Memory)
	}
	return nil
}

// keeps reports whether an n-gram that the text has count times survives pruning.
func (o *Options) keeps(n int, count uint32) bool {
	return len(o.Prune) == 0 || int64(count) > int64(o.Prune[min(n, len(o.Prune))-1])
}

// share is the bytes for each of two uses: arrays that wait, and arrays that are worked on.
// The other half of the limit is the garbage collector's.
func (o *Options) share() int { return o.Memory << 20 / 4 }

// sortable is the number of records to sort at once, which leaves room for several threads.
func (o *Options) sortable() int { return o.share() / 4 / workingBytes(o.Order) }

const (
	maxTokens   = math.MaxUint32 // sentence markers included
	chunkTokens = 1 << 16
)

// An Estimator collects sentences and then estimates their model. It is not safe for concurrent use.
type Estimator struct {
	opts      Options
	spill     *spill
	vocab     *text.Vocab
	frequency []uint32 // by Word
	text      []chunk[Word]
	pending   []Word // the end of the text
	tokens    int64
}

// NewEstimator returns an estimator, which must be closed after the last use of its Estimate.
func NewEstimator(opts Options) (*Estimator, error) {
	if err := opts.Validate(); err != nil {
		return nil, err
	}
	if opts.Log == nil {
		opts.Log = slog.New(slog.DiscardHandler)
	}
	return &Estimator{opts: opts, spill: &spill{dir: opts.TempDir, free: opts.share()},
		vocab: text.NewVocab(), frequency: make([]uint32, markers)}, nil
}

// Add adds a sentence, which may be empty. Any string is a token, "<s>" included.
func (e *Estimator) Add(tokens []string) error {
	e.push(Begin)
	for _, token := range tokens {
		e.push(markers + Word(e.vocab.Add(token)))
	}
	return e.finishSentence()
}

// AddFile adds the lines of a file of tokenised text, which may be compressed; "-" is standard input.
func (e *Estimator) AddFile(ctx context.Context, path string) error {
	lines, err := corpus.Open(path)
	if err != nil {
		return err
	}
	defer lines.Close()
	for lines.Scan() {
		e.push(Begin)
		for token := range text.FieldsBytes(lines.Bytes()) {
			e.push(markers + Word(e.vocab.AddBytes(token)))
		}
		if err := cmp.Or(e.finishSentence(), ctx.Err()); err != nil {
			return err
		}
	}
	for _, name := range markerNames() {
		if _, seen := e.vocab.ID(name); seen {
			e.opts.Log.Warn("the text has a token spelled like a marker; it counts as an ordinary word", "token", name)
		}
	}
	return lines.Err()
}

func (e *Estimator) push(w Word) {
	if int(w) == len(e.frequency) {
		e.frequency = append(e.frequency, 0)
	}
	e.frequency[w]++
	e.pending = append(e.pending, w)
}

func (e *Estimator) finishSentence() error {
	if e.push(End); len(e.pending) < chunkTokens {
		return nil
	}
	return e.flush()
}

func (e *Estimator) flush() error {
	if e.tokens += int64(len(e.pending)); e.tokens > maxTokens {
		return fmt.Errorf("the text is over the limit of %d tokens", int64(maxTokens))
	}
	e.text, e.pending = append(e.text, put(e.spill, e.pending)), e.pending[:0]
	e.opts.Progress.Report("reading text", e.tokens, 0)
	return e.spill.err()
}

// Close removes the temporary file.
func (e *Estimator) Close() error { return e.spill.close() }

// Estimate computes the model of the sentences. The estimator takes no more afterwards.
func (e *Estimator) Estimate(ctx context.Context) (*Estimate, error) {
	if err := e.flush(); err != nil {
		return nil, err
	}
	if e.vocab.Len() == 0 {
		return nil, errors.New("the text has no words")
	}
	est := &Estimate{opts: e.opts, spill: e.spill, counts: make([]int, e.opts.Order)}
	if err := est.keepWords(e.vocab, e.frequency); err != nil {
		return nil, err
	}
	var err error
	if est.shards, err = e.deal(ctx); err != nil {
		return nil, err
	}

	adjusted := slices.Clone(e.frequency) // of unigrams
	if e.opts.Order > 1 {
		clear(adjusted)
	}
	adjusted[Begin] = 0
	tallies := make([]tally, e.opts.Order+1)
	var mu sync.Mutex
	err = est.eachShard(ctx, "counting n-grams", func(s *shard) error {
		c := counter{store: est.spill, opts: &est.opts, tallies: make([]tally, len(tallies))}
		bigrams, err := c.count(ctx, s, len(adjusted))
		mu.Lock()
		defer mu.Unlock()
		for n, found := range c.tallies {
			tallies[n].merge(found)
		}
		for _, bigram := range bigrams {
			adjusted[bigram.word]++
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, count := range adjusted {
		tallies[1].add(count)
	}
	tallies[1].kept = est.vocab.len()
	var fellBack []int
	for n := 1; n <= e.opts.Order; n++ {
		discount, estimated := tallies[n].discount()
		if !estimated && tallies[n].kept > 0 {
			fellBack = append(fellBack, n)
		}
		est.counts[n-1], est.Discounts = tallies[n].kept, append(est.Discounts, discount)
	}
	if len(fellBack) > 0 {
		e.opts.Log.Warn("the text is too small or repetitive to estimate discounts; using the fallback 0.5, 1, 1.5", "orders", fellBack)
	}
	unigrams := est.smoothUnigrams(adjusted)
	err = est.eachShard(ctx, "smoothing", func(s *shard) error {
		est.smooth(s, unigrams)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return est, nil
}
