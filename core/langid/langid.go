// Package langid tells which language a line is in, by learning the languages from samples.
//
// An [Identifier] checks the pairs of a corpus that may hold much text in other languages.
//
// A [Model] needs a pure sample of one language.
// It is an n-gram model of letters (Dunning, 1994, "Statistical Identification of Language"),
// interpolated by Witten-Bell smoothing. Logarithms are to base 2.
package langid

import (
	"iter"
	"math"
	"unicode"
)

const (
	order = 5
	// symbolBits lets order symbols share a word. Letters that are equal in their low bits are one symbol.
	symbolBits = 12
	symbols    = 1 << symbolBits
	boundary   = ' '
)

// Model describes one language. Once it has learned, it is safe for concurrent use.
type Model struct {
	contexts map[uint64]followers // by up to order-1 symbols
	counts   map[uint64]uint32    // by up to order symbols
}

// followers counts the symbols after a context.
type followers struct{ tokens, types uint32 }

// Learn returns the model of the given texts.
func Learn(texts ...[]string) *Model {
	m := &Model{map[uint64]followers{}, map[uint64]uint32{}}
	for _, lines := range texts {
		for _, line := range lines {
			m.add(line)
		}
	}
	return m
}

func (m *Model) add(line string) {
	for window := range windows(line) {
		for n := 1; n <= order; n++ {
			gram := last(n, window)
			after := m.contexts[gram>>symbolBits]
			if m.counts[gram]++; m.counts[gram] == 1 {
				after.types++
			}
			after.tokens++
			m.contexts[gram>>symbolBits] = after
		}
	}
}

// last keeps the last n symbols of a window. No symbol is 0, so n-grams of different lengths differ.
func last(n int, window uint64) uint64 { return window & (1<<(n*symbolBits) - 1) }

// windows yields each symbol of a line in the low bits of a word, with those before it above.
// The symbols are its letters in lower case, with one boundary after each word.
func windows(line string) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		var window uint64
		for range order {
			window = window<<symbolBits | boundary
		}
		for _, r := range line + " " {
			symbol := uint64(boundary)
			if unicode.IsLetter(r) || unicode.IsMark(r) {
				symbol = max(1, uint64(unicode.ToLower(r))%symbols)
			} else if last(1, window) == boundary {
				continue
			}
			if window = window<<symbolBits | symbol; !yield(window) {
				return
			}
		}
	}
}

// Fit says how well a model describes a line.
type Fit struct {
	Symbols int     // the line's letters and word ends
	Bits    float64 // needed to encode them
	// Unordered is the bits needed by the frequencies of letters alone. Knowing what came before
	// saves bits in the model's own language, and costs bits in another.
	Unordered float64
}

// Fit measures a line.
func (m *Model) Fit(line string) (fit Fit) {
	for window := range windows(line) {
		p := 1.0 / symbols
		for n := 1; n <= order; n++ {
			gram := last(n, window)
			after, seen := m.contexts[gram>>symbolBits]
			if seen {
				p = (float64(m.counts[gram]) + float64(after.types)*p) / float64(after.tokens+after.types)
			}
			if n == 1 {
				fit.Unordered -= math.Log2(p)
			}
			if !seen {
				break
			}
		}
		fit.Symbols, fit.Bits = fit.Symbols+1, fit.Bits-math.Log2(p)
	}
	return fit
}

// Rejects reports whether a line is in another language than the model's: in one of the rivals',
// or in one that none of them knows. A line without letters is in every language.
func (m *Model) Rejects(line string, rivals ...*Model) bool {
	own := m.Fit(line)
	if own.Bits > own.Unordered {
		return true
	}
	for _, rival := range rivals {
		if rival.Fit(line).Bits < own.Bits {
			return true
		}
	}
	return false
}
