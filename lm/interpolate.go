package lm

// Linear interpolation: Jelinek and Mercer 1980, "Interpolated estimation of Markov source
// parameters from sparse data", merged into one back-off model as in Stolcke 2002, "SRILM - an
// extensible language modeling toolkit".
//
//	p(w | h) = Σ weight(i) p_i(w | h)
//
// A model gives no probability to a word that only other models have, so the mixture sums to 1
// over the union of the vocabularies. Unknown stands for the words that no model has.

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tandem-mt/tandem/core/text"
)

// FitWeights finds, by expectation maximisation, the mixture weights that give some lines of
// tokenised text their lowest perplexity. It leaves out words that no model has, since each model
// scores them by the size of its own vocabulary. The total is the mixture's on the remaining words.
func FitWeights(ctx context.Context, models []*Model, lines []string) (weights []float64, _ Total, _ error) {
	probs := make([][]float64, len(models)) // [model][token]
	for i, m := range models {
		var words []Word
		for _, line := range lines {
			words = m.AppendSentence(words, line)
		}
		if len(words) == len(lines) {
			return nil, Total{}, errors.New("the development text has no words")
		}
		probs[i] = make([]float64, len(words))
		for t, result := range m.ScoreSentences(nil, words, m.BeginState()) {
			if words[t] != Unknown {
				probs[i][t] = exp10(result.Score)
			}
		}
		weights = append(weights, 1/float64(len(models)))
	}
	if len(models) == 0 {
		return nil, Total{}, errors.New("there are no models to interpolate")
	}

	const tolerance, maxIterations = 1e-7, 1000
	for iteration := 1; ; iteration++ {
		var total Total
		shares := make([]float64, len(models))
		for t := range probs[0] {
			var p float64
			for i, weight := range weights {
				p += float64(weight * probs[i][t])
			}
			if p == 0 {
				continue
			}
			for i, weight := range weights {
				shares[i] += weight * probs[i][t] / p
			}
			total.Known += math.Log10(p)
			total.Tokens++
		}
		var change float64
		for i := range shares {
			shares[i] /= float64(total.Tokens)
			change = max(change, math.Abs(shares[i]-weights[i]))
		}
		if err := ctx.Err(); err != nil || total.Tokens == 0 || change < tolerance || iteration == maxIterations {
			return weights, total, err
		}
		weights = shares
	}
}

func exp10(score float32) float64 { return math.Exp(float64(score) * math.Ln10) }

// CheckWeights reports whether some numbers can weigh a mixture of the given number of models.
func CheckWeights(weights []float64, models int) error {
	if len(weights) != models || models == 0 {
		return fmt.Errorf("there are %d weights for %d models", len(weights), models)
	}
	if !(slices.Min(weights) > 0 && slices.Max(weights) <= math.MaxFloat32) { // also false for NaN
		return fmt.Errorf("weights must be finite and above 0: %v", weights)
	}
	return nil
}

// A component is one model of a mixture.
type component struct {
	*Model
	weight       float64
	toMix, toOwn []Word
}

// Interpolate merges models, which may differ in order and vocabulary, into one in the hashed
// layout. Weights are scaled to sum to 1. Every n-gram that some model lists gets exactly the
// mixture's probability; the others back off, with weights that make each distribution sum to 1.
func Interpolate(ctx context.Context, models []*Model, weights []float64) (*Model, error) {
	if err := CheckWeights(weights, len(models)); err != nil {
		return nil, err
	}
	parts, vocab, err := unite(models, weights)
	if err != nil {
		return nil, err
	}
	var room []int
	for _, m := range models {
		room = append(room, make([]int, max(m.Order()-len(room), 0))...)
		for i, count := range m.Counts() {
			room[i] += count
		}
	}
	mix, err := newHashed(vocab, room)
	if err != nil {
		return nil, err
	}
	defer mix.Close()

	unigrams := &block{order: 1}
	for w := range Word(vocab.len()) {
		unigrams.add([]Word{w}, 0, 0)
	}
	if err := mix.addMixed(ctx, unigrams, parts); err != nil {
		return nil, err
	}
	for n := 2; n <= len(room); n++ {
		for _, part := range parts {
			if err := mix.addMissing(ctx, n, part, parts); err != nil {
				return nil, err
			}
		}
		mix.normalize(n)
	}
	return Build(ctx, mix) // without the room that shared n-grams left empty
}

