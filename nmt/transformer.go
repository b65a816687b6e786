package nmt

// The Transformer of Vaswani et al., "Attention Is All You Need" (2017), with layer normalisation
// before each sublayer (Xiong et al., 2020) and one embedding table for the source, the target and
// the output (Press and Wolf, 2017). Training and search both build their graphs from this file.

import (
	"fmt"
	"math"

	"github.com/tandem-mt/tandem/nmt/internal/graph"
	"github.com/tandem-mt/tandem/nmt/kernel"
)

const normEpsilon = 1e-5

type linear struct{ weight, bias *param }

type layerNorm struct{ gain, bias *param }

// sublayer computes x + dropout(out(f(in(norm(x))))), where f is attention or ReLU.
type sublayer struct {
	norm    layerNorm
	in, out linear
}

type encoderLayer struct{ self, feedForward sublayer }

type decoderLayer struct {
	self, cross, feedForward sublayer
	memory                   linear // the keys and values of cross-attention
}

type transformer struct {
	Architecture
	layout
	embeddings, outputBias   *param
	encoder                  []encoderLayer
	decoder                  []decoderLayer
	encoderNorm, decoderNorm layerNorm
}

func newTransformer(a Architecture, vocabulary int) *transformer {
	t, d := &transformer{Architecture: a}, a.Width
	newLinear := func(name string, in, out int) linear {
		return linear{t.add(name+".weight", in, out, xavier(in, out)), t.add(name+".bias", 1, out, constant(0))}
	}
	newNorm := func(name string) layerNorm {
		return layerNorm{t.add(name+".gain", 1, d, constant(1)), t.add(name+".bias", 1, d, constant(0))}
	}
	newSublayer := func(name string, expanded, inner int) sublayer {
		return sublayer{newNorm(name + ".norm"), newLinear(name+".in", d, expanded), newLinear(name+".out", inner, d)}
	}

	t.embeddings = t.add("embeddings", vocabulary, d, normal(1/math.Sqrt(float64(d))))
	for i := range a.EncoderLayers {
		name := fmt.Sprint("encoder.", i)
		t.encoder = append(t.encoder, encoderLayer{
			self:        newSublayer(name+".self", 3*d, d),
			feedForward: newSublayer(name+".feed_forward", a.FeedForward, a.FeedForward),
		})
	}
	t.encoderNorm = newNorm("encoder.norm")
	for i := range a.DecoderLayers {
		name := fmt.Sprint("decoder.", i)
		t.decoder = append(t.decoder, decoderLayer{
			self:        newSublayer(name+".self", 3*d, d),
			cross:       newSublayer(name+".cross", d, d),
			memory:      newLinear(name+".cross.memory", d, 2*d),
			feedForward: newSublayer(name+".feed_forward", a.FeedForward, a.FeedForward),
		})
	}
	t.decoderNorm = newNorm("decoder.norm")
	t.outputBias = t.add("output.bias", 1, vocabulary, constant(0))
	return t
}

// encodings returns the sinusoidal encodings [positions x width]: sines, then cosines.
func (t *transformer) encodings(backend kernel.Backend, positions int) kernel.Matrix {
	half, table := t.Width/2, make([]float32, positions*t.Width)
	for k := range half {
		frequency := math.Pow(10000, -float64(k)/float64(half))
		for position := range positions {
			sin, cos := math.Sincos(float64(position) * frequency)
			table[position*t.Width+k], table[position*t.Width+half+k] = float32(sin), float32(cos)
		}
	}
	return upload(backend, table, t.Width)
}

// encode returns each decoder layer's keys and values of the source, [source rows x 2 width].
func (t *transformer) encode(n *network, source *sequences) (memory []*graph.Tensor) {
	x := t.embed(n, source) // [source rows x width]
	for _, layer := range t.encoder {
		x = layer.self.attend(n, x, func(qkv *graph.Tensor) *graph.Tensor {
			return n.SelfAttention(qkv, source.spans, t.Heads, false)
		})
		x = layer.feedForward.transform(n, x)
	}
	x = t.encoderNorm.apply(n, x)
	for _, layer := range t.decoder {
		memory = append(memory, layer.memory.apply(n, x, graph.Fused{}))
	}
	return memory
}

// decode predicts the piece after each row of target. crossSpans pairs those rows with memory's, and
// selfAttention maps a layer's queries, keys and values [target rows x 3 width] to [target rows x width].
func (t *transformer) decode(n *network, target *sequences, memory []*graph.Tensor, crossSpans *graph.Input,
	selfAttention func(layer int, qkv *graph.Tensor) *graph.Tensor,
) graph.OutputLayer {
	x := t.embed(n, target) // [target rows x width]
	for i, layer := range t.decoder {
		x = layer.self.attend(n, x, func(qkv *graph.Tensor) *graph.Tensor { return selfAttention(i, qkv) })
		x = layer.cross.attend(n, x, func(q *graph.Tensor) *graph.Tensor {
			return n.CrossAttention(q, memory[i], crossSpans, t.Heads)
		})
		x = layer.feedForward.transform(n, x)
	}
	return graph.OutputLayer{Hidden: t.decoderNorm.apply(n, x), Table: n.param(t.embeddings), Bias: n.param(t.outputBias)}
}

func (t *transformer) embed(n *network, s *sequences) *graph.Tensor {
	return n.Embed(n.param(t.embeddings), s.tokens, s.positions, n.encodings, float32(math.Sqrt(float64(t.Width))), n.dropout)
}

func (s sublayer) attend(n *network, x *graph.Tensor, attention func(*graph.Tensor) *graph.Tensor) *graph.Tensor {
	inner := attention(s.in.apply(n, s.norm.apply(n, x), graph.Fused{}))
	return s.out.apply(n, inner, graph.Fused{Dropout: n.dropout, Residual: x})
}

func (s sublayer) transform(n *network, x *graph.Tensor) *graph.Tensor {
	inner := s.in.apply(n, s.norm.apply(n, x), graph.Fused{ReLU: true})
	return s.out.apply(n, inner, graph.Fused{Dropout: n.dropout, Residual: x})
}

func (l linear) apply(n *network, x *graph.Tensor, then graph.Fused) *graph.Tensor {
	return n.Linear(x, n.param(l.weight), n.param(l.bias), then)
}

func (l layerNorm) apply(n *network, x *graph.Tensor) *graph.Tensor {
	return n.LayerNorm(x, n.param(l.gain), n.param(l.bias), normEpsilon)
}
