package kernel_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tandem-mt/tandem/nmt/internal/testbed"
	"github.com/tandem-mt/tandem/nmt/kernel"
)

// rig is a back end with a source of random operands.
type rig struct {
	kernel.Backend
	t      *testing.T
	random *rand.Rand
	seen   map[kernel.Matrix][]float32 // since the last expect began
}

func eachIn(t *testing.T, precision string, test func(r rig)) {
	testbed.Each(t, precision, func(t *testing.T, b kernel.Backend) {
		test(rig{b, t, rand.New(rand.NewPCG(1, 2)), map[kernel.Matrix][]float32{}})
	})
}

func eachSet(t *testing.T, test func(r rig)) { eachIn(t, "fp32", test) }

// matrix returns a random view into a wider matrix, so that strides and offsets are exercised.
func (r rig) matrix(rows, cols int) kernel.Matrix {
	values := make([]float32, rows*(cols+3))
	for i := range values {
		values[i] = float32(r.random.NormFloat64())
	}
	return kernel.Upload(r, values, cols+3).ColSlice(1, cols+1)
}

func (r rig) ints(cols int, values ...int32) kernel.Matrix {
	m := kernel.New(r, kernel.Int32, len(values)/cols, cols)
	r.WriteInts(m, values)
	return m
}

func (r rig) values(m kernel.Matrix) []float32 { return kernel.Download(r, m) }

func (r rig) at(m kernel.Matrix, i, j int) float64 {
	if r.seen[m] == nil {
		r.seen[m] = r.values(m)
	}
	return float64(r.seen[m][i*m.Cols+j])
}

// expect compares every element of m with a float64 calculation.
func (r rig) expect(name string, m kernel.Matrix, tolerance float64, want func(i, j int) float64) {
	r.t.Helper()
	clear(r.seen)
	for i := range m.Rows {
		for j := range m.Cols {
			if got, want := r.at(m, i, j), want(i, j); !(math.Abs(got-want) <= tolerance) {
				r.t.Fatalf("%s: element (%d, %d) is %g, want %g", name, i, j, got, want)
			}
		}
	}
}

func logSumExp(n int, x func(int) float64) (sum float64) {
	for i := range n {
		sum += math.Exp(x(i))
	}
	return math.Log(sum)
}

func TestProduct(t *testing.T) {
	// The tolerances are about six standard deviations of the rounding of one term.
	for precision, tolerance := range map[string]float64{"fp32": 2e-5, "bf16": 0.02, "int8": 0.07} {
		t.Run(precision, func(t *testing.T) { testProduct(t, precision, tolerance) })
	}
}

func testProduct(t *testing.T, precision string, tolerance float64) {
	eachIn(t, precision, func(r rig) {
		for _, shape := range [][3]int{{1, 1, 1}, {7, 65, 3}, {3, 530, 271}, {251, 3, 261}, {7, 17, 1031}, {3, 1029, 24}, {1027, 2, 24}} {
			for variant := range 8 {
				m, n, k := shape[0], shape[1], shape[2]
				p := kernel.Product{C: r.matrix(m, n), A: r.matrix(m, k), B: r.matrix(k, n), TransA: variant&1 > 0, TransB: variant&2 > 0}
				a, b := func(i, l int) float64 { return r.at(p.A, i, l) }, func(l, j int) float64 { return r.at(p.B, l, j) }
				if p.TransA {
					p.A, a = r.matrix(k, m), func(i, l int) float64 { return r.at(p.A, l, i) }
				}
				if p.TransB {
					p.B, b = r.matrix(n, k), func(l, j int) float64 { return r.at(p.B, j, l) }
				}
				before := r.values(p.C)
				if p.Accumulate = variant&4 > 0; !p.Accumulate {
					p.B, p.Bias, p.Epilogue.Residual = r.Constant(p.B), r.matrix(1, n), r.matrix(m, n)
				}
				r.Product(p)
				r.expect(fmt.Sprint(shape, variant), p.C, tolerance*math.Sqrt(float64(k)), func(i, j int) (sum float64) {
					for l := range k {
						sum += a(i, l) * b(l, j)
					}
					if p.Accumulate {
						return sum + float64(before[i*n+j])
					}
					return sum + r.at(p.Bias, 0, j) + r.at(p.Epilogue.Residual, i, j)
				})
			}
		}
	})
}

