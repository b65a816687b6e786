package network

// The recurrent model of Luong et al., "Effective Approaches to Attention-based Neural Machine
// Translation" (2015), with the bidirectional encoder and, as a choice, the additive attention of
// Bahdanau et al., "Neural Machine Translation by Jointly Learning to Align and Translate" (2015).

import (
	"fmt"
	"math/rand/v2"

	"github.com/tandem-mt/tandem/nmt/internal/graph"
	"github.com/tandem-mt/tandem/nmt/kernel"
)

// cell is one direction of one layer. Its state is [hidden] for a GRU and [hidden, cell] for an LSTM.
type cell struct {
	input, recurrent linear
	size, states     int
}

func (n *Network) newCell(name string, in, size int) cell {
	if n.Cell == "gru" {
		return cell{n.newLinear(name+".input", in, 3*size), n.newLinear(name+".recurrent", size, 3*size), size, 1}
	}
	c := cell{n.newLinear(name+".input", in, 4*size), n.newProjection(name+".recurrent", size, 4*size), size, 2}
	c.input.bias.initial = func(_ *rand.Rand, col int) float64 { // forget gates start open (Jozefowicz et al., 2015)
		if col/size == 1 {
			return 1
		}
		return 0
	}
	return c
}

// advance returns the next state. projected has been through c.input.
func (c cell) advance(b *builder, projected *graph.Tensor, state []*graph.Tensor) []*graph.Tensor {
	if b.Cell == "gru" {
		return []*graph.Tensor{b.GRU(projected, c.recurrent.apply(b, state[0], graph.Fused{}), state[0])}
	}
	hidden, cell := b.LSTM(c.recurrent.apply(b, state[0], graph.Fused{Residual: projected}), state[1])
	return []*graph.Tensor{hidden, cell}
}

// zeros returns n states of zeros, [sentences x size].
func zeros(b *builder, s *sequences, n, size int) (states []*graph.Tensor) {
	for range n {
		states = append(states, b.Zeros(s.firsts, size))
	}
	return states
}

// scan returns the hidden state at each row of x [rows x in].
func (c cell) scan(b *builder, x *graph.Tensor, s *sequences, timeline *graph.Timeline) *graph.Tensor {
	projected := c.input.apply(b, x, graph.Fused{})
	return b.Scan(timeline, zeros(b, s, c.states, c.size), func(step *graph.Step, state []*graph.Tensor) (*graph.Tensor, []*graph.Tensor) {
		state = c.advance(b, b.At(projected, step), state)
		return state[0], state
	})
}

type rnn struct {
	forwards, backwards, decoder []cell
	bridges                      []linear // from the encoder's last states to each decoder layer's first
	keys, query                  linear   // query and vector are for additive attention
	vector                       *param
	feed, combine                linear
}

func newRNN(n *Network, outputWidth int) *rnn {
	r, h := new(rnn), n.Hidden
	for i, in := 0, n.Width; i < n.EncoderLayers; i, in = i+1, h {
		r.forwards = append(r.forwards, n.newCell(fmt.Sprint("encoder.", i, ".forwards"), in, h/2))
		r.backwards = append(r.backwards, n.newCell(fmt.Sprint("encoder.", i, ".backwards"), in, h/2))
	}
	for i, in := 0, n.Width; i < n.DecoderLayers; i, in = i+1, h {
		r.decoder = append(r.decoder, n.newCell(fmt.Sprint("decoder.", i), in, h))
		r.bridges = append(r.bridges, n.newLinear(fmt.Sprint("decoder.", i, ".bridge"), h, h))
	}
	if n.InputFeeding {
		r.feed = n.newProjection("decoder.0.feed", outputWidth, r.decoder[0].input.weight.cols)
	}
	r.keys = n.newProjection("decoder.attention.keys", h, h)
	if n.Attention == "additive" {
		r.query, r.vector = n.newLinear("decoder.attention.query", h, h), n.add("decoder.attention.vector", 1, h, xavier(h, 1))
	}
	r.combine = n.newLinear("decoder.attention.combine", 2*h, outputWidth)
	return r
}

