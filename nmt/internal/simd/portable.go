package simd

import (
	"math"
	"slices"
)

// tile computes c[i*ldc+j] = start[i*lds+j] + Σ a[i*aRow+p*aStep] * b[p*ldb+j] for i < m, j < n and
// p < k, where m, n and k are at least 1. The sum runs in order of p, so a product does not depend
// on how it is cut into tiles. start may be c.
func tile(c []float32, ldc int, start []float32, lds int, a []float32, aRow, aStep int, b []float32, ldb, m, n, k int) {
	for i := range m {
		out := c[i*ldc:][:n]
		copy(out, start[i*lds:][:n])
		factors := a[i*aRow:]
		p := 0
		for ; p+4 <= k; p += 4 {
			a0, a1, a2, a3 := factors[p*aStep], factors[(p+1)*aStep], factors[(p+2)*aStep], factors[(p+3)*aStep]
			b0, b1, b2, b3 := b[p*ldb:][:n], b[(p+1)*ldb:][:n], b[(p+2)*ldb:][:n], b[(p+3)*ldb:][:n]
			for j := range out {
				out[j] = out[j] + a0*b0[j] + a1*b1[j] + a2*b2[j] + a3*b3[j]
			}
		}
		for ; p < k; p++ {
			axpy(out, b[p*ldb:], factors[p*aStep])
		}
	}
}

// transpose writes src [rows x cols] to dst [cols x rows].
func transpose(dst []float32, ldd int, src []float32, lds, rows, cols int) {
	for i := range rows {
		for j, v := range src[i*lds:][:cols] {
			dst[j*ldd+i] = v
		}
	}
}

func sum(x []float32) (total float32) {
	for _, v := range x {
		total += v
	}
	return total
}

func maximum(x []float32) float32 {
	return slices.Max(x)
}

func dot(x, y []float32) (total float32) {
	for i, v := range x {
		total += v * y[i]
	}
	return total
}

func deviation(x []float32, mean float32) (total float32) {
	for _, v := range x {
		total += (v - mean) * (v - mean)
	}
	return total
}

func affine(dst, x []float32, a, b float32) {
	for i := range dst {
		dst[i] = a*x[i] + b
	}
}

func axpy(y, x []float32, a float32) {
	for i := range y {
		y[i] += a * x[i]
	}
}

func mul(dst, x, y []float32) {
	for i := range dst {
		dst[i] = x[i] * y[i]
	}
}

func mulAdd(dst, x, y []float32) {
	for i := range dst {
		dst[i] += x[i] * y[i]
	}
}

// logistic writes b*σ(a*x) + c. With 2, 2 and -1 that is tanh.
func logistic(dst, x []float32, a, b, c float32) {
	for i := range dst {
		dst[i] = b/(1+float32(math.Exp(float64(min(-a*x[i], 60))))) + c
	}
}

// slope writes dy*(a + b*y + c*y²), the form of the gradients of σ and tanh in their output y.
func slope(dst, dy, y []float32, a, b, c float32) {
	for i := range dst {
		dst[i] = dy[i] * ((c*y[i]+b)*y[i] + a)
	}
}

// normalCDF writes Φ(x), the distribution function of the standard normal.
func normalCDF(dst, x []float32) {
	for i := range dst {
		dst[i] = float32(math.Erfc(-float64(x[i])/math.Sqrt2) / 2)
	}
}

// exp writes e^(a*x+b) and returns the sum. The exponent must stay below 88, and is raised to -60
// so that later products do not reach the slow denormal range.
func exp(dst, x []float32, a, b float32) (total float32) {
	for i := range dst {
		dst[i] = float32(math.Exp(float64(max(a*x[i]+b, -60))))
		total += dst[i]
	}
	return total
}

// softmaxGrad turns d, the gradient of p = softmax(scale*x), into that of x, given mean = Σ p*d.
func softmaxGrad(d, p []float32, mean, scale float32) {
	for i := range d {
		d[i] = (d[i] - mean) * (p[i] * scale)
	}
}

func relu(x []float32) {
	for i := range x {
		x[i] = max(x[i], 0)
	}
}

// reluGrad passes dy where y, the output of relu, is positive.
func reluGrad(dx, dy, y []float32) {
	for i := range dx {
		if y[i] > 0 {
			dx[i] = dy[i]
		} else {
			dx[i] = 0
		}
	}
}

// dropout scales x, but clears element i if a 31-bit hash of i and key is below threshold.
// The mixing is that of MurmurHash3's finaliser.
func dropout(dst, x []float32, key, threshold uint32, scale float32) {
	for i := range dst {
		h := uint32(i)*0x9e3779b1 ^ key
		h = (h ^ h>>16) * 0x85ebca6b
		h = (h ^ h>>13) * 0xc2b2ae35
		if h>>1 < threshold {
			dst[i] = 0
		} else {
			dst[i] = x[i] * scale
		}
	}
}

// normalize writes z*gain + bias, where z = (x - mean) * scale, here and below.
func normalize(dst, x, gain, bias []float32, mean, scale float32) {
	for i := range dst {
		dst[i] = (x[i]-mean)*scale*gain[i] + bias[i]
	}
}

// normGainGrad adds dy*z to dGain, and returns Σ dy*gain and Σ dy*gain*z.
func normGainGrad(dGain, dy, x, gain []float32, mean, scale float32) (sum, moment float32) {
	for i := range dGain {
		dz := dy[i] * ((x[i] - mean) * scale)
		dGain[i] += dz
		sum += dy[i] * gain[i]
		moment += dz * gain[i]
	}
	return sum, moment
}

// normInputGrad adds the gradient of x to dx, given normGainGrad's results divided by len(x).
func normInputGrad(dx, dy, x, gain []float32, mean, scale, sum, moment float32) {
	for i := range dx {
		dx[i] += (dy[i]*gain[i] - sum - (x[i]-mean)*scale*moment) * scale
	}
}

// adam updates the moments m and v and the weights w, moves average towards w by share, and
// clears the gradient g. forget1 and forget2 are 1-β1 and 1-β2.
func adam(w, g, m, v, average []float32, rate, forget1, forget2, epsilon, share float32) {
	for i := range w {
		m[i] += (g[i] - m[i]) * forget1
		v[i] += (g[i]*g[i] - v[i]) * forget2
		w[i] -= m[i] / (float32(math.Sqrt(float64(v[i]))) + epsilon) * rate
		average[i] += (w[i] - average[i]) * share
		g[i] = 0
	}
}