func TestLayerNorm(t *testing.T) {
	eachSet(t, func(r rig) {
		const width = 21
		n, y := kernel.LayerNorm{X: r.matrix(70, width), Gain: r.matrix(1, width), Bias: r.matrix(1, width), Epsilon: 0.01}, r.matrix(70, width)
		r.LayerNorm(n, y)
		r.expect("layer norm", y, 1e-5, func(i, j int) float64 {
			var mean, square float64
			for l := range width {
				mean, square = mean+r.at(n.X, i, l)/width, square+r.at(n.X, i, l)*r.at(n.X, i, l)/width
			}
			return (r.at(n.X, i, j)-mean)/math.Sqrt(square-mean*mean+0.01)*r.at(n.Gain, 0, j) + r.at(n.Bias, 0, j)
		})
	})
}

func TestAttention(t *testing.T) {
	eachSet(t, func(r rig) {
		const rows, split, heads, size = 80, 3, 2, 9
		for _, causal := range []bool{false, true} {
			a := kernel.Attention{
				Q: r.matrix(rows, heads*size), K: r.matrix(rows, heads*size), V: r.matrix(rows, heads*size), Heads: heads, Causal: causal,
				Spans: r.ints(kernel.SpanCols, 0, split, 0, split, split, rows-split, split, rows-split),
			}
			y := r.matrix(rows, heads*size)
			r.Attention(a, y)
			r.expect(fmt.Sprint("causal ", causal), y, 1e-5, func(i, j int) (sum float64) {
				from, to := 0, split
				if i >= split {
					from, to = split, rows
				}
				if causal {
					to = i + 1
				}
				score := func(key int) (s float64) {
					for l := j / size * size; l < (j/size+1)*size; l++ {
						s += r.at(a.Q, i, l) * r.at(a.K, from+key, l) / math.Sqrt(size)
					}
					return s
				}
				normaliser := logSumExp(to-from, score)
				for key := range to - from {
					sum += math.Exp(score(key)-normaliser) * r.at(a.V, from+key, j)
				}
				return sum
			})
		}
	})
}

func TestLikelihoodAndTopK(t *testing.T) {
	eachSet(t, func(r rig) {
		const vocabulary, k = 333, 7
		logits, work, gold := r.matrix(3, vocabulary), r.matrix(3, vocabulary), []int32{0, 100, 332}
		for _, tied := range []int{300, 5, 70} {
			r.WriteFloats(logits.RowSlice(1, 2).ColSlice(tied, tied+1), []float32{9})
		}
		logProb := func(i, j int) float64 {
			return r.at(logits, i, j) - logSumExp(vocabulary, func(l int) float64 { return r.at(logits, i, l) })
		}

		stats := r.matrix(3, 2)
		r.Likelihood(logits, r.ints(1, gold...), stats)
		r.expect("likelihood", stats, 1e-5, func(i, j int) (entropy float64) {
			if j == 0 {
				return logProb(i, int(gold[i]))
			}
			for l := range vocabulary {
				entropy -= math.Exp(logProb(i, l)) * logProb(i, l)
			}
			return entropy
		})

		r.Copy(work, logits)
		tokens, logProbs := kernel.New(r, kernel.Int32, 3, k), r.matrix(3, k)
		r.TopK(work, tokens, logProbs)
		ids := make([]int32, 3*k)
		r.ReadInts(ids, tokens)
		r.expect("top k", logProbs, 1e-5, func(i, j int) float64 {
			order := make([]int, vocabulary)
			for l := range order {
				order[l] = l
			}
			slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(r.at(logits, i, b), r.at(logits, i, a)) })
			if got := ids[i*k+j]; int(got) != order[j] {
				r.t.Errorf("row %d has token %d at rank %d, want %d", i, got, j, order[j])
			}
			return logProb(i, order[j])
		})
	})
}

