package network

// Negative log-likelihood, label smoothing (Szegedy et al., 2016), word-level distillation (Kim and Rush,
// 2016), regularised continued training and SMRT (Khayrallah, 2021, equations 4.3 and 3.2) are all the
// cross-entropy against a mixture of the gold piece, the uniform distribution and teachers' distributions.

import (
	"slices"

	"github.com/tandem-mt/tandem/nmt/internal/graph"
	"github.com/tandem-mt/tandem/nmt/kernel"
)

// Objective is what stays the same in the loss from batch to batch.
type Objective struct {
	Dropout   Dropout
	Smoothing float32    // the share of the uniform distribution in whatever stands for the gold piece
	Teachers  [][]*Bound // ensembles of constant networks with the student's target vocabulary
	Hooks     []Hook
}

// Lesson is a batch with its mixture of target distributions.
type Lesson struct {
	Batch
	NLL      []float32 // the share of the label-smoothed gold piece, for each pair
	Teachers []Teaching
	Update   int // how many came before
}

// Teaching is a teacher's part in a lesson. It covers the first len(Sources) pairs, and all if a hook needs it.
type Teaching struct {
	Sources [][]int32 // what the teacher reads in place of the pairs' sources
	Share   float32
}

// Outcome is what a lesson came to.
type Outcome struct {
	Loss float64 // summed with the pairs' weights
	NLL  float64 // of the targets, unweighted and unsmoothed
}

// Loss takes the gradient of an objective.
type Loss struct {
	Objective
	backend    kernel.Backend
	vocabulary int
	student    *forced
	teachers   []*teacher
	hooks      []*hook

	// The present lesson. The columns of shares and losses are kernel.CrossEntropy's; its terms are
	// the teachers, then the hooks.
	lesson                    Lesson
	gold                      *packed
	weights, shares           []float32 // of each row
	shareCols                 int
	tokens, shareRows, losses kernel.Matrix
	outcome                   Outcome
	err                       error // of a hook
}

type teacher struct {
	*forced
	rows   int           // that it covers in this lesson
	logits kernel.Matrix // of the present chunk
}

// NewLoss builds the loss of a trainable network.
func NewLoss(backend kernel.Backend, student *Bound, objective Objective) (l *Loss, err error) {
	l = &Loss{Objective: objective, backend: backend, vocabulary: student.output.rows}
	l.shareCols = kernel.FirstTermShare + len(l.Teachers) + len(l.Hooks)
	for _, members := range l.Teachers {
		f, err := newForced(backend, members, Dropout{}, func(*graph.Graph, graph.Ensemble) *graph.Tensor { return nil })
		if err != nil {
			return nil, err
		}
		l.teachers = append(l.teachers, &teacher{forced: f})
	}
	for i, h := range l.Hooks {
		l.hooks = append(l.hooks, &hook{Hook: h, column: kernel.FirstTermShare + len(l.Teachers) + i})
	}
	l.student, err = newForced(backend, []*Bound{student}, l.Dropout, func(g *graph.Graph, outputs graph.Ensemble) *graph.Tensor {
		return g.Loss(outputs[0], (*chunks)(l))
	})
	return l, err
}

// Run adds the gradient of a lesson's loss to the student's. The seed decides dropout.
// outcome waits for the back end, and may be called after further lessons.
func (l *Loss) Run(lesson Lesson, seed int32) (outcome func() Outcome, err error) {
	l.lesson, l.gold, l.outcome, l.err = lesson, packEnded(lesson.Targets), Outcome{}, nil
	for k, t := range l.teachers {
		sources := lesson.Teachers[k].Sources
		if t.rows = int(l.gold.starts[len(sources)]); t.rows > 0 {
			if err := t.run(sources, lesson.Targets[:len(sources)]); err != nil {
				return nil, err
			}
		}
	}
	l.mix(lesson)
	l.student.Seed.SetInts([]int32{seed}, 1)
	if err := l.student.run(lesson.Sources, lesson.Targets); err != nil {
		return nil, err
	}
	return l.total(), l.err
}

