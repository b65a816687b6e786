package subword

import (
	"iter"
	"unicode"
	"unicode/utf8"
)

// maxChunk bounds the bytes among which merges are sought, which keeps encoding linear in the line.
const maxChunk = 128

type class uint8

const (
	letter class = iota
	digit
	symbol
	opaque // always spelled in bytes
)

func classOf(r rune) class {
	switch {
	case unicode.IsLetter(r), unicode.IsMark(r), r == '\u200c', r == '\u200d': // joiners lie within words
		return letter
	case unicode.IsNumber(r):
		return digit
	case unicode.IsControl(r), r == marker, r == utf8.RuneError, r == '\u2028', r == '\u2029':
		return opaque
	}
	return symbol
}

// chunks cuts a word, which holds no space, into the runs of one class that merges stay within.
// The flag marks the first, which is preceded by the word's space and may be empty.
func chunks(word string) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		start, first := 0, true
		var last class
		for i, r := range word {
			c := classOf(r)
			if c == opaque || i > 0 && c != last || i-start >= maxChunk {
				if !yield(word[start:i], first) {
					return
				}
				start, first = i, false
			}
			last = c
		}
		yield(word[start:], first)
	}
}
