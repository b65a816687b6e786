//go:build tandemcuda

package cuda

// The suites of kernel, graph, network and nmt run on this back end too. These tests are about what only it has.

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/tandem-mt/tandem/nmt/cpu"
	"github.com/tandem-mt/tandem/nmt/kernel"
	"github.com/tandem-mt/tandem/nmt/network"
)

var gpu = sync.OnceValues(Open)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func onGPU(precision string) *Backend { return must(must(gpu()).New(precision)).(*Backend) }

// agree checks that run gives the GPU the processor's results in fp32, within a share of their norms.
func agree(t *testing.T, precision string, tolerance float64, run func(b kernel.Backend, random *rand.Rand) [][]float32) {
	t.Helper()
	reference := must(cpu.New("auto", cpu.FP32, func() int { return 1 }))
	want, got := run(reference, rand.New(rand.NewPCG(1, 1))), run(onGPU(precision), rand.New(rand.NewPCG(1, 1)))
	for i := range want {
		var norm, distance float64
		for j, w := range want[i] {
			norm, distance = math.Hypot(norm, float64(w)), math.Hypot(distance, float64(w-got[i][j]))
		}
		if !(distance <= tolerance*norm) || norm == 0 {
			t.Errorf("result %d is %g away from the processor's, whose norm is %g", i, distance, norm)
		}
	}
}

func operand(b kernel.Backend, random *rand.Rand, rows, cols int) kernel.Matrix {
	m, values := kernel.New(b, b.Grain().Operand, rows, cols), make([]float32, rows*cols)
	for i := range values {
		values[i] = float32(random.IntN(255)-127) / 64 // exact in bf16
	}
	b.WriteFloats(m, values)
	return m
}

func ints(b kernel.Backend, cols int, values ...int32) kernel.Matrix {
	m := kernel.New(b, kernel.Int32, len(values)/cols, cols)
	b.WriteInts(m, values)
	return m
}

// Lengths lie around the tiles of both kernels: 16 rows and 64 columns on tensor cores, and 256 keys without.
func TestAttentionAtTheEdgesOfTiles(t *testing.T) {
	for _, c := range []struct {
		precision          string
		heads, width       int
		queries, keys      []int32
		causal, accumulate bool
	}{
		{"bf16", 2, 64, []int32{1, 15, 16, 17, 50}, []int32{33, 1, 16, 5, 18}, false, false},
		{"bf16", 2, 64, []int32{1, 16, 17, 50}, []int32{1, 16, 17, 50}, true, false},
		{"bf16", 3, 8, []int32{5, 20}, []int32{19, 3}, false, true},
		{"bf16", 1, 136, []int32{35, 2}, []int32{35, 2}, true, true},
		{"bf16", 2, 9, []int32{4, 7}, []int32{6, 3}, false, false},
		{"fp32", 1, 264, []int32{2, 1}, []int32{257, 520}, false, true},
		{"fp32", 1, 8, []int32{259}, []int32{259}, true, false},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			agree(t, c.precision, map[string]float64{"bf16": 0.006, "fp32": 1e-5}[c.precision], func(b kernel.Backend, random *rand.Rand) [][]float32 {
				var spans []int32
				var queries, keys int32
				for i := range c.queries {
					spans, queries, keys = append(spans, queries, c.queries[i], keys, c.keys[i]), queries+c.queries[i], keys+c.keys[i]
				}
				ofQueries := func() kernel.Matrix { return operand(b, random, int(queries), c.heads*c.width) }
				ofKeys := func() kernel.Matrix { return operand(b, random, int(keys), c.heads*c.width) }
				grad := func(m kernel.Matrix) kernel.Gradient { return kernel.Gradient{Matrix: m, Accumulate: c.accumulate} }
				a := kernel.Attention{Q: ofQueries(), K: ofKeys(), V: ofKeys(), Spans: ints(b, kernel.SpanCols, spans...), Heads: c.heads, Causal: c.causal}
				y, dq, dk, dv := ofQueries(), ofQueries(), ofKeys(), ofKeys()
				b.Attention(a, y)
				b.AttentionGrad(a, ofQueries(), grad(dq), grad(dk), grad(dv), kernel.Matrix{})
				return [][]float32{kernel.Download(b, y), kernel.Download(b, dq), kernel.Download(b, dk), kernel.Download(b, dv)}
			})
		})
	}
}

