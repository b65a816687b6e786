package nmt

// Two ways to join models, such as a general one and its adapted child: searching with all of them
// (Freitag and Al-Onaizan, "Fast Domain Adaptation for Neural Machine Translation", 2016), and
// interpolating their parameters (Wortsman et al., "Robust Fine-Tuning of Zero-Shot Models", 2022).

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tandem-mt/tandem/nmt/network"
)

// Ensemble is WeightedEnsemble with equal weights.
func Ensemble(first *Model, others ...*Model) (*Model, error) {
	return WeightedEnsemble(append([]*Model{first}, others...), nil)
}

// Combine is [WeightedEnsemble] for the way "ensemble", and [Interpolate] for "interpolate".
func Combine(way string, models []*Model, weights []float64) (*Model, error) {
	switch way {
	case "ensemble":
		return WeightedEnsemble(models, weights)
	case "interpolate":
		return Interpolate(models, weights)
	}
	return nil, fmt.Errorf("%q is neither ensemble nor interpolate", way)
}

// Shares scales the weights of some models so that they add up to 1. No weights stand for equal ones.
func Shares(weights []float64, models int) ([]float64, error) {
	if len(weights) == 0 {
		weights = slices.Repeat([]float64{1}, models)
	}
	total := sum(weights)
	switch {
	case len(weights) != models:
		return nil, fmt.Errorf("there are %d weights for %d models", len(weights), models)
	case !(total > 0) || math.IsInf(total, 1) || slices.Min(weights) < 0:
		return nil, errors.New("each weight must be finite and at least 0, and one above 0")
	}
	shares := make([]float64, models)
	for i, w := range weights {
		shares[i] = w / total
	}
	return shares, nil
}

// WeightedEnsemble returns a model that searches with all the given ones, by the weighted mean of their
// log-probabilities. Their architectures may differ, but not their vocabularies. A model of weight 0 is
// left out, and the members of one that is an ensemble share its weight. The shortlist allows what any of theirs does.
func WeightedEnsemble(models []*Model, weights []float64) (*Model, error) {
	shares, err := Shares(weights, len(models))
	if err != nil {
		return nil, err
	}
	first := models[0]
	all := &Model{Vocabularies: first.Vocabularies, SourceLanguage: first.SourceLanguage}
	for i, m := range models {
		if !samePieces(m.Vocabularies.Source, first.Vocabularies.Source) || !samePieces(m.Vocabularies.Target, first.Vocabularies.Target) ||
			m.Members[0].Start != first.Members[0].Start {
			return nil, fmt.Errorf("model %d has other vocabularies than the first: train it with init or vocab.target set to the first", i+1)
		}
		if float32(shares[i]) == 0 {
			continue
		}
		inner, err := Shares(m.Shares, len(m.Members))
		if err != nil {
			return nil, err
		}
		for j, member := range m.Members {
			all.Members, all.Shares = append(all.Members, member), append(all.Shares, shares[i]*inner[j])
		}
		all.LongestSource, all.SingleSentences = max(all.LongestSource, m.LongestSource), all.SingleSentences || m.SingleSentences
		all.TrainedOnCopies = all.TrainedOnCopies || m.TrainedOnCopies
		all.Tags, all.shortlist = sortedUnion(all.Tags, m.Tags), all.shortlist.union(m.shortlist)
	}
	if slices.Min(all.Shares) == slices.Max(all.Shares) {
		all.Shares = nil
	}
	return all, nil
}

// Interpolate returns one network whose parameters are the weighted mean of the models'. They must have
// one architecture and the same vocabularies. The result is of use only if they descend from one model.
func Interpolate(models []*Model, weights []float64) (*Model, error) {
	all, err := WeightedEnsemble(models, weights)
	if err != nil {
		return nil, err
	}
	for i, m := range models {
		if slices.ContainsFunc(m.Members, func(member Member) bool { return !sameShape(member, models[0].Members[0]) }) {
			return nil, fmt.Errorf("model %d has another architecture than the first, so they can only form an ensemble", i+1)
		}
	}
	shares, err := Shares(all.Shares, len(all.Members))
	if err != nil {
		return nil, err
	}
	mixed := Member{all.Members[0].Network, map[string]network.Tensor{}}
	for name, tensor := range all.Members[0].Tensors {
		values := make([]float32, len(tensor.Data))
		for i, member := range all.Members {
			for j, value := range member.Tensors[name].Data {
				values[j] += float32(shares[i] * float64(value))
			}
		}
		mixed.Tensors[name] = network.Tensor{Shape: tensor.Shape, Data: values}
	}
	all.Members, all.Shares = []Member{mixed}, nil
	return all, nil
}

// sameShape compares two architectures but for the keys of the other kind of model.
func sameShape(first, second Member) bool {
	a, b := first.Architecture, second.Architecture
	if a.Kind == network.RNN {
		a.FeedForward, a.Heads, a.Norm, a.Activation = b.FeedForward, b.Heads, b.Norm, b.Activation
	} else {
		a.Cell, a.Hidden, a.Attention, a.InputFeeding = b.Cell, b.Hidden, b.Attention, b.InputFeeding
	}
	return a == b
}
