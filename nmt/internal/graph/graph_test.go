package graph

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tandem-mt/tandem/nmt/internal/testbed"
	"github.com/tandem-mt/tandem/nmt/kernel"
)

// bench builds a small graph from random parameters, and ends it in a cross-entropy.
type bench struct {
	*Graph
	random *rand.Rand
	params []*Tensor
}

func (b *bench) numbers(n int, scale float64) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(b.random.NormFloat64() * scale)
	}
	return values
}

func (b *bench) matrix(rows, cols int, scale float64) kernel.Matrix {
	m := kernel.New(b.backend, kernel.Float32, rows, cols)
	b.backend.WriteFloats(m, b.numbers(rows*cols, scale))
	return m
}

func (b *bench) param(rows, cols int, scale float64) *Tensor {
	p := b.Param(b.matrix(rows, cols, scale), kernel.New(b.backend, kernel.Float32, rows, cols))
	b.params = append(b.params, p)
	return p
}

func (b *bench) linear(x *Tensor, in, out int, then Fused) *Tensor {
	return b.Linear(x, b.param(in, out, 1/math.Sqrt(float64(in))), b.param(1, out, 0.3), then)
}

// activations is an op's result rather than a parameter, so its gradient buffer is a borrowed one.
func (b *bench) activations(rows, cols int) *Tensor {
	return b.linear(b.param(rows, 3, 1), 3, cols, Fused{})
}

func (b *bench) ids(n, below int) *Input {
	values := make([]int32, n)
	for i := range values {
		values[i] = b.random.Int32N(int32(below))
	}
	in := b.Input()
	in.SetInts(values, 1)
	return in
}

// threeSpans cuts the queries and the keys into three sentences of unequal length.
func threeSpans(queries, keys int32) []int32 {
	return []int32{0, 1, 0, 1, 1, queries / 3, 1, keys / 3, 1 + queries/3, queries - 1 - queries/3, 1 + keys/3, keys - 1 - keys/3}
}

func (b *bench) spans(queries, keys int32) *Input {
	in := b.Input()
	in.SetInts(threeSpans(queries, keys), kernel.SpanCols)
	return in
}

func read(backend kernel.Backend, m kernel.Matrix) []float32 {
	values := make([]float32, m.Rows*m.Cols)
	backend.Fetch(values, m)()
	return values
}

// smoothed is a weighted sum of label-smoothed cross-entropies.
type smoothed struct {
	backend kernel.Backend
	gold    *Input
	weights []float32
	sum     float64
}

func (*smoothed) ChunkEnd(from, size int) int { return from + size }

func (s *smoothed) Differentiate(logits kernel.Matrix, from int, biasGrad kernel.Matrix) {
	var shares []float32
	weights := s.weights[from:][:logits.Rows]
	for _, w := range weights {
		shares = append(shares, w, 0.9*w, 0.1*w/float32(logits.Cols), 0)
	}
	losses := kernel.New(s.backend, kernel.Float32, logits.Rows, 2)
	s.backend.CrossEntropy(kernel.CrossEntropy{
		Logits: logits, Gold: s.gold.Value.RowSlice(from, from+logits.Rows), Shares: kernel.Upload(s.backend, shares, 4), Losses: losses, BiasGrad: biasGrad,
	})
	for i, loss := range read(s.backend, losses) {
		s.sum += float64(weights[i/2]) * []float64{0.9, 0.1}[i%2] * float64(loss)
	}
}

