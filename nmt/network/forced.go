package network

import (
	"github.com/tandem-mt/tandem/nmt/internal/graph"
	"github.com/tandem-mt/tandem/nmt/kernel"
)

// forced is a graph that reads whole sentence pairs, by teacher forcing. It has a row for each piece of
// each target and one for its end.
type forced struct {
	*graph.Graph
	start          int32
	source, target *sequences
	outputs        graph.Ensemble
}

// newForced builds the graph. finish adds what follows the output layers, and returns the loss, if any.
func newForced(backend kernel.Backend, members []*Bound, dropout Dropout, finish func(*graph.Graph, graph.Ensemble) *graph.Tensor) (f *forced, err error) {
	f = &forced{start: members[0].Start}
	f.Graph, err = graph.Build(backend, func(g *graph.Graph) *graph.Tensor {
		f.source, f.target, f.outputs = newSequences(g), newSequences(g), nil
		for _, member := range members {
			b := member.in(g, dropout)
			f.outputs = append(f.outputs, b.outputLayer(b.body.teach(b, f.target, b.body.encode(b, f.source))))
		}
		return finish(g, f.outputs)
	})
	return f, err
}

func (f *forced) run(sources, targets [][]int32) error {
	source, target := packEnded(sources), new(packed)
	for _, pieces := range targets {
		target.add([]int32{f.start}, pieces)
	}
	f.source.set(source, source)
	f.target.set(target, source)
	return f.Run()
}

// Logits returns the logits [len(target)+1 x vocabulary] of each piece of target and of its end.
func Logits(backend kernel.Backend, members []*Bound, source, target []int32) ([]float32, error) {
	var logits *graph.Tensor
	f, err := newForced(backend, members, Dropout{}, func(g *graph.Graph, outputs graph.Ensemble) *graph.Tensor {
		logits = g.Logits(outputs)
		return nil
	})
	if err == nil {
		err = f.run([][]int32{source}, [][]int32{target})
	}
	if err != nil {
		return nil, err
	}
	return kernel.Download(backend, logits.Value), nil
}

// Scorer gives the probability of sentence pairs under an ensemble of constant networks.
type Scorer struct {
	backend  kernel.Backend
	forced   *forced
	gold     *graph.Input
	logProbs *graph.Tensor
}

// NewScorer builds a scorer.
func NewScorer(backend kernel.Backend, members []*Bound) (s *Scorer, err error) {
	s = &Scorer{backend: backend}
	s.forced, err = newForced(backend, members, Dropout{}, func(g *graph.Graph, outputs graph.Ensemble) *graph.Tensor {
		s.gold = g.Input()
		s.logProbs = g.Likelihood(outputs, s.gold)
		return nil
	})
	return s, err
}

// Score returns the natural log-probability of each target.
func (s *Scorer) Score(batch Batch) ([]float64, error) {
	gold := packEnded(batch.Targets)
	s.gold.SetInts(gold.tokens, 1)
	if err := s.forced.run(batch.Sources, batch.Targets); err != nil {
		return nil, err
	}
	rows, logProbs := kernel.Download(s.backend, s.logProbs.Value), make([]float64, len(batch.Targets))
	for i := range logProbs {
		for _, logProb := range rows[gold.starts[i]:gold.starts[i+1]] {
			logProbs[i] += float64(logProb)
		}
	}
	return logProbs, nil
}
