package eval

import "math/bits"

// generator yields the same numbers as NumPy's default_rng, so that resampling gives the
// intervals and p-values that sacreBLEU publishes. It is PCG64 XSL-RR (O'Neill, 2014, "PCG: A
// Family of Simple Fast Space-Efficient Statistically Good Algorithms for Random Number
// Generation"), seeded by her seed_seq_fe. math/rand/v2 has the other variant of PCG.
type generator struct {
	state, increment uint128
	spare            uint32 // the upper half of the last output
	hasSpare         bool
}

type uint128 struct{ high, low uint64 }

func (a uint128) plus(b uint128) uint128 {
	low, carry := bits.Add64(a.low, b.low, 0)
	return uint128{a.high + b.high + carry, low}
}

func newGenerator(seed uint64) generator {
	words := expandSeed(seed)
	increment := uint128{words[2]<<1 | words[3]>>63, words[3]<<1 | 1}
	g := generator{state: increment.plus(uint128{words[0], words[1]}), increment: increment}
	g.uint64()
	return g
}

// expandSeed hashes a seed into a pool of 128 bits, and draws 256 from that.
func expandSeed(seed uint64) (words [4]uint64) {
	hasher := func(constant, multiplier uint32) func(uint32) uint32 {
		return func(value uint32) uint32 {
			value ^= constant
			constant *= multiplier
			value *= constant
			return value ^ value>>16
		}
	}
	hash := hasher(0x43b0d7e5, 0x931e8875)
	pool := [4]uint32{hash(uint32(seed)), hash(uint32(seed >> 32)), hash(0), hash(0)}
	for from := range pool {
		for to := range pool {
			if from != to {
				mixed := 0xca01f9dd*pool[to] - 0x4973f715*hash(pool[from])
				pool[to] = mixed ^ mixed>>16
			}
		}
	}
	hash = hasher(0x8b51f9dd, 0x58f38ded)
	for i := range 8 {
		words[i/2] |= uint64(hash(pool[i%4])) << (i % 2 * 32)
	}
	return words
}

func (g *generator) uint64() uint64 {
	const multiplierHigh, multiplierLow = 0x2360ed051fc65da4, 0x4385df649fccf645
	high, low := bits.Mul64(g.state.low, multiplierLow)
	high += g.state.high*multiplierLow + g.state.low*multiplierHigh
	g.state = uint128{high, low}.plus(g.increment)
	return bits.RotateLeft64(g.state.high^g.state.low, -int(g.state.high>>58))
}

// resample draws len(counts) indices with replacement and counts how often each comes up. The
// chance of one coming up more than 255 times is below 1e-500. Indices are unbiased by the method
// of Lemire (2019, "Fast Random Integer Generation in an Interval").
func (g *generator) resample(counts []uint8) {
	n := uint32(len(counts))
	reject, left := -n%n, n
	draw := func(random uint32) {
		if product := uint64(random) * uint64(n); uint32(product) >= reject {
			counts[product>>32]++
			left--
		}
	}
	if g.hasSpare {
		draw(g.spare)
		g.hasSpare = false
	}
	for left > 0 {
		random := g.uint64()
		draw(uint32(random))
		if left == 0 {
			g.spare, g.hasSpare = uint32(random>>32), true
			break
		}
		draw(uint32(random >> 32))
	}
}