// The expected gradient comes from central differences of the loss in float64.
func TestCrossEntropy(t *testing.T) {
	eachSet(t, func(r rig) {
		const rows, vocabulary, taught = 3, 77, 2
		const gold, uniform, entropy, teacher, extra = 0.7, 0.2, -0.4, 0.5, 1.5
		logits, teachers, extras, tokens := r.matrix(rows, vocabulary), r.matrix(taught, vocabulary), r.matrix(rows, vocabulary), []int32{0, 40, 76}
		// parts returns the cross-entropies and the entropy of a row whose j-th logit has moved.
		parts := func(i, j int, move float64) (out [4]float64) {
			z := func(l int) float64 { return r.at(logits, i, l) + map[bool]float64{true: move}[l == j] }
			normaliser := logSumExp(vocabulary, z)
			out[0] = normaliser - z(int(tokens[i]))
			for l := range vocabulary {
				out[1] += (normaliser - z(l)) / vocabulary
				out[3] += (normaliser - z(l)) * math.Exp(z(l)-normaliser)
			}
			if i < taught {
				q := func(l int) float64 { return r.at(teachers, i, l) }
				for l, sum := 0, logSumExp(vocabulary, q); l < vocabulary; l++ {
					out[2] += (normaliser - z(l)) * math.Exp(q(l)-sum)
				}
			}
			return out
		}
		gradient := func(i, j int) float64 {
			up, down := parts(i, j, 1e-4), parts(i, j, -1e-4)
			sum := extra * r.at(extras, i, j)
			for k, share := range []float64{gold, uniform, teacher, entropy * float64(i%2)} {
				sum += share * (up[k] - down[k]) / 2e-4
			}
			return sum
		}
		c := kernel.CrossEntropy{
			Logits: r.matrix(rows, vocabulary), Gold: r.ints(1, tokens...), Losses: r.matrix(rows, 4), BiasGrad: r.matrix(1, vocabulary),
			Terms: []kernel.Term{{Values: teachers, Teacher: true}, {Values: extras}},
			Shares: kernel.Upload(r, []float32{
				gold + uniform + teacher, gold, uniform / vocabulary, 0, teacher, extra,
				gold + uniform + teacher, gold, uniform / vocabulary, entropy, teacher, extra,
				gold + uniform, gold, uniform / vocabulary, 0, 0, extra,
			}, 6),
		}
		r.Copy(c.Logits, logits)
		r.Zero(c.BiasGrad)
		r.CrossEntropy(c)
		r.expect("losses", c.Losses, 1e-5, func(i, j int) float64 { all := parts(i, 0, 0); return append(all[:3:3], 0)[j] })
		r.expect("gradient", c.Logits, 1e-5, gradient)
		r.expect("bias", c.BiasGrad, 1e-5, func(_, j int) float64 { return gradient(0, j) + gradient(1, j) + gradient(2, j) })
	})
}

func TestDropoutMasksAreIndependentAndUnbiased(t *testing.T) {
	eachSet(t, func(r rig) {
		const rate, n = 0.3, 100_000
		mask := func(seed int32, stream uint32, row int) []float32 {
			y := kernel.New(r, kernel.Float32, 2, n)
			r.Activate(kernel.Identity, kernel.Dropout{Rate: rate, Seed: r.ints(1, seed), Stream: stream}, kernel.Upload(r, slices.Repeat([]float32{1}, 2*n), n), y)
			return r.values(y.RowSlice(row, row+1))
		}
		base := mask(1, 1, 0)
		// An unbiased mask has the mean 1, and so has the product of two independent ones.
		for name, other := range map[string][]float32{
			"ones": slices.Repeat([]float32{1}, n), "seed": mask(2, 1, 0), "stream": mask(1, 2, 0), "row": mask(1, 1, 1), "column": base[1:],
		} {
			mean := 0.0
			for i, x := range other {
				mean += float64(x*base[i]) / n
			}
			if mean < 0.985 || mean > 1.015 {
				r.t.Errorf("%s: mean %f", name, mean)
			}
		}
	})
}

// A narrow search must see the same best tokens as a wide one, also where most logits are equal or they come sorted.
func TestTopKOfHardRows(t *testing.T) {
	eachSet(t, func(r rig) {
		const vocabulary = 9001
		rows := [][]float32{make([]float32, vocabulary), make([]float32, vocabulary), r.values(r.matrix(1, vocabulary))}
		for id := range vocabulary {
			rows[1][id] = float32(id/8%256) + float32(id)/vocabulary
		}
		for _, k := range []int{1, 102, 1002} {
			tokens, got := kernel.New(r, kernel.Int32, len(rows), k), make([]int32, len(rows)*k)
			r.TopK(kernel.Upload(r, slices.Concat(rows...), vocabulary), tokens, r.matrix(len(rows), k))
			r.ReadInts(got, tokens)
			for i, row := range rows {
				want := make([]int32, vocabulary)
				for id := range want {
					want[id] = int32(id)
				}
				if slices.SortStableFunc(want, func(a, b int32) int { return cmp.Compare(row[b], row[a]) }); !slices.Equal(got[i*k:][:k], want[:k]) {
					r.t.Errorf("row %d has the wrong top %d", i, k)
				}
			}
		}
	})
}