// unite numbers the words of all models.
func unite(models []*Model, weights []float64) ([]component, *vocabulary, error) {
	var sum float64
	for _, weight := range weights {
		sum += weight
	}
	union, parts := text.NewVocab(), make([]component, len(models))
	var tokens []string
	for i, m := range models {
		parts[i] = component{Model: m, weight: weights[i] / sum, toMix: []Word{Unknown, Begin, End}}
		for w := Word(markers); int(w) < m.vocab.len(); w++ {
			id := union.AddBytes(m.vocab.spelling(w))
			if parts[i].toMix = append(parts[i].toMix, markers+Word(id)); int(id) == len(tokens) {
				tokens = append(tokens, union.Word(id))
			}
		}
	}
	for i := range parts {
		parts[i].toOwn = make([]Word, markers+len(tokens))
		for own, w := range parts[i].toMix {
			parts[i].toOwn[w] = Word(own)
		}
	}
	vocab, err := newVocabulary(tokens)
	return parts, vocab, err
}

// addMissing adds the n-grams of order n that one part has and m lacks.
func (m *Model) addMissing(ctx context.Context, n int, part component, parts []component) error {
	if n > part.Order() {
		return nil
	}
	for b, err := range part.blocks(ctx, n) {
		if err != nil {
			return err
		}
		for i, w := range b.words {
			b.words[i] = part.toMix[w]
		}
		missing := newBlock(n)
		for i, q := range m.scoreLast(b, func(w Word) Word { return w }) {
			if int(q.Result.Length) < n {
				missing.add(b.ngram(i), 0, 0)
			}
		}
		if err := m.addMixed(ctx, missing, parts); err != nil {
			return err
		}
	}
	return nil
}

// scoreLast scores the last word of each n-gram after the others.
func (m *Model) scoreLast(b *block, own func(Word) Word) []Query {
	queries := make([]Query, b.len())
	for k := range b.order {
		for i := range queries {
			queries[i].Word = own(b.words[i*b.order+k])
		}
		m.ScoreBatch(queries)
	}
	return queries
}

// addMixed adds n-grams with the mixture's probabilities.
func (m *Model) addMixed(ctx context.Context, b *block, parts []component) error {
	probs := make([]float64, b.len())
	for _, part := range parts {
		for i, q := range part.scoreLast(b, func(w Word) Word { return part.toOwn[w] }) {
			if q.Word != Unknown || b.ngram(i)[b.order-1] == Unknown {
				probs[i] += float64(part.weight * exp10(q.Result.Score))
			}
		}
	}
	for i, p := range probs {
		b.probs[i] = log10(p)
	}
	return m.add(ctx, b)
}

// normalize sets the back-off weights of the contexts of order n's n-grams, where the sums are over
// the words listed after h:
//
//	b(h) = (1 - Σ p(w | h)) / (1 - Σ p(w | h without its first word))
func (m *Model) normalize(n int) {
	below, l := &m.levels[n-1], &m.levels[n]
	listed := make([][2]float64, below.Nodes)
	for node := range m.nodes(n) {
		if m.lastWord(n, node) != Begin { // it is never predicted, so its probability is arbitrary
			sums := &listed[m.contextOf(n, node)]
			sums[0] += exp10(l.float(node, &l.prob))
			sums[1] += exp10(below.float(l.suffixOf(node), &below.prob))
		}
	}
	const least = 1e-9 // what is left may be lost in the rounding of the probabilities
	for node := range m.nodes(n - 1) {
		backoff := math.Log10(max(1-listed[node][0], least) / max(1-listed[node][1], least))
		m.setWeights(State{node, uint32(n - 1)}, below.float(node, &below.prob), float32(backoff))
	}
}