func TestCachedAttentionOfEveryWidth(t *testing.T) {
	for _, width := range []int{5, 64, 136} {
		agree(t, "bf16", 0.004, func(b kernel.Backend, random *rand.Rand) [][]float32 {
			y := operand(b, random, 3, 2*width)
			b.CachedAttention(kernel.CachedAttention{
				Q: operand(b, random, 3, 2*width), K: operand(b, random, 9, 2*width), V: operand(b, random, 9, 2*width), Heads: 2,
				History: ints(b, 7, 1, 8, -1, -1, -1, -1, -1, 4, 0, 2, 4, 6, -1, -1, 6, 7, 5, 3, 2, 1, 0),
			}, y)
			return [][]float32{kernel.Download(b, y)}
		})
	}
}

func architectures() []network.Architecture {
	transformer := network.Architecture{Kind: network.Transformer, EncoderLayers: 1, DecoderLayers: 1, Width: 32, FeedForward: 48, Heads: 2, Norm: "pre", Activation: "relu", Tie: "all"}
	post := transformer
	post.Norm, post.Activation, post.Tie, post.Width = "post", "swish", "none", 272 // wider than a warp moves at once
	lstm := network.Architecture{Kind: network.RNN, EncoderLayers: 1, DecoderLayers: 2, Width: 16, Hidden: 32, Cell: "lstm", Attention: "multiplicative", Tie: "all", InputFeeding: true}
	gru := lstm
	gru.Cell, gru.Attention, gru.Tie, gru.DecoderLayers = "gru", "additive", "none", 1
	return []network.Architecture{transformer, post, lstm, gru}
}

const vocabulary = 24

// student learns from random batches by gradient descent.
type student struct {
	kernel.Backend
	update kernel.Update
	loss   *network.Loss
	random *rand.Rand
}

func newStudent(b kernel.Backend, a network.Architecture, random *rand.Rand) student {
	n := must(network.New(a, vocabulary, vocabulary))
	u := kernel.Update{
		Weights: kernel.Upload(b, n.InitialWeights(random), n.Size()), Grad: kernel.New(b, kernel.Float32, 1, n.Size()),
		Average: kernel.New(b, kernel.Float32, 1, n.Size()), Schedule: kernel.Upload(b, []float32{0.002, 0, 1}, 3),
	}
	objective := network.Objective{Dropout: network.Dropout{Units: 0.2, Words: 0.1}, Smoothing: 0.1}
	return student{b, u, must(network.NewLoss(b, n.Trainable(b, u.Weights, u.Grad, 20), objective)), random}
}

// learn returns the gradient of a batch whose longest sentences have so many pieces.
func (s student) learn(pairs, longest int) []float32 {
	sentence := func(i int) []int32 {
		pieces := make([]int32, max(longest*(1-min(i, 1)), 1+s.random.IntN(longest)))
		for j := range pieces {
			pieces[j] = 1 + s.random.Int32N(vocabulary-1)
		}
		return pieces
	}
	lesson := network.Lesson{NLL: slices.Repeat([]float32{1}, pairs)}
	for i := range pairs {
		lesson.Append(sentence(i), sentence(i), 1/float32(pairs), 0)
	}
	must(s.loss.Run(lesson, s.random.Int32()))
	grad := make([]float32, s.update.Grad.Cols)
	wait := s.Fetch(grad, s.update.Grad)
	s.Update(s.update)
	s.Flush()
	wait()
	return grad
}

