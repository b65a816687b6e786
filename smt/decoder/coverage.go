package decoder

import "math/bits"

// A Coverage is the set of source words that have been translated. The distortion limit keeps
// those beyond the first gap within a short window, so its size does not depend on the sentence.
type Coverage struct {
	gap    int    // the first word that is not covered
	window uint64 // bit i is word gap+i
}

// Has reports whether a word is covered.
func (c Coverage) Has(position int) bool {
	return position < c.gap || c.window>>uint(position-c.gap)&1 != 0
}

// with adds a span that lies within the window.
func (c Coverage) with(s Span) Coverage {
	window := c.window | (1<<uint(s.End-s.Start)-1)<<uint(s.Start-c.gap)
	closed := bits.TrailingZeros64(^window)
	return Coverage{c.gap + closed, window >> uint(closed)}
}

// futureCosts holds, for each span of a sentence, the best rank with which options can cover it,
// ignoring order and context (Koehn 2004, "Pharaoh: a Beam Search Decoder for Phrase-Based
// Statistical Machine Translation Models").
type futureCosts struct {
	words int
	best  []float32 // [start*(words+1) + end]
}

func (f *futureCosts) compute(s *sentence) {
	n := len(s.words)
	f.words, f.best = n, resized(f.best, (n+1)*(n+1))
	for start := n - 1; start >= 0; start-- {
		row := f.best[start*(n+1):][:n+1]
		for i, choice := range s.choicesAt(start) {
			rank, rest := choice.options[0].rank, f.best[choice.End*(n+1):][:n+1]
			for end := choice.End; end <= n; end++ {
				if cost := rank + rest[end]; i == 0 || cost > row[end] {
					row[end] = cost
				}
			}
		}
	}
}

// of returns the sum over the gaps of a coverage.
func (f *futureCosts) of(c Coverage) float32 {
	var sum float32
	start := c.gap
	for window := c.window; window != 0; {
		open := bits.TrailingZeros64(window)
		covered := bits.TrailingZeros64(^(window >> uint(open)))
		sum += f.best[start*(f.words+1)+start+open]
		start, window = start+open+covered, window>>uint(open+covered)
	}
	return sum + f.best[start*(f.words+1)+f.words]
}

// resized returns n zeros, in buffer if it is large enough.
func resized[T any](buffer []T, n int) []T {
	return append(buffer[:0], make([]T, n)...)
}