// checkGradient compares each parameter's gradient with central differences, along the gradient
// itself, along random directions and at its first and last elements.
func checkGradient(t *testing.T, backend kernel.Backend, rows, width, vocabulary int, layer func(b *bench, rows, width int) *Tensor) {
	var b *bench
	var objective *smoothed
	g, err := Build(backend, func(g *Graph) *Tensor {
		b = &bench{Graph: g, random: rand.New(rand.NewPCG(7, uint64(rows)))}
		objective = &smoothed{backend: backend, weights: b.numbers(rows, 1/math.Sqrt(float64(rows)))}
		output := OutputLayer{layer(b, rows, width), b.param(vocabulary, width, 1/math.Sqrt(float64(width))), b.param(1, vocabulary, 0.3), 0}
		objective.gold = b.ids(rows, vocabulary)
		return g.Loss(output, objective)
	})
	if err != nil {
		t.Fatal(err)
	}
	g.Seed.SetInts([]int32{5}, 1)
	loss := func() float64 {
		objective.sum = 0
		if err := g.Run(); err != nil {
			t.Fatal(err)
		}
		return objective.sum
	}
	// The gradient is taken in the second run, whose scratch buffers are dirty.
	loss()
	for _, p := range b.params {
		backend.WriteFloats(p.grad, make([]float32, p.grad.Rows*p.grad.Cols))
	}
	loss()
	var grads [][]float32
	for _, p := range b.params {
		grads = append(grads, read(backend, p.grad))
	}

	for i, p := range b.params {
		original, n := read(backend, p.Value), len(grads[i])
		first, last := make([]float32, n), make([]float32, n)
		first[0], last[n-1] = 1, 1
		for j, direction := range [][]float32{grads[i], b.numbers(n, 1), first, last} {
			var norm, want float64
			for _, d := range direction {
				norm = math.Hypot(norm, float64(d))
			}
			if norm == 0 {
				t.Fatalf("parameter %d has no gradient", i)
			}
			const step = 0.01
			for _, sign := range []float64{1, -1} {
				moved := make([]float32, n)
				for k := range moved {
					moved[k] = original[k] + float32(sign*step*float64(direction[k])/norm)
				}
				backend.WriteFloats(p.Value, moved)
				want += sign * loss() / (2 * step)
			}
			got := 0.0
			for k, d := range direction {
				got += float64(grads[i][k]) * float64(d) / norm
			}
			if !(math.Abs(got-want) <= 2e-4+0.005*math.Abs(want)) {
				t.Errorf("parameter %d, direction %d: derivative %.5f, by differences %.5f", i, j, got, want)
			}
		}
		backend.WriteFloats(p.Value, original)
	}
}

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	layers := map[string]func(b *bench, rows, width int) *Tensor{
		"cross-entropy": (*bench).activations,
		"embedding": func(b *bench, rows, width int) *Tensor {
			return b.Embed(b.param(4, width, 1), b.ids(rows, 4), Embedding{1.5, b.ids(rows, 9), b.matrix(9, width, 1), 0.3, 0.2})
		},
		"layer norm": func(b *bench, rows, width int) *Tensor {
			return b.LayerNorm(b.activations(rows, width), b.param(1, width, 1), b.param(1, width, 1), 1e-5, false)
		},
		"relu": func(b *bench, rows, width int) *Tensor {
			// A large bias of either sign keeps the units away from the kink, where differences fail.
			bias := b.param(1, width, 0)
			b.backend.WriteFloats(bias.Value, slices.Repeat([]float32{2, -2, 3}, width/3))
			return b.Linear(b.activations(rows, 5), b.param(5, width, 0.05), bias, Fused{ReLU: true, Dropout: 0.2})
		},
		"residual around a norm": func(b *bench, rows, width int) *Tensor {
			x := b.activations(rows, width)
			return b.linear(b.LayerNorm(x, b.param(1, width, 1), b.param(1, width, 1), 1e-5, true), width, width, Fused{Dropout: 0.3, Residual: x})
		},
		"residual of the input": func(b *bench, rows, width int) *Tensor {
			x := b.activations(rows, width)
			return b.linear(x, width, width, Fused{Residual: x})
		},
		"self-attention": func(b *bench, rows, width int) *Tensor {
			return b.SelfAttention(b.activations(rows, 3*width), b.spans(int32(rows), int32(rows)), 3, false)
		},
		"causal attention": func(b *bench, rows, width int) *Tensor {
			return b.SelfAttention(b.activations(rows, 3*width), b.spans(int32(rows), int32(rows)), 3, true)
		},
		"cross-attention, twice to one memory": func(b *bench, rows, width int) *Tensor {
			kv, spans := b.activations(rows+4, 2*width), b.spans(int32(rows), int32(rows+4))
			return b.CrossAttention(b.CrossAttention(b.activations(rows, width), kv, nil, spans, 1), kv, nil, spans, 3)
		},
		"attention with one wide head": func(b *bench, rows, width int) *Tensor {
			y := b.CrossAttention(b.activations(rows, 131), b.activations(rows+4, 262), nil, b.spans(int32(rows), int32(rows+4)), 1)
			return b.linear(y, 131, width, Fused{})
		},
		"additive attention": func(b *bench, rows, width int) *Tensor {
			return b.CrossAttention(b.activations(rows, width), b.activations(rows+4, 2*width), b.param(1, width, 0.3), b.spans(int32(rows), int32(rows+4)), 1)
		},
		"activations, concatenated": func(b *bench, rows, width int) *Tensor {
			x := b.activations(rows, width/3)
			y := b.Concat(b.Concat(b.Activate(x, kernel.GELU, 0), b.Activate(x, kernel.Swish, 0.2)), b.Activate(x, kernel.Tanh, 0))
			return b.Activate(y, kernel.Identity, 0.2)
		},
		"lstm, backwards": func(b *bench, rows, width int) *Tensor {
			timeline, spans := b.Timeline(), b.spans(int32(rows), int32(rows))
			timeline.Set(threeSpans(int32(rows), int32(rows)), true)
			x, weight := b.activations(rows, 4*width), b.param(width, 4*width, 1/math.Sqrt(float64(width)))
			return b.Scan(timeline, []*Tensor{b.Zeros(spans, width), b.activations(3, width)}, func(step *Step, state []*Tensor) (*Tensor, []*Tensor) {
				hidden, cell := b.LSTM(b.Linear(state[0], weight, nil, Fused{Residual: b.At(x, step)}), state[1])
				return b.Activate(hidden, kernel.Identity, 0.2), []*Tensor{hidden, cell}
			})
		},
		"gru with attention": func(b *bench, rows, width int) *Tensor {
			timeline := b.Timeline()
			timeline.Set(threeSpans(int32(rows), int32(rows+4)), false)
			x, kv := b.activations(rows, 3*width), b.activations(rows+4, 2*width)
			weight, bias := b.param(width, 3*width, 1/math.Sqrt(float64(width))), b.param(1, 3*width, 0.3)
			return b.Scan(timeline, []*Tensor{b.activations(3, width)}, func(step *Step, state []*Tensor) (*Tensor, []*Tensor) {
				hidden := b.GRU(b.At(x, step), b.Linear(state[0], weight, bias, Fused{}), state[0])
				return b.CrossAttention(hidden, kv, nil, step.Spans, 1), []*Tensor{hidden}
			})
		},
	}
	shapes := [][2]int{{5, 9}, {23, 48}, {67, 69}}
	if testing.Short() { // as on the simulated GPU
		shapes = shapes[:1]
	}
	testbed.Each(t, "fp32", func(t *testing.T, backend kernel.Backend) {
		for name, layer := range layers {
			for _, shape := range shapes {
				t.Run(fmt.Sprint(name, shape), func(t *testing.T) {
					checkGradient(t, backend, shape[0], shape[1], 13, layer)
				})
			}
		}
	})
}