// Later batches run as graphs, on buffers that earlier ones have left dirty, and on weights that updates have changed.
func TestTrainingFollowsTheProcessor(t *testing.T) {
	for _, a := range architectures() {
		for precision, tolerance := range map[string]float64{"fp32": 1e-4, "bf16": 0.06} {
			t.Run(fmt.Sprint(a.Kind, a.Norm, a.Cell, precision), func(t *testing.T) {
				agree(t, precision, tolerance, func(b kernel.Backend, random *rand.Rand) (grads [][]float32) {
					s := newStudent(b, a, random)
					for _, pairs := range []int{7, 5, 3, 6, 4}[:5-a.Width/100] {
						grads = append(grads, s.learn(pairs, 4))
					}
					return grads
				})
			})
		}
	}
}

func TestBatchesOfOneBucketShareTheirGraphs(t *testing.T) {
	for _, a := range []network.Architecture{architectures()[0], architectures()[2]} {
		b := onGPU("bf16")
		s, q := newStudent(b, a, rand.New(rand.NewPCG(1, 1))), &b.device.queue
		lists, replays := 0, 0
		for i := range 9 {
			if i == 6 {
				lists, replays = len(q.graphs), q.replays
			}
			s.learn(3+i%3, 2+i%2)
		}
		if len(q.graphs) > lists || q.replays < replays+3 {
			t.Errorf("%s: three more batches made %d new lists, and %d replays", a.Kind, len(q.graphs)-lists, q.replays-replays)
		}
	}
}

func TestTransfersOfEverySize(t *testing.T) {
	b := onGPU("bf16")
	var waits []func()
	var got, want [][]float32
	for i, n := range []int{1, pieceBytes/4 + 1, smallTransfer / 4, smallTransfer / 4, smallTransfer / 4, smallTransfer/4 + 1} {
		for _, kind := range []kernel.Type{kernel.Float32, kernel.BFloat16} {
			m, values := kernel.New(b, kind, 1, n), make([]float32, n)
			for j := range values {
				values[j] = float32((i + j) % 251)
			}
			b.WriteFloats(m, make([]float32, n))
			b.WriteFloats(m, values)
			got, want = append(got, make([]float32, n)), append(want, values)
			waits = append(waits, b.Fetch(got[len(got)-1], m))
			b.Zero(m)
		}
	}
	for range slots + 1 { // more than the ring holds, before anything is awaited
		ints(b, 1, 5)
		b.Flush()
	}
	for i, wait := range waits {
		if wait(); !slices.Equal(got[i], want[i]) {
			t.Errorf("transfer %d, of %d values, changed them", i, len(want[i]))
		}
	}
}

func TestAListLongerThanConstantMemory(t *testing.T) {
	b := onGPU("fp32")
	sum, one := kernel.New(b, kernel.Float32, 1, 1), kernel.Upload(b, []float32{1}, 1)
	for range 2000 {
		b.Add(sum, one)
	}
	if got := kernel.Download(b, sum)[0]; got != 2000 {
		t.Errorf("2000 additions gave %v", got)
	}
}

func TestMemoryIsReusedAndItsEndIsAFault(t *testing.T) {
	b := onGPU("fp32")
	kept, places := kernel.Upload(b, []float32{7}, 1), map[uintptr]bool{}
	for range 24 {
		places[uintptr(b.Alloc(kernel.Float32, leastGarbage/16).(*buffer).at)] = true
	}
	if len(places) > 12 {
		t.Errorf("24 buffers that died at once took %d blocks", len(places))
	}
	func() {
		defer func() {
			if err := kernel.AsFault(recover()); !errors.Is(err, kernel.ErrOutOfMemory) {
				t.Error(err)
			}
		}()
		b.Alloc(kernel.Float32, int(b.device.memory))
	}()
	if runtime.GC(); kernel.Download(b, kept)[0] != 7 {
		t.Error("a live buffer was given out again")
	}
}
