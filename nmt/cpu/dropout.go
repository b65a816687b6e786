package cpu

import (
	"github.com/tandem-mt/tandem/nmt/internal/simd"
	"github.com/tandem-mt/tandem/nmt/kernel"
)

// dropout is a kernel.Dropout with its seed read.
type dropout struct {
	simd      *simd.Set
	key       uint64
	threshold uint32 // 0 for no dropout
	scale     float32
}

func (b *Backend) dropout(d kernel.Dropout) dropout {
	if d.Rate == 0 {
		return dropout{}
	}
	key := mix(uint64(ints(d.Seed).data[0])<<32 | uint64(d.Stream))
	return dropout{b.simd, key, uint32(d.Rate * (1 << 31)), 1 / (1 - d.Rate)}
}

// mix is the output function of SplitMix64 (Steele et al., 2014).
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// apply masks row i, and returns where the result is: dst, or x if there is no dropout.
func (d *dropout) apply(dst, x []float32, i int) []float32 {
	if d.threshold == 0 {
		return x
	}
	d.simd.Dropout(dst, x, uint32(mix(d.key+uint64(i))), d.threshold, d.scale)
	return dst
}

// factor is what becomes of row i when whole rows are dropped.
func (d *dropout) factor(i int) float32 {
	switch {
	case d.threshold == 0:
		return 1
	case uint32(mix(d.key+uint64(i))>>33) < d.threshold:
		return 0
	}
	return d.scale
}
