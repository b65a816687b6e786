package lm

import (
	"math"
	"slices"
)

// AppendSentence appends the words of a line of tokenised text, and End.
func (m *Model) AppendSentence(words []Word, line string) []Word {
	return append(m.vocab.appendWords(words, line), End)
}

// ScoreSentences appends a result for each word of some sentences, in which End is the last word of
// each. Every sentence starts in the state start, as a rule [Model.BeginState]. This is the fastest
// way to score text, best given tens of thousands of words at a time.
func (m *Model) ScoreSentences(results []Result, words []Word, start State) []Result {
	results = slices.Grow(results, len(words))
	out := results[len(results):][:len(words)]

	// Each lane takes a stretch of the words, and finds its first state from the few before them.
	stretch := max((len(words)+batchSize-1)/batchSize, 4*m.Order()) | 1 // odd, to spread over the cache
	size := (len(words) + stretch - 1) / stretch
	var b batch
	for i := range size {
		first := i * stretch
		state := start // forgotten by the time of first, unless the text starts here
		for _, w := range words[max(first-m.Order()+1, 0):first] {
			if _, state = m.Score(state, w); w == End {
				state = start
			}
		}
		b.setState(i, state)
	}
	for step := range min(stretch, len(words)) {
		if (size-1)*stretch+step == len(words) { // the last lane is shorter
			size--
		}
		for i := range b.words[:size] {
			b.words[i] = words[i*stretch+step]
		}
		m.score(&b, size)
		for i, w := range b.words[:size] {
			if out[i*stretch+step] = b.results[i]; w == End {
				b.setState(i, start)
			}
		}
	}
	return results[:len(results)+len(words)]
}

// A Total sums up the scores of a sentence or a text.
type Total struct {
	Known, Unknown float64 // log10 probability of the words that the model has, and of the others
	Tokens, OOVs   int64   // all words, End included; those that the model lacks
}

// Sum returns the total of some words and their results.
func Sum(words []Word, results []Result) Total {
	t := Total{Tokens: int64(len(words))}
	for i, w := range words {
		if w == Unknown {
			t.Unknown += float64(results[i].Score)
			t.OOVs++
		} else {
			t.Known += float64(results[i].Score)
		}
	}
	return t
}

// Add adds another total to t.
func (t *Total) Add(other Total) {
	*t = Total{t.Known + other.Known, t.Unknown + other.Unknown, t.Tokens + other.Tokens, t.OOVs + other.OOVs}
}

// Score returns the log10 probability of all the words.
func (t Total) Score() float64 { return t.Known + t.Unknown }

// Perplexity returns the perplexity of all the words, or NaN if there are none.
func (t Total) Perplexity() float64 { return perplexity(t.Score(), t.Tokens) }

// KnownPerplexity is Perplexity without the words that the model lacks.
func (t Total) KnownPerplexity() float64 { return perplexity(t.Known, t.Tokens-t.OOVs) }

func perplexity(score float64, tokens int64) float64 {
	return math.Pow(10, -score/float64(tokens))
}
