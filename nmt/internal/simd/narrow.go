package simd

// Narrow values travel in the bits of float32 words: two bf16 values or four bytes to a word, the
// first in the low bits. A Tile of them counts k in words.

import "math"

// BF16 is the routines for products of bfloat16 values with float32 sums.
type BF16 struct {
	Tile       Tile
	PairAlong  func(dst, x []float32)
	PairAcross func(dst, even, odd []float32)
}

// Int8 is the routines for products of bytes with int32 sums.
type Int8 struct {
	// Tile may read the rows of b up to a multiple of 8 words. Their bytes must lie within ±MaxWeight.
	Tile       Tile
	MaxWeight  float32
	AbsMax     func(x []float32) float32
	Quantize   func(dst, x []float32, scale float32, zero int32)
	Dequantize func(c, scales, bias []float32, scale float32)
}

// tileOf makes a Tile from the step that adds the product of two words to a sum.
func tileOf(multiplyAdd func(sum float32, a, b uint32) float32) Tile {
	return func(c []float32, ldc int, start []float32, lds int, a []float32, aRow, aStep int, b []float32, ldb, m, n, k int) {
		for i := range m {
			for j := range n {
				sum := start[i*lds+j]
				for p := range k {
					sum = multiplyAdd(sum, math.Float32bits(a[i*aRow+p*aStep]), math.Float32bits(b[p*ldb+j]))
				}
				c[i*ldc+j] = sum
			}
		}
	}
}

func dotBF16(sum float32, a, b uint32) float32 {
	sum += math.Float32frombits(a&^0xffff) * math.Float32frombits(b&^0xffff)
	return sum + math.Float32frombits(a<<16)*math.Float32frombits(b<<16)
}

// dotInt8 multiplies the unsigned bytes of a by the signed bytes of b. The sum is an int32.
func dotInt8(sum float32, a, b uint32) float32 {
	total := int32(math.Float32bits(sum))
	for shift := 0; shift < 32; shift += 8 {
		total += int32(uint8(a>>shift)) * int32(int8(b>>shift))
	}
	return math.Float32frombits(uint32(total))
}

// toBF16 rounds to the nearest value, and halves away from zero.
func toBF16(x float32) uint32 { return (math.Float32bits(x) + 0x8000) >> 16 }

// put sets the i-th field of the given number of bits.
func put(words []float32, bits, i int, value uint32) {
	word, shift, mask := &words[i*bits/32], i*bits%32, uint32(1)<<bits-1
	*word = math.Float32frombits(math.Float32bits(*word)&^(mask<<shift) | value&mask<<shift)
}

// pairAlong writes x as bf16 values. If their number is odd, the last word keeps its high half.
func pairAlong(dst, x []float32) {
	for i, v := range x {
		put(dst, 16, i, toBF16(v))
	}
}

// pairAcross makes each word from an element of even and one of odd.
func pairAcross(dst, even, odd []float32) {
	for i := range dst {
		dst[i] = math.Float32frombits(toBF16(even[i]) | toBF16(odd[i])<<16)
	}
}

func absMax(x []float32) (most float32) {
	for _, v := range x {
		most = max(most, v, -v)
	}
	return most
}

// quantize writes the bytes round(x*scale) + zero, which must be in range.
func quantize(dst, x []float32, scale float32, zero int32) {
	for i, v := range x {
		put(dst, 8, i, uint32(int32(math.RoundToEven(float64(v*scale)))+zero))
	}
}

// dequantize turns the int32 sums in c into c*scales*scale + bias.
func dequantize(c, scales, bias []float32, scale float32) {
	for i, v := range c {
		c[i] = float32(int32(math.Float32bits(v)))*(scales[i]*scale) + bias[i]
	}
}
