package network

import (
	"slices"

	"github.com/tandem-mt/tandem/nmt/kernel"
)

// Hook is a loss that is computed outside the back end, on chunks of whole sentences.
type Hook struct {
	Outside
	Weight float32
	// Penalty says that the loss adds to the others. Otherwise it stands in for the gold piece's
	// cross-entropy, and is smoothed as that is.
	Penalty bool
	Teacher int // in Objective.Teachers, if its chunks ask for a teacher's values
}

// Outside computes a hook's loss.
type Outside interface {
	// Chunk returns buffers for so many rows, of the batch that follows so many updates. Those that the loss does not need are nil.
	Chunk(rows, update int) (Chunk, error)
	// Compute fills in the results of the last chunk.
	Compute() error
}

// Chunk has a row for each piece of some targets, and for their ends. Logarithms are natural.
type Chunk struct {
	Tokens, Positions []int32
	Sentences         []int32 // from Batch.Numbers
	LogProbs          []float32
	Entropies         []float32
	TeacherLogProbs   []float32
	// Logits is [rows x vocabulary]. The loss replaces it by its derivatives.
	Logits, TeacherLogits []float32

	// The results: each row's loss and, without Logits, the derivatives of their sum.
	Losses, DLogProbs, DEntropies []float32
}

type hook struct {
	Hook
	column       int // of its share
	values, grad kernel.Matrix
}

// callHooks adds the hooks' gradients to the cross-entropy of the chunk that starts at a row.
func (l *Loss) callHooks(c *kernel.CrossEntropy, from int) error {
	rows := c.Logits.Rows
	shares := slices.Clone(l.shares[from*l.shareCols:][:rows*l.shareCols])
	for _, h := range l.hooks {
		chunk, err := h.Chunk(rows, l.lesson.Update)
		if err != nil {
			return err
		}
		l.describe(h, chunk, c, from)
		if err := h.Compute(); err != nil {
			return err
		}
		scale := h.Weight
		if !h.Penalty {
			scale *= 1 - l.Smoothing
		}
		for i, weight := range l.weights[from:][:rows] {
			share, row := scale*weight, shares[i*l.shareCols:]
			l.outcome.Loss += float64(share * chunk.Losses[i])
			if chunk.Logits != nil {
				row[h.column] = share
				continue
			}
			// The gradient of the gold piece's log-probability is onehot - p.
			row[kernel.SoftmaxShare] -= share * chunk.DLogProbs[i]
			row[kernel.GoldShare] -= share * chunk.DLogProbs[i]
			if chunk.Entropies != nil {
				row[kernel.EntropyShare] += share * chunk.DEntropies[i]
			}
		}
		if chunk.Logits != nil {
			h.grad.Resize(l.backend, kernel.Float32, rows, l.vocabulary)
			l.backend.WriteFloats(h.grad, chunk.Logits)
			c.Terms[h.column-kernel.FirstTermShare].Values = h.grad
		}
	}
	l.backend.WriteFloats(c.Shares, shares)
	return nil
}

// describe fills in what a hook asks for.
func (l *Loss) describe(h *hook, chunk Chunk, c *kernel.CrossEntropy, from int) {
	copy(chunk.Tokens, l.gold.tokens[from:])
	copy(chunk.Positions, l.gold.positions[from:])
	next, _ := slices.BinarySearch(l.gold.starts, int32(from))
	for i, position := range chunk.Positions {
		if position == 0 {
			next++
		}
		chunk.Sentences[i] = l.lesson.Numbers[next-1]
	}
	read := func(logits kernel.Matrix, whole []float32, columns ...[]float32) {
		if whole != nil {
			l.backend.Fetch(whole, logits)()
		}
		if columns[0] == nil {
			return
		}
		h.values.Resize(l.backend, kernel.Float32, logits.Rows, len(columns))
		l.backend.Likelihood(logits, c.Gold, h.values)
		for j, column := range columns {
			l.backend.Fetch(column, h.values.ColSlice(j, j+1))()
		}
	}
	switch {
	case len(l.hooks) == 1 && len(l.teachers) == 0 && chunk.Entropies == nil && chunk.Logits == nil:
		// Nothing else needs the logits, so their softmax is taken only once.
		h.values.Resize(l.backend, kernel.Float32, c.Logits.Rows, 1)
		c.Sums = h.values
		first := *c
		first.Shares = kernel.Matrix{}
		l.backend.CrossEntropy(first)
		l.backend.Fetch(chunk.LogProbs, c.Losses.ColSlice(kernel.GoldLoss, kernel.GoldLoss+1))()
		for i, loss := range chunk.LogProbs {
			chunk.LogProbs[i] = -loss
		}
	case chunk.Entropies == nil:
		read(c.Logits, chunk.Logits, chunk.LogProbs)
	default:
		read(c.Logits, chunk.Logits, chunk.LogProbs, chunk.Entropies)
	}
	if chunk.TeacherLogProbs != nil || chunk.TeacherLogits != nil {
		read(l.teachers[h.Teacher].logits, chunk.TeacherLogits, chunk.TeacherLogProbs)
	}
}
