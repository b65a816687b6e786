package align

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/tandem-mt/tandem/core/parallel"
	"github.com/tandem-mt/tandem/core/text"
)

// ErrNoPairs is returned for a corpus that nothing can be learned from.
var ErrNoPairs = errors.New("no pair to train the aligner on")

// The HMM starts from some rounds of the diagonal model, at a tension that leaves word order loose.
const (
	warmUp        = 3
	warmUpTension = 2
)

// Train learns a model from pairs, which it reads once. Unless emit is nil, it then aligns them and
// calls emit for each in order, also for one with an empty side, which has no links.
func Train(ctx context.Context, pairs Batches, options Options, run Run, emit func(Alignment) error) (*Model, error) {
	return train(ctx, pairs, options, run, emit, chunkTokens)
}

func train(ctx context.Context, pairs Batches, options Options, run Run, emit func(Alignment) error, chunkTokens int) (_ *Model, err error) {
	m, err := newModel(options)
	if err != nil {
		return nil, err
	}
	t := &trainer{Model: m, run: run, text: bitext{chunkTokens: chunkTokens}, rounds: options.Iterations}
	defer func() { err = errors.Join(err, t.text.close()) }()
	if err := t.text.read(ctx, pairs, m, run); err != nil {
		return nil, err
	}
	if c := t.text.census; c.pairs == c.empty.pairs+c.long.pairs {
		return nil, fmt.Errorf("%w: of %d pairs, %d have an empty side and %d have a side of more than %d tokens",
			ErrNoPairs, c.pairs, c.empty.pairs, c.long.pairs, options.MaxLength)
	}
	t.text.warn(run.logger(), options.MaxLength)
	if err := t.learn(ctx); err != nil {
		return nil, err
	}
	if emit != nil {
		t.workers, t.counts.low = nil, nil
		runtime.GC() // or garbage could pile up to twice the size of the first rounds' table
		if err := t.alignText(ctx, emit); err != nil {
			return nil, err
		}
	}
	return m, nil
}

func newModel(options Options) (m *Model, err error) {
	if err := options.Validate(); err != nil {
		return nil, err
	}
	m = &Model{options: options, vocab: [2]*text.Vocab{text.NewVocab(), text.NewVocab()}}
	m.table.none = new(rowBuilder).build(nil, nil)
	m.reduce, err = options.reducers()
	return m, err
}

// trainer is the state of expectation maximisation.
type trainer struct {
	*Model
	run     Run
	text    bitext
	workers []*worker
	counts  counts

	frequency [2][]int64     // by side and word, in the usable pairs
	shapes    map[[2]int]int // the number of usable pairs with these lengths

	rounds int
	done   atomic.Int64 // pairs, over all rounds
}

func (t *trainer) advance(pairs int) {
	t.run.Progress.Report("train aligner", t.done.Add(int64(pairs)), int64(t.rounds)*t.text.pairs)
}

func (t *trainer) learn(ctx context.Context) error {
	t.workers = make([]*worker, parallel.Threads(t.run.Threads))
	for k := range t.workers {
		t.workers[k] = &worker{counts: &t.counts}
	}
	t.table.rows, t.shapes = make([]row, t.vocab[source].Len()), map[[2]int]int{}
	for side, vocab := range t.vocab {
		t.frequency[side], t.table.null[1-side] = make([]int64, vocab.Len()), make([]float32, vocab.Len())
		t.tension[side] = initialTension
	}
	t.counts.directions = 2
	if t.options.Model == HMM {
		t.rounds, t.tension, t.counts.directions = t.rounds+warmUp, [2]float64{warmUpTension, warmUpTension}, 1
	}
	if err := t.countFirst(ctx); err != nil {
		return err
	}
	runtime.GC() // the counters can take the place of the first round's index
	for side, frequency := range t.frequency {
		for word, f := range frequency {
			t.table.null[1-side][word] = float32(f) * diagonalNull
		}
	}
	if t.options.Model == Fast {
		return t.learnFast(ctx)
	}
	return t.learnHMM(ctx)
}

func (t *trainer) learnFast(ctx context.Context) error {
	e := variational(t.partners())
	for round := range t.rounds - 1 {
		if err := t.round(ctx, e, (*worker).countApart); err != nil {
			return err
		}
		if round == 0 {
			t.fitTensions()
		}
	}
	return t.estimate(ctx, e)
}