// mix works out each row's shares, and uploads the lesson.
func (l *Loss) mix(lesson Lesson) {
	rows, standIns := len(l.gold.tokens), float32(0)
	for _, h := range l.hooks {
		if !h.Penalty {
			standIns += h.Weight
		}
	}
	l.weights, l.shares = l.weights[:0], make([]float32, 0, rows*l.shareCols) // an earlier outcome may need the last
	pair := make([]float32, l.shareCols)
	for i, weight := range lesson.Weights {
		nll, smoothed := weight*lesson.NLL[i], weight*standIns
		pair[kernel.SoftmaxShare] = nll + smoothed*l.Smoothing
		pair[kernel.GoldShare] = nll * (1 - l.Smoothing)
		pair[kernel.UniformShare] = (nll + smoothed) * (l.Smoothing / float32(l.vocabulary))
		for k, teaching := range lesson.Teachers {
			share := weight * teaching.Share
			if i >= len(teaching.Sources) {
				share = 0
			}
			pair[kernel.FirstTermShare+k] = share
			pair[kernel.SoftmaxShare] += share
		}
		for range len(lesson.Targets[i]) + 1 {
			l.weights, l.shares = append(l.weights, weight), append(l.shares, pair...)
		}
	}
	l.tokens.Resize(l.backend, kernel.Int32, rows, 1)
	l.shareRows.Resize(l.backend, kernel.Float32, rows, l.shareCols)
	l.losses.Resize(l.backend, kernel.Float32, rows, kernel.FirstTermLoss+len(l.teachers)+len(l.hooks))
	l.backend.WriteInts(l.tokens, l.gold.tokens)
	l.backend.WriteFloats(l.shareRows, l.shares)
}

// total adds the cross-entropies to what the hooks have added to the outcome.
func (l *Loss) total() func() Outcome {
	rows, cols, allShares, hooked := l.losses.Rows, l.losses.Cols, l.shares, l.outcome
	all := make([]float32, rows*cols)
	wait := l.backend.Fetch(all, l.losses)
	return func() Outcome {
		wait()
		outcome := hooked
		for row := range rows {
			losses, shares := all[row*cols:], allShares[row*l.shareCols:]
			loss := shares[kernel.GoldShare]*losses[kernel.GoldLoss] + shares[kernel.UniformShare]*float32(l.vocabulary)*losses[kernel.UniformLoss]
			for k := range l.teachers {
				loss += shares[kernel.FirstTermShare+k] * losses[kernel.FirstTermLoss+k]
			}
			outcome.Loss += float64(loss)
			outcome.NLL += float64(losses[kernel.GoldLoss])
		}
		return outcome
	}
}

// hookLogits bounds a chunk that hooks see, whose logits may be copied to their processes.
const hookLogits = 1 << 23

// chunks is a Loss as a graph.Objective.
type chunks Loss

// ChunkEnd gives hooks whole sentences: as many as fit, and at least one. The last chunk may be an eighth larger.
func (l *chunks) ChunkEnd(from, size int) int {
	if len(l.hooks) == 0 {
		return from + size
	}
	size = min(size, graph.ChunkRows(len(l.gold.tokens), l.vocabulary, hookLogits))
	if from+size+size/8 >= len(l.gold.tokens) {
		return len(l.gold.tokens)
	}
	first, _ := slices.BinarySearch(l.gold.starts, int32(from))
	beyond, _ := slices.BinarySearch(l.gold.starts, int32(from+size+1))
	return int(l.gold.starts[max(beyond-1, first+1)])
}

func (l *chunks) Differentiate(logits kernel.Matrix, from int, biasGrad kernel.Matrix) {
	to := from + logits.Rows
	c := kernel.CrossEntropy{
		Logits: logits, Gold: l.tokens.RowSlice(from, to), Shares: l.shareRows.RowSlice(from, to),
		Losses: l.losses.RowSlice(from, to), BiasGrad: biasGrad, Terms: make([]kernel.Term, len(l.teachers)+len(l.hooks)),
	}
	for k, t := range l.teachers {
		if t.rows > from {
			t.ChunkLogits(&t.logits, t.outputs, from, min(to, t.rows))
			c.Terms[k] = kernel.Term{Values: t.logits, Teacher: true}
		}
	}
	if len(l.hooks) > 0 && l.err == nil {
		l.err = (*Loss)(l).callHooks(&c, from)
	}
	l.backend.CrossEntropy(c)
}
