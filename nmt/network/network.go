package network

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/tandem-mt/tandem/nmt/internal/graph"
	"github.com/tandem-mt/tandem/nmt/kernel"
)

// maxParameters is 8 GB of weights, of which training holds six copies.
const maxParameters = 2_000_000_000

// Network is an architecture laid out for two vocabularies. It holds no weights.
type Network struct {
	Architecture
	layout
	source, target, output *param // the tables, [vocabulary x width], which may be one
	outputBias             *param
	body                   body
}

// body is what lies between the embeddings and the output layer.
type body interface {
	// encode returns the memory: all that the decoder needs of the source.
	encode(b *builder, source *sequences) []*graph.Tensor
	// teach returns the state that predicts the piece after each row of target, [target rows x output width].
	teach(b *builder, target *sequences, memory []*graph.Tensor) *graph.Tensor
	// step is teach for one new piece of each hypothesis.
	step(b *builder, in *stepInputs, memory []*graph.Tensor) *graph.Tensor
}

// New lays out a network for vocabularies of the given sizes.
func New(a Architecture, sourceSize, targetSize int) (*Network, error) {
	if err := a.Check(); err != nil {
		return nil, err
	}
	if a.Tie == "all" && sourceSize != targetSize {
		return nil, &SettingError{"tie", `"all" needs one vocabulary for both languages`}
	}
	if a.Start < 0 || int(a.Start) >= targetSize {
		return nil, fmt.Errorf("the start piece %d is not in the vocabulary", a.Start)
	}
	n := &Network{Architecture: a}
	table := func(name string, rows, cols int) *param {
		return n.add(name, rows, cols, normal(1/math.Sqrt(float64(cols))))
	}
	if a.Tie == "all" {
		n.source = table("embeddings", sourceSize, a.Width)
		n.target = n.source
	} else {
		n.source, n.target = table("embeddings.source", sourceSize, a.Width), table("embeddings.target", targetSize, a.Width)
	}
	outputWidth := a.Width
	if a.Kind == Transformer {
		n.body = newTransformer(n)
	} else {
		if a.Tie == "none" {
			outputWidth = a.Hidden
		}
		n.body = newRNN(n, outputWidth)
	}
	if n.output = n.target; a.Tie == "none" {
		n.output = table("output.weight", targetSize, outputWidth)
	}
	n.outputBias = n.add("output.bias", 1, targetSize, constant(0))
	if n.size > maxParameters {
		return nil, &SettingError{"width", fmt.Sprintf("the model would have %d parameters, and the limit is %d", n.size, maxParameters)}
	}
	return n, nil
}

// Parts returns the views of all [1 x Size] that hold the named tensors, and those under prefixes
// such as "encoder.0". "output" includes a table that the output layer shares. A name that matches
// nothing is an error of the setting "freeze".
func (n *Network) Parts(all kernel.Matrix, names []string) (views []kernel.Matrix, err error) {
	for _, name := range names {
		before := len(views)
		for _, p := range n.params {
			if p.name == name || strings.HasPrefix(p.name, name+".") || name == "output" && p == n.output {
				views = append(views, all.Reshape(p.offset, p.rows, p.cols))
			}
		}
		if len(views) == before {
			return nil, &SettingError{"freeze", fmt.Sprintf("the model has no part %q", name)}
		}
	}
	return views, nil
}

// Bound is a network with weights on a back end.
type Bound struct {
	*Network
	values, grads map[*param]kernel.Matrix // grads is nil outside training
	encodings     kernel.Matrix
	// Share is its weight in an ensemble. If it is 0 in all members, they count alike.
	Share float32
}

// Trainable binds weights and their gradients, both [1 x Size], for sentences of up to length rows.
func (n *Network) Trainable(backend kernel.Backend, weights, grads kernel.Matrix, length int) *Bound {
	return &Bound{n, n.views(weights), n.views(grads), n.encodings(backend, length), 0}
}

// Constant binds weights that will not change. Back ends of one kind may share the result.
func (n *Network) Constant(backend kernel.Backend, weights kernel.Matrix, length int) *Bound {
	b := &Bound{Network: n, values: n.views(weights), encodings: n.encodings(backend, length)}
	for p, m := range b.values {
		b.values[p] = backend.Constant(m)
	}
	return b
}

// Refresh tells a constant network that is not in use that its weights have changed after all.
func (b *Bound) Refresh(backend kernel.Backend) {
	for _, m := range b.values {
		backend.Refresh(m)
	}
}

// Dropout is the regularisation of training.
type Dropout struct {
	Units float32 // of embeddings and of the layers' outputs
	Words float32 // of whole embeddings
}

// builder adds a bound network's ops to a graph.
type builder struct {
	*graph.Graph
	*Bound
	dropout Dropout
	tensors map[*param]*graph.Tensor
}

func (b *Bound) in(g *graph.Graph, dropout Dropout) *builder {
	return &builder{g, b, dropout, map[*param]*graph.Tensor{}}
}

// param returns p's one node in the graph, or nil for nil.
func (b *builder) param(p *param) *graph.Tensor {
	if p != nil && b.tensors[p] == nil {
		b.tensors[p] = b.Param(b.values[p], b.grads[p])
	}
	return b.tensors[p]
}

// embed returns [rows x width].
func (b *builder) embed(table *param, s *sequences) *graph.Tensor {
	// A table that also makes the logits has small entries, which are scaled up for the input.
	scale := float32(math.Sqrt(float64(b.Width)))
	if b.UnscaledEmbeddings || b.Kind == RNN && b.Tie == "none" {
		scale = 1
	}
	return b.Embed(b.param(table), s.tokens, graph.Embedding{
		Scale: scale, Positions: s.positions, Encodings: b.encodings, Dropout: b.dropout.Units, WordDropout: b.dropout.Words,
	})
}

func (b *builder) outputLayer(hidden *graph.Tensor) graph.OutputLayer {
	return graph.OutputLayer{Hidden: hidden, Table: b.param(b.output), Bias: b.param(b.outputBias), Share: b.Share}
}

// linear is a weight matrix [in x out], with a bias or without.
type linear struct{ weight, bias *param }

func (l *layout) newProjection(name string, in, out int) linear {
	return linear{weight: l.add(name+".weight", in, out, xavier(in, out))}
}

func (l *layout) newLinear(name string, in, out int) linear {
	return linear{l.newProjection(name, in, out).weight, l.add(name+".bias", 1, out, constant(0))}
}

func (l linear) apply(b *builder, x *graph.Tensor, then graph.Fused) *graph.Tensor {
	return b.Linear(x, b.param(l.weight), b.param(l.bias), then)
}

type layerNorm struct{ gain, bias *param }

func (l *layout) newLayerNorm(name string, width int) layerNorm {
	return layerNorm{l.add(name+".gain", 1, width, constant(1)), l.add(name+".bias", 1, width, constant(0))}
}

// apply returns x itself if l is the zero layerNorm.
func (l layerNorm) apply(b *builder, x *graph.Tensor) *graph.Tensor {
	if l.gain == nil {
		return x
	}
	return b.LayerNorm(x, b.param(l.gain), b.param(l.bias), cmp.Or(b.NormEpsilon, 1e-5), b.Norm == "pre")
}