func TestAdam(t *testing.T) {
	eachSet(t, func(r rig) {
		const n = 40_001
		a := kernel.Update{
			Weights: r.matrix(1, n), Grad: r.matrix(1, n), First: r.matrix(1, n), Average: r.matrix(1, n),
			Second: kernel.New(r, kernel.Float32, 1, n), Beta1: 0.9, Beta2: 0.75, Schedule: r.matrix(1, 3),
		}
		r.WriteFloats(a.Schedule, []float32{0.01, 0.1, 0.25})
		w, g, m, average := r.values(a.Weights), r.values(a.Grad), r.values(a.First), r.values(a.Average)
		r.Update(a)
		r.expect("weights", a.Weights, 1e-5, func(_, j int) float64 {
			return float64(w[j]) - 0.01*float64(0.9*m[j]+0.1*g[j])/(math.Abs(float64(g[j]))/2+0.1)
		})
		r.expect("average", a.Average, 1e-5, func(_, j int) float64 { return 0.75*float64(average[j]) + 0.25*r.at(a.Weights, 0, j) })
		r.expect("gradient", a.Grad, 0, func(int, int) float64 { return 0 })
	})
}

func TestClippedGradientDescent(t *testing.T) {
	eachSet(t, func(r rig) {
		const n = 40_001
		u := kernel.Update{Weights: r.matrix(1, n), Grad: r.matrix(1, n), Average: r.matrix(1, n), Schedule: r.matrix(1, 3)}
		r.WriteFloats(u.Schedule, []float32{2, 0, 0.25})
		w, g, average, norm := r.values(u.Weights), r.values(u.Grad), r.values(u.Average), 0.0
		for _, v := range g {
			norm = math.Hypot(norm, float64(v))
		}
		r.Clip(u.Grad, 50)
		r.Clip(u.Grad, 60) // is within the limit
		r.Update(u)
		r.expect("weights", u.Weights, 1e-4, func(_, j int) float64 { return float64(w[j]) - 2*float64(g[j])*50/norm })
		r.expect("average", u.Average, 1e-5, func(_, j int) float64 { return 0.75*float64(average[j]) + 0.25*r.at(u.Weights, 0, j) })
		r.expect("gradient", u.Grad, 0, func(int, int) float64 { return 0 })
	})
}

func TestActivationsAndCells(t *testing.T) {
	sigmoid := func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
	eachSet(t, func(r rig) {
		const rows, n = 3, 19
		x, y := r.matrix(rows, n), r.matrix(rows, n)
		for f, want := range map[kernel.Activation]func(float64) float64{
			kernel.Tanh:  math.Tanh,
			kernel.GELU:  func(x float64) float64 { return x * (1 + math.Erf(x/math.Sqrt2)) / 2 },
			kernel.Swish: func(x float64) float64 { return x * sigmoid(x) },
		} {
			r.Activate(f, kernel.Dropout{}, x, y)
			r.expect(fmt.Sprint("activation ", f), y, 2e-6, func(i, j int) float64 { return want(r.at(x, i, j)) })
		}

		l := kernel.LSTM{Gates: r.matrix(rows, 4*n), Previous: x, Hidden: y, Cell: r.matrix(rows, n)}
		r.LSTM(l)
		r.expect("lstm", y, 1e-5, func(i, j int) float64 {
			cell := sigmoid(r.at(l.Gates, i, n+j))*r.at(x, i, j) + sigmoid(r.at(l.Gates, i, j))*math.Tanh(r.at(l.Gates, i, 3*n+j))
			return sigmoid(r.at(l.Gates, i, 2*n+j)) * math.Tanh(cell)
		})

		g := kernel.GRU{Input: r.matrix(rows, 3*n), Recurrent: r.matrix(rows, 3*n), Previous: x, Hidden: y}
		r.GRU(g)
		r.expect("gru", y, 1e-5, func(i, j int) float64 {
			gate := func(j int) float64 { return sigmoid(r.at(g.Input, i, j) + r.at(g.Recurrent, i, j)) }
			return gate(n+j)*r.at(x, i, j) + (1-gate(n+j))*math.Tanh(r.at(g.Input, i, 2*n+j)+gate(j)*r.at(g.Recurrent, i, 2*n+j))
		})
	})
}
