//go:build tandemcuda

package cuda

// #include "args.h"
import "C"

import (
	"fmt"

	"github.com/tandem-mt/tandem/nmt/kernel"
)

// maxK is half the candidates that the kernel topK has room for.
const maxK = 1024

// logits opens a call. If the kernel may overwrite m, it also adds the bias of the product before it,
// which spares a pass over the largest matrix of a model.
func (b *Backend) logits(m kernel.Matrix, overwrites bool) C.Logits {
	if overwrites && b.pendingOn(m) && b.epilogue.Epilogue == (kernel.Epilogue{}) {
		e := b.takeEpilogue()
		return C.Logits{values: e.c, bias: e.bias}
	}
	if b.begin(); overwrites {
		return C.Logits{values: b.out(m)}
	}
	return C.Logits{values: b.in(m)}
}

// Likelihood implements kernel.Backend.
func (b *Backend) Likelihood(logits, tokens, out kernel.Matrix) {
	args := C.RankArgs{logits: b.logits(logits, false), tokens: b.in(shaped(tokens, logits.Rows, tokens.Cols)), out: b.out(shaped(out, logits.Rows, out.Cols))}
	launch(b, "likelihood", b.overRows(args.out.rows, C.THREADS), args)
}

// TopK implements kernel.Backend.
func (b *Backend) TopK(logits, tokens, logProbs kernel.Matrix) {
	k := min(tokens.Cols, logits.Cols, maxK)
	args := C.RankArgs{logits: b.logits(logits, true), tokens: b.out(shaped(tokens, logits.Rows, k)), out: b.out(shaped(logProbs, logits.Rows, k))}
	launch(b, "topK", b.overRows(args.out.rows, C.THREADS), args)
}

// CrossEntropy implements kernel.Backend. The first of two calls leaves no work for the second.
func (b *Backend) CrossEntropy(c kernel.CrossEntropy) {
	if len(c.Terms) > C.MAX_TERMS {
		panic(kernel.Fault{Err: fmt.Errorf("on a GPU, loss may have %d teachers and plugins, and it has %d", C.MAX_TERMS, len(c.Terms))})
	}
	rows, terms := c.Logits.Rows, len(c.Terms)
	args := C.CrossEntropyArgs{
		logits: b.logits(c.Logits, c.Shares.Present()), gold: b.in(shaped(c.Gold, rows, 1)), count: C.int(terms),
		shares: b.in(shaped(c.Shares, rows, kernel.FirstTermShare+terms)), losses: b.out(shaped(c.Losses, rows, kernel.FirstTermLoss+terms)),
	}
	for k, t := range c.Terms {
		args.terms[k] = b.in(shaped(t.Values, t.Values.Rows, c.Logits.Cols))
		args.teachers |= flag(t.Teacher) << k
	}
	if launch(b, "crossEntropy", b.overRows(args.losses.rows, C.THREADS), args); c.Shares.Present() {
		b.addRows(c.BiasGrad, c.Logits)
	}
}
