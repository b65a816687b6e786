package network

import (
	"github.com/tandem-mt/tandem/core/subword"
	"github.com/tandem-mt/tandem/nmt/internal/graph"
	"github.com/tandem-mt/tandem/nmt/kernel"
)

// forced is a graph that reads whole sentence pairs, by teacher forcing.
type forced struct {
	*graph.Graph
	backend        kernel.Backend
	start          int32
	source, target *sequences
	result         *graph.Tensor
}

// newForced builds the graph. finish returns its result, and whether that is a loss.
func newForced(backend kernel.Backend, members []*Bound, dropout Dropout, finish func(*graph.Graph, graph.Ensemble) (*graph.Tensor, bool)) (f *forced, err error) {
	f = &forced{backend: backend, start: members[0].Start}
	f.Graph, err = graph.Build(backend, func(g *graph.Graph) *graph.Tensor {
		f.source, f.target = newSequences(g), newSequences(g)
		var outputs graph.Ensemble
		for _, member := range members {
			b := member.in(g, dropout)
			outputs = append(outputs, b.outputLayer(b.body.teach(b, f.target, b.body.encode(b, f.source))))
		}
		var isLoss bool
		if f.result, isLoss = finish(g, outputs); isLoss {
			return f.result
		}
		return nil
	})
	return f, err
}

// run returns the result, which has a row for each piece of each target and one for its end.
func (f *forced) run(batch Batch) ([]float32, error) {
	source, target := packSources(batch.Sources), new(packed)
	for _, pieces := range batch.Targets {
		target.add([]int32{f.start}, pieces)
	}
	f.source.set(source, source)
	f.target.set(target, source)
	if err := f.Run(); err != nil {
		return nil, err
	}
	return kernel.Download(f.backend, f.result.Value), nil
}

// Logits returns the logits [len(target)+1 x vocabulary] of each piece of target and of its end.
func Logits(backend kernel.Backend, members []*Bound, source, target []int32) ([]float32, error) {
	f, err := newForced(backend, members, Dropout{}, func(g *graph.Graph, outputs graph.Ensemble) (*graph.Tensor, bool) {
		return g.Logits(outputs), false
	})
	if err != nil {
		return nil, err
	}
	return f.run(Batch{Sources: [][]int32{source}, Targets: [][]int32{target}})
}

// Loss scores sentence pairs.
type Loss struct {
	forced        *forced
	gold, weights *graph.Input
}

// NewLoss builds the loss of an ensemble of constant networks, or of one trainable network. Each run
// then adds to its gradients that of the label-smoothed cross-entropy, summed with the batch's weights.
func NewLoss(backend kernel.Backend, members []*Bound, dropout Dropout, smoothing float32) (l *Loss, err error) {
	l = new(Loss)
	l.forced, err = newForced(backend, members, dropout, func(g *graph.Graph, outputs graph.Ensemble) (*graph.Tensor, bool) {
		if l.gold = g.Input(); members[0].grads != nil {
			l.weights = g.Input()
		}
		return g.CrossEntropy(outputs, l.gold, l.weights, smoothing), l.weights != nil
	})
	return l, err
}

// Run returns the natural log-probability of each target. The seed decides dropout.
func (l *Loss) Run(batch Batch, seed int32) ([]float64, error) {
	var gold []int32
	var weights []float32
	for i, target := range batch.Targets {
		gold = append(append(gold, target...), subword.EOS)
		for l.weights != nil && len(weights) < len(gold) {
			weights = append(weights, batch.Weights[i])
		}
	}
	l.forced.Seed.SetInts([]int32{seed}, 1)
	l.gold.SetInts(gold, 1)
	if l.weights != nil {
		l.weights.SetFloats(weights, 1)
	}
	losses, err := l.forced.run(batch) // [rows x 2]
	if err != nil {
		return nil, err
	}
	logProbs := make([]float64, len(batch.Targets))
	for i, target := range batch.Targets {
		for range len(target) + 1 {
			logProbs[i], losses = logProbs[i]-float64(losses[1]), losses[2:]
		}
	}
	return logProbs, nil
}
