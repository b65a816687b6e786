package cpu

import "github.com/tandem-mt/tandem/nmt/kernel"

// Adam implements kernel.Backend.
func (b *Backend) Adam(a kernel.Adam) {
	const chunk = 1 << 15
	n, schedule := a.Weights.Cols, shaped(a.Schedule, 1, 3).data
	w, g, average := shaped(a.Weights, 1, n).data, shaped(a.Grad, 1, n).data, shaped(a.Average, 1, n).data
	first, second := shaped(a.First, 1, n).data, shaped(a.Second, 1, n).data
	b.pool.run(ceilDiv(n, chunk), func(_ *worker, task int) {
		i := task * chunk
		b.simd.Adam(w[i:min(i+chunk, n)], g[i:], first[i:], second[i:], average[i:],
			schedule[0], 1-a.Beta1, 1-a.Beta2, schedule[1], schedule[2])
	})
}
