package lm

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"golang.org/x/sync/semaphore"

	"github.com/tandem-mt/tandem/core/parallel"
)

const (
	shardTokens = 1 << 14 // a shard of this size is sorted within a core's cache
	maxPiles    = 2048    // roughly; each needs a buffer
)

// A shard holds the n-grams of order 2 and above whose last word but one lies in some range.
//
// The shard of one frequent word may be too large to sort at once. Its n-grams of order 3 and above
// are then split by the word before that one, into parts that have only the bigrams in common.
type shard struct {
	pile    // until counted
	bigrams shardOrder
	parts   [][]shardOrder // each from trigrams up
}

// A shardOrder holds the n-grams of one order, sorted by their reversed context and then by word.
type shardOrder struct {
	histories chunk[history]
	entries   chunk[entry]   // until smoothed
	outcomes  chunk[outcome] // once smoothed: those that survive pruning
	backoffs  chunk[float32] // once smoothed: of the histories that survive pruning
	spans     chunk[span]    // once smoothed: how many of backoffs end in each word
}

// A history is the context of a run of n-grams.
type history struct {
	first  Word
	suffix uint32 // the history one order down that lacks the first word
	size   uint32 // n-grams
}

// An entry is the last word of an n-gram, with its counts.
type entry struct {
	word     Word
	suffix   uint32 // the entry one order down that lacks the first word; a bigram's is its word
	count    uint32 // occurrences
	adjusted uint32 // distinct words before it; count at the top order or after Begin
}

// A pile holds a record for each of some tokens: the token and the words before it, latest first.
type pile struct {
	size    int // records
	words   int // distinct words that they were dealt by
	records []chunk[Word]
}

// workingBytes is about the memory that counting needs for each record.
func workingBytes(order int) int { return 4*order + 80 }

// A dealer hands records to piles by one of their words.
type dealer struct {
	store   *spill
	order   int
	piles   []pile
	pileOf  []uint16 // by Word
	buffers [][]Word // by pile
}

// newDealer splits the words into ranges with about target records each, within maxPiles.
// Only a single word's pile has more. Its buffers take about memory bytes at most.
func newDealer(store *spill, order int, frequency []uint32, target, memory int) *dealer {
	total := 0
	for _, count := range frequency {
		total += int(count)
	}
	target = max(target, total/maxPiles)
	d := &dealer{store: store, order: order, piles: []pile{{}}, pileOf: make([]uint16, len(frequency))}
	for w, count := range frequency {
		if size := d.piles[len(d.piles)-1].size; size > 0 && count > 0 && size+int(count) > target {
			d.piles = append(d.piles, pile{})
		}
		d.pileOf[w] = uint16(len(d.piles) - 1)
		d.piles[len(d.piles)-1].size += int(count)
		d.piles[len(d.piles)-1].words += int(min(count, 1))
	}
	for range d.piles {
		d.buffers = append(d.buffers, make([]Word, 0, order*min(max(memory/(4*order*len(d.piles)), 16), 1024)))
	}
	return d
}

// next returns a record to fill in the pile of w.
func (d *dealer) next(w Word) []Word {
	i := d.pileOf[w]
	if len(d.buffers[i]) == cap(d.buffers[i]) {
		d.flush(int(i))
	}
	start := len(d.buffers[i])
	d.buffers[i] = d.buffers[i][:start+d.order]
	return d.buffers[i][start:]
}

func (d *dealer) flush(i int) {
	d.piles[i].records, d.buffers[i] = append(d.piles[i].records, put(d.store, d.buffers[i])), d.buffers[i][:0]
}

func (d *dealer) finish() []pile {
	for i := range d.piles {
		d.flush(i)
	}
	return d.piles
}

// deal hands each token of the text to the shard of the word before it.
func (e *Estimator) deal(ctx context.Context) ([]shard, error) {
	order := e.opts.Order
	if order == 1 {
		return nil, nil
	}
	followed := slices.Clone(e.frequency)
	followed[End] = 0
	d := newDealer(e.spill, order, followed, min(shardTokens, e.opts.sortable()), e.opts.share())
	for c := range e.text {
		tokens := e.text[c].take(e.spill)
		if err := cmp.Or(ctx.Err(), e.spill.err()); err != nil {
			return nil, err
		}
		for at, w := range tokens {
			if w != Begin {
				record := d.next(tokens[at-1])
				for k := range record[:min(order, at+1)] { // what lies before Begin is never read
					record[k] = tokens[at-k]
				}
			}
		}
	}
	var shards []shard
	for _, p := range d.finish() {
		shards = append(shards, shard{pile: p})
	}
	return shards, e.spill.err()
}

// eachShard works on as many shards at a time as the threads and the memory limit allow.
func (est *Estimate) eachShard(ctx context.Context, stage string, do func(*shard) error) error {
	limit := est.opts.share() / workingBytes(est.opts.Order)
	records := semaphore.NewWeighted(int64(limit))
	return parallel.For(ctx, est.opts.Threads, len(est.shards), func(_, i int) error {
		need := int64(min(est.shards[i].size, limit))
		if err := records.Acquire(ctx, need); err != nil {
			return err
		}
		defer records.Release(need)
		est.opts.Progress.Report(stage, int64(i+1), int64(len(est.shards)))
		return cmp.Or(do(&est.shards[i]), est.spill.err())
	})
}

// order yields the n-grams of order n, part by part. Each slice holds orders 2 to n.
func (est *Estimate) order(n int) iter.Seq[[]shardOrder] {
	return func(yield func([]shardOrder) bool) {
		for _, s := range est.shards {
			parts := s.parts
			if n == 2 {
				parts = [][]shardOrder{nil}
			}
			for _, part := range parts {
				if !yield(append([]shardOrder{s.bigrams}, part[:n-2]...)) {
					return
				}
			}
		}
	}
}