// encode returns the keys beside the values, [source rows x 2 hidden], and then the decoder's first
// state: that of each layer, and the attentional state if it is fed, each with a row for a sentence.
func (r *rnn) encode(b *builder, source *sequences) []*graph.Tensor {
	x := b.embed(b.source, source) // [source rows x width]
	var forwards, backwards *graph.Tensor
	for i := range r.forwards {
		forwards = r.forwards[i].scan(b, x, source, source.timeline(b.Graph, false))
		backwards = r.backwards[i].scan(b, x, source, source.timeline(b.Graph, true))
		x = b.Activate(b.Concat(forwards, backwards), kernel.Identity, b.dropout.Units) // [source rows x hidden]
	}
	memory := []*graph.Tensor{b.Concat(r.keys.apply(b, x, graph.Fused{}), x)}
	summary := b.Concat(b.Rows(forwards, source.lasts), b.Rows(backwards, source.firsts))
	for i, layer := range r.decoder {
		memory = append(memory, b.Activate(r.bridges[i].apply(b, summary, graph.Fused{}), kernel.Tanh, 0))
		memory = append(memory, zeros(b, source, layer.states-1, layer.size)...)
	}
	if b.InputFeeding {
		memory = append(memory, zeros(b, source, 1, r.feed.weight.rows)...)
	}
	return memory
}

// project does the part of the first layer's work that needs no state.
func (r *rnn) project(b *builder, target *sequences) *graph.Tensor {
	return r.decoder[0].input.apply(b, b.embed(b.target, target), graph.Fused{})
}

// advance takes one step. It returns the attentional state, [rows x output width], and the next state.
func (r *rnn) advance(b *builder, projected, kv *graph.Tensor, spans *graph.Input, state []*graph.Tensor) (*graph.Tensor, []*graph.Tensor) {
	if b.InputFeeding {
		projected = r.feed.apply(b, state[len(state)-1], graph.Fused{Residual: projected})
	}
	var next []*graph.Tensor
	var hidden *graph.Tensor
	for i, layer := range r.decoder {
		if i > 0 {
			projected = layer.input.apply(b, b.Activate(hidden, kernel.Identity, b.dropout.Units), graph.Fused{})
		}
		advanced := layer.advance(b, projected, state[len(next):])
		hidden, next = advanced[0], append(next, advanced...)
	}
	query := hidden
	if r.vector != nil {
		query = r.query.apply(b, hidden, graph.Fused{})
	}
	context := b.CrossAttention(query, kv, b.param(r.vector), spans, 1)
	attentional := b.Activate(r.combine.apply(b, b.Concat(hidden, context), graph.Fused{}), kernel.Tanh, b.dropout.Units)
	if b.InputFeeding {
		next = append(next, attentional)
	}
	return attentional, next
}

func (r *rnn) teach(b *builder, target *sequences, memory []*graph.Tensor) *graph.Tensor {
	projected := r.project(b, target)
	return b.Scan(target.timeline(b.Graph, false), memory[1:], func(step *graph.Step, state []*graph.Tensor) (*graph.Tensor, []*graph.Tensor) {
		return r.advance(b, b.At(projected, step), memory[0], step.Spans, state)
	})
}

func (r *rnn) step(b *builder, in *stepInputs, memory []*graph.Tensor) *graph.Tensor {
	var caches []*graph.Cache
	var state []*graph.Tensor
	for i, first := range memory[1:] {
		caches = append(caches, in.newCache())
		state = append(state, b.Recall(caches[i], first, in.previous))
	}
	attentional, next := r.advance(b, r.project(b, in.sequences), memory[0], in.crossSpans, state)
	for i, cache := range caches {
		b.Remember(cache, next[i])
	}
	return attentional
}
