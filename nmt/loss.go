package nmt

import (
	"slices"

	"github.com/tandem-mt/tandem/nmt/internal/graph"
	"github.com/tandem-mt/tandem/nmt/kernel"
)

// lossGraph scores whole sentence pairs by teacher forcing. If its network has gradients, each run
// adds to them that of the mean label-smoothed cross-entropy of a target piece.
type lossGraph struct {
	*graph.Graph
	backend                   kernel.Backend
	source, target            *sequences
	crossSpans, gold, weights *graph.Input
	losses                    *graph.Tensor // [target rows x 2]
}

func newLossGraph(backend kernel.Backend, t *transformer, net network, smoothing float32) (*lossGraph, error) {
	l := &lossGraph{backend: backend}
	var err error
	l.Graph, err = net.build(backend, func(n *network) *graph.Tensor {
		l.source, l.target, l.crossSpans, l.gold = newSequences(n), newSequences(n), n.Input(), n.Input()
		output := t.decode(n, l.target, t.encode(n, l.source), l.crossSpans, func(_ int, qkv *graph.Tensor) *graph.Tensor {
			return n.SelfAttention(qkv, l.target.spans, t.Heads, true)
		})
		if n.grads == nil {
			l.losses = n.CrossEntropy(output, l.gold, nil, smoothing)
			return nil
		}
		l.weights = n.Input()
		l.losses = n.CrossEntropy(output, l.gold, l.weights, smoothing)
		return l.losses
	})
	return l, err
}

// run returns the negative natural log-probability of the batch's targets.
func (l *lossGraph) run(b *batch) (nll float64, err error) {
	l.source.set(&b.source)
	l.target.set(&b.target)
	l.crossSpans.SetInts(b.target.spans(&b.source), kernel.SpanCols)
	l.gold.SetInts(b.gold, 1)
	if l.weights != nil {
		l.weights.SetFloats(slices.Repeat([]float32{1 / float32(len(b.gold))}, len(b.gold)), 1)
	}
	if err := l.Run(); err != nil {
		return 0, err
	}
	for _, loss := range download(l.backend, l.losses.Value.ColSlice(1, 2)) {
		nll += float64(loss)
	}
	return nll, nil
}