// fitTensions is called once, when words have first had a say. Posteriors are close to the diagonal
// partly because the prior is, so each further fit would raise the tension, and the error rate with it.
func (t *trainer) fitTensions() {
	shapes := make([]shape, 0, len(t.shapes))
	for lengths, pairs := range t.shapes {
		shapes = append(shapes, shape{lengths, pairs})
	}
	slices.SortFunc(shapes, func(a, b shape) int { return slices.Compare(a.lengths[:], b.lengths[:]) })
	for d := range 2 {
		var distance, links int64
		for _, w := range t.workers {
			distance, links = distance+w.distance[d], links+w.links[d]
		}
		if links > 0 {
			t.tension[d] = fitTension(t.tension[d], float64(distance)/float64(links), d, shapes)
		}
	}
}

// partners returns, by direction, the number of words that each given word occurs with, and last that
// of the empty word.
func (t *trainer) partners() (partners [2][]int32) {
	for d, vocab := range t.vocab {
		partners[d] = append(make([]int32, vocab.Len()), int32(t.vocab[1-d].Len()))
	}
	for word, r := range t.table.rows {
		partners[forward][word] = int32(len(r.cells))
		for _, c := range r.cells {
			partners[reverse][c.target]++
		}
	}
	return partners
}

func (t *trainer) learnHMM(ctx context.Context) error {
	e := smoothed(t.vocab)
	for range warmUp - 1 {
		if err := t.round(ctx, e, (*worker).countAgreed); err != nil {
			return err
		}
	}
	for d := range 2 {
		t.jumps[d] = newJumps(t.frequency[d])
		for _, w := range t.workers {
			w.jumps[d] = make([]jumpCounts, len(t.jumps[d].probs))
		}
	}
	for range t.options.Iterations {
		if err := t.round(ctx, e, (*worker).countAgreed); err != nil {
			return err
		}
		for d := range 2 {
			sum := make([]jumpCounts, len(t.jumps[d].probs))
			for _, w := range t.workers {
				for class, counts := range w.jumps[d] {
					for k, count := range counts {
						sum[class][k] += count
					}
				}
				clear(w.jumps[d])
			}
			t.jumps[d].estimate(sum)
		}
	}
	return t.estimate(ctx, e)
}

// round estimates the table from the counts that it holds, and leaves new counts in it.
func (t *trainer) round(ctx context.Context, e estimator, count func(*worker)) error {
	if err := t.estimate(ctx, e); err != nil {
		return err
	}
	t.counts.reset(&t.table)
	err := t.text.each(func(c *chunk) error {
		return parallel.For(ctx, len(t.workers), (c.len()+blockSize-1)/blockSize, func(worker, block int) error {
			w, first, end := t.workers[worker], block*blockSize, min((block+1)*blockSize, c.len())
			for k := first; k < end; k++ {
				p := c.pair(k)
				if !p.usable(t.options.MaxLength) {
					continue
				}
				w.infer(t.Model, p, w.jumps)
				if math.IsNaN(w.logProb[forward].factor + w.logProb[reverse].factor) {
					return errors.New("the probability of a pair is not a number")
				}
				count(w)
			}
			t.advance(end - first)
			return nil
		})
	})
	t.counts.moveTo(&t.table, t.workers)
	return err
}

// alignText aligns the training corpus.
func (t *trainer) alignText(ctx context.Context, emit func(Alignment) error) error {
	aligners := t.newAligners(t.run.Threads)
	var done int64
	return t.text.each(func(c *chunk) error {
		blocks := func(yield func(int, error) bool) {
			for first := 0; first < c.len(); first += blockSize {
				if !yield(first, nil) {
					return
				}
			}
		}
		return parallel.Map(ctx, len(aligners), blocks, func(worker, first int) ([]Alignment, error) {
			block := make([]Alignment, min(blockSize, c.len()-first))
			for k := range block {
				block[k] = aligners[worker].align(c.pair(first + k))
			}
			return block, nil
		}, func(block []Alignment) error {
			for _, alignment := range block {
				if err := emit(alignment); err != nil {
					return err
				}
			}
			done += int64(len(block))
			t.run.Progress.Report("align", done, t.text.pairs)
			return nil
		})
	})
}
