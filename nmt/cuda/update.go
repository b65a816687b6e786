//go:build tandemcuda

package cuda

// #include "args.h"
import "C"

import "github.com/tandem-mt/tandem/nmt/kernel"

// overParameters opens a call on all [1 x parameters], and returns its grid and a partial sum for each block.
func (b *Backend) overParameters(all kernel.Matrix) (grid, C.Mat) {
	b.begin()
	g := overThreads(ceilDiv(shaped(all, 1, all.Cols).Cols, C.LANES))
	return g, b.out(b.atLeast(&b.partials[onMain], g.x))
}

// Clip implements kernel.Backend.
func (b *Backend) Clip(grad kernel.Matrix, limit float32) {
	g, partials := b.overParameters(grad)
	args := C.TotalArgs{m: b.out(grad), partials: partials, factor: C.float(limit)}
	launch(b, "sumSquares", g, args)
	launch(b, "clip", g, args)
}

// Penalise implements kernel.Backend.
func (b *Backend) Penalise(p kernel.Penalty) {
	g, partials := b.overParameters(p.Weights)
	n := p.Weights.Cols
	launch(b, "penalise", g, C.PenaltyArgs{
		weights: b.in(p.Weights), anchor: b.in(shaped(p.Anchor, 1, n)), importance: b.in(shaped(p.Importance, 1, n)),
		grad: b.out(shaped(p.Grad, 1, n)), partials: partials, scale: C.float(p.Scale),
	})
	launch(b, "total", grid{1, 1, C.THREADS}, C.TotalArgs{m: b.out(shaped(p.Loss, 1, 1)), partials: partials, factor: C.float(p.Scale)})
}

// Update implements kernel.Backend. The weights stay fp32, and it writes the mirror that products read.
func (b *Backend) Update(u kernel.Update) {
	g, _ := b.overParameters(u.Weights)
	n, mirror := u.Weights.Cols, b.mirrorOf(u.Weights)
	launch(b, "update", g, C.UpdateArgs{
		weights: b.out(u.Weights), narrow: b.out(mirror), grad: b.out(shaped(u.Grad, 1, n)), average: b.out(shaped(u.Average, 1, n)),
		first: b.out(shaped(u.First, 1, n)), second: b.out(shaped(u.Second, 1, n)), schedule: b.in(shaped(u.Schedule, 1, 3)),
		forget1: C.float(1 - u.Beta1), forget2: C.float(1 - u.Beta2),
	})
	u.Weights.Buffer.(*buffer).mirrored = mirror.Present() && n == u.Weights.Buffer.Len()
}
