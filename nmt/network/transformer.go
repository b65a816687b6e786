package network

// The Transformer of Vaswani et al., "Attention Is All You Need" (2017), with layer normalisation
// after each sublayer or before it (Xiong et al., 2020).

import (
	"fmt"
	"math"

	"github.com/tandem-mt/tandem/nmt/internal/graph"
	"github.com/tandem-mt/tandem/nmt/kernel"
)

// sublayer computes x + dropout(out(f(in(x)))), where f is attention or an activation. It normalises
// either the x that goes into in, or the sum.
type sublayer struct {
	before, after layerNorm
	in, out       linear
}

type encoderLayer struct{ self, feedForward sublayer }

type decoderLayer struct {
	self, cross, feedForward sublayer
	memory                   linear // the keys and values of cross-attention
}

type transformer struct {
	encoder                  []encoderLayer
	decoder                  []decoderLayer
	encoderNorm, decoderNorm layerNorm // if the sublayers normalise their inputs
}

func newTransformer(n *Network) *transformer {
	t, d := new(transformer), n.Width
	newSublayer := func(name string, expanded, inner int) (s sublayer) {
		if norm := n.newLayerNorm(name+".norm", d); n.Norm == "pre" {
			s.before = norm
		} else {
			s.after = norm
		}
		s.in, s.out = n.newLinear(name+".in", d, expanded), n.newLinear(name+".out", inner, d)
		return s
	}
	for i := range n.EncoderLayers {
		name := fmt.Sprint("encoder.", i)
		t.encoder = append(t.encoder, encoderLayer{
			self:        newSublayer(name+".self", 3*d, d),
			feedForward: newSublayer(name+".feed_forward", n.FeedForward, n.FeedForward),
		})
	}
	for i := range n.DecoderLayers {
		name := fmt.Sprint("decoder.", i)
		t.decoder = append(t.decoder, decoderLayer{
			self:        newSublayer(name+".self", 3*d, d),
			cross:       newSublayer(name+".cross", d, d),
			memory:      n.newLinear(name+".cross.memory", d, 2*d),
			feedForward: newSublayer(name+".feed_forward", n.FeedForward, n.FeedForward),
		})
	}
	if n.Norm == "pre" {
		t.encoderNorm, t.decoderNorm = n.newLayerNorm("encoder.norm", d), n.newLayerNorm("decoder.norm", d)
	}
	return t
}

// encodings returns a Transformer's position encodings.
func (n *Network) encodings(backend kernel.Backend, positions int) kernel.Matrix {
	if n.Kind != Transformer {
		return kernel.Matrix{}
	}
	return kernel.Upload(backend, Sinusoids(positions, n.Width, n.MarianFrequencies), n.Width)
}

// Sinusoids returns position encodings [positions x width]: sines, then cosines.
func Sinusoids(positions, width int, marianFrequencies bool) []float32 {
	half, table := width/2, make([]float32, positions*width)
	steps := half
	if marianFrequencies {
		steps = max(1, half-1)
	}
	for k := range half {
		frequency := math.Pow(10000, -float64(k)/float64(steps))
		for position := range positions {
			sin, cos := math.Sincos(float64(position) * frequency)
			table[position*width+k], table[position*width+half+k] = float32(sin), float32(cos)
		}
	}
	return table
}

// encode returns each decoder layer's keys and values of the source, [source rows x 2 width].
func (t *transformer) encode(b *builder, source *sequences) (memory []*graph.Tensor) {
	x := b.embed(b.source, source) // [source rows x width]
	for _, layer := range t.encoder {
		x = layer.self.apply(b, x, graph.Fused{}, func(qkv *graph.Tensor) *graph.Tensor {
			return b.SelfAttention(qkv, source.spans, b.Heads, false)
		})
		x = layer.feedForward.transform(b, x)
	}
	x = t.encoderNorm.apply(b, x)
	for _, layer := range t.decoder {
		memory = append(memory, layer.memory.apply(b, x, graph.Fused{}))
	}
	return memory
}

func (t *transformer) teach(b *builder, target *sequences, memory []*graph.Tensor) *graph.Tensor {
	return t.decode(b, target, memory, func(qkv *graph.Tensor) *graph.Tensor {
		return b.SelfAttention(qkv, target.spans, b.Heads, true)
	})
}

func (t *transformer) step(b *builder, in *stepInputs, memory []*graph.Tensor) *graph.Tensor {
	return t.decode(b, in.sequences, memory, func(qkv *graph.Tensor) *graph.Tensor {
		return b.CachedAttention(qkv, in.newCache(), in.history, b.Heads)
	})
}

// decode takes the self-attention, which maps [target rows x 3 width] to [target rows x width].
func (t *transformer) decode(b *builder, target *sequences, memory []*graph.Tensor, selfAttention func(qkv *graph.Tensor) *graph.Tensor) *graph.Tensor {
	x := b.embed(b.target, target) // [target rows x width]
	for i, layer := range t.decoder {
		x = layer.self.apply(b, x, graph.Fused{}, selfAttention)
		x = layer.cross.apply(b, x, graph.Fused{}, func(q *graph.Tensor) *graph.Tensor {
			return b.CrossAttention(q, memory[i], nil, target.crossSpans, b.Heads)
		})
		x = layer.feedForward.transform(b, x)
	}
	return t.decoderNorm.apply(b, x)
}

// apply takes f in two parts: what is fused into the product, and the rest.
func (s sublayer) apply(b *builder, x *graph.Tensor, fused graph.Fused, f func(*graph.Tensor) *graph.Tensor) *graph.Tensor {
	inner := f(s.in.apply(b, s.before.apply(b, x), fused))
	return s.after.apply(b, s.out.apply(b, inner, graph.Fused{Dropout: b.dropout.Units, Residual: x}))
}

func (s sublayer) transform(b *builder, x *graph.Tensor) *graph.Tensor {
	rest := map[string]kernel.Activation{"relu": kernel.Identity, "gelu": kernel.GELU, "swish": kernel.Swish}[b.Activation]
	return s.apply(b, x, graph.Fused{ReLU: b.Activation == "relu"}, func(h *graph.Tensor) *graph.Tensor { return b.Activate(h, rest, 0) })
}
