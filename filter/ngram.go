package filter

import (
	"cmp"
	"context"
	"math"
	"runtime"
	"slices"
	"strconv"

	"github.com/tandem-mt/tandem/lm"
)

// An alphabet maps tokens to a few symbols: the frequent ones to their own, the others to that of their shape.
type alphabet map[uint64]int32

const shapes = int32(tag) + 1

func (t *token) casedKey() uint64 { return t.key + uint64(t.shape) }

// endingKey stands for the words of one shape that end alike, which are often one part of speech.
func (t *token) endingKey() uint64 {
	key := uint64(t.shape) + 1
	for _, b := range []byte(t.text[max(0, len(t.text)-2):]) {
		key = extend(key, rune(b))
	}
	return key
}

// newAlphabet takes up to size tokens and endings that stand at least minCount times in the lines.
func newAlphabet(lines []string, size, minCount int, endings bool) alphabet {
	counts := map[uint64]int{}
	var s sentence
	for _, line := range lines {
		s.parse(line)
		for i := range s.tokens {
			if t := &s.tokens[i]; t.shape != number {
				key := t.casedKey()
				if counts[key]++; endings && counts[key] == 1 {
					counts[t.endingKey()]++
				}
			}
		}
	}
	var keys []uint64
	for key, count := range counts {
		if count >= minCount {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, func(a, b uint64) int { return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b)) })
	a := alphabet{}
	for _, key := range head(keys, size) {
		a[key] = shapes + int32(len(a))
	}
	return a
}

func (a alphabet) size() int { return int(shapes) + len(a) }

func (a alphabet) symbol(t *token) int32 {
	if symbol, ok := a[t.casedKey()]; ok {
		return symbol
	}
	if symbol, ok := a[t.endingKey()]; ok {
		return symbol
	}
	return int32(t.shape)
}

// ngrams holds a Kneser-Ney model of an alphabet's symbols for each fold of sentences, learned from the other folds.
type ngrams struct {
	alphabet
	folds []ngramFold
}

type ngramFold struct {
	model    *lm.Model
	words    []lm.Word // by symbol, and last the end of a sentence
	unigrams []float64 // likewise: log relative frequencies
}

func learnNgrams(ctx context.Context, job Job, a alphabet, lines []string, order, folds int) (*ngrams, error) {
	symbols, foldOf := make([][]int32, len(lines)), make([]int, len(lines))
	var s sentence
	for i, line := range lines {
		s.parse(line)
		symbols[i], foldOf[i] = make([]int32, len(s.tokens)), s.fold(folds)
		for j := range s.tokens {
			symbols[i][j] = a.symbol(&s.tokens[j])
		}
	}
	n := &ngrams{a, make([]ngramFold, folds)}
	for fold := range n.folds {
		others := [][]int32{{int32(lower)}} // a model needs some text
		for i, sentence := range symbols {
			if foldOf[i] != fold {
				others = append(others, sentence)
			}
		}
		if err := n.folds[fold].learn(ctx, job, a.size(), others, order); err != nil {
			return nil, err
		}
		runtime.AddCleanup(n, func(model *lm.Model) { model.Close() }, n.folds[fold].model)
	}
	return n, nil
}

func (f *ngramFold) learn(ctx context.Context, job Job, size int, sentences [][]int32, order int) error {
	options := lm.DefaultOptions()
	options.Order, options.Memory, options.Threads, options.TempDir = order, 256, 1, job.TempDir
	estimator, err := lm.NewEstimator(options)
	if err != nil {
		return err
	}
	defer estimator.Close()
	names, counts, total := make([]string, size), make([]float64, size+1), 0.0
	for symbol := range names {
		names[symbol] = strconv.Itoa(symbol)
	}
	var tokens []string
	for _, sentence := range sentences {
		tokens = tokens[:0]
		for _, symbol := range sentence {
			tokens = append(tokens, names[symbol])
			counts[symbol]++
		}
		counts[size], total = counts[size]+1, total+float64(len(sentence)+1)
		if err := estimator.Add(tokens); err != nil {
			return err
		}
	}
	estimate, err := estimator.Estimate(ctx)
	if err != nil {
		return err
	}
	if f.model, err = lm.Build(ctx, estimate); err != nil {
		return err
	}
	for _, name := range names {
		f.words = append(f.words, f.model.Word(name))
	}
	f.words = append(f.words, lm.End)
	for _, count := range counts {
		f.unigrams = append(f.unigrams, math.Log((count+0.5)/(total+0.5*float64(len(counts)))))
	}
	return nil
}

// score visits each token and then the end of the sentence, with its log probability in context and by itself.
func (n *ngrams) score(s *sentence, visit func(inContext, alone float64)) {
	f := &n.folds[s.fold(len(n.folds))]
	state := f.model.BeginState()
	for i := range len(s.tokens) + 1 {
		symbol := int32(n.size())
		if i < len(s.tokens) {
			symbol = n.symbol(&s.tokens[i])
		}
		var score float32
		score, state = f.model.Score(state, f.words[symbol])
		visit(float64(score)*math.Ln10, f.unigrams[symbol])
	}
	runtime.KeepAlive(n)
}