// smallChunks is a back end that wants few logits at a time.
type smallChunks struct{ kernel.Backend }

func (s smallChunks) Grain() kernel.Grain {
	grain := s.Backend.Grain()
	grain.Logits = 5000
	return grain
}

func TestGradientOfALossInSeveralChunks(t *testing.T) {
	const rows = 1051
	checkGradient(t, smallChunks{testbed.Fastest(t, "fp32")}, rows, 3, 13, func(b *bench, rows, width int) *Tensor {
		return b.param(rows, width, 1)
	})
}

func TestAGraphIsFreedAfterUse(t *testing.T) {
	freed := make(chan struct{})
	g, err := Build(testbed.Fastest(t, "fp32"), func(g *Graph) *Tensor {
		b := &bench{Graph: g, random: rand.New(rand.NewPCG(1, 1))}
		runtime.AddCleanup(b.activations(2, 3), func(c chan struct{}) { close(c) }, freed)
		return nil
	})
	if err != nil || g.Run() != nil {
		t.Fatal(err)
	}
	for range 100 {
		runtime.GC()
		select {
		case <-freed:
			return
		case <-time.After(10 * time.Millisecond):
		}
	}
	t.Fatal("its tensors are still reachable")
}

func TestAnOpsPanicIsAnError(t *testing.T) {
	g, err := Build(testbed.Fastest(t, "fp32"), func(g *Graph) *Tensor {
		b := &bench{Graph: g, random: rand.New(rand.NewPCG(1, 1))}
		b.linear(b.param(2, 3, 1), 4, 5, Fused{})
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	if err := g.Run(); err == nil || !strings.Contains(err.Error(), "want 3x5") {
		t.Fatal(err)
	}
}
