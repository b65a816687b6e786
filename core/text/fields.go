// Package text turns sentences into tokens and back, and tokens into integers.
package text

import (
	"iter"
	"math/bits"
)

// IsSpace reports whether b separates the tokens of tokenised text: ASCII white space or NUL.
// As in KenLM and fast_align, a no-break space or any other Unicode space is part of a token.
func IsSpace(b byte) bool {
	const spaces uint64 = 1<<0 | 1<<'\t' | 1<<'\n' | 1<<'\v' | 1<<'\f' | 1<<'\r' | 1<<' '
	return b <= ' ' && spaces>>(b&63)&1 != 0
}

// nextField returns the bounds of the first token at or after i; they are equal if there is none.
func nextField[S string | []byte](line S, i int) (start, end int) {
	for i < len(line) && IsSpace(line[i]) {
		i++
	}
	start = i
	for i < len(line) && !IsSpace(line[i]) {
		i++
	}
	return start, i
}

// Fields splits tokenised text into its tokens, which are substrings of line.
func Fields(line string) []string {
	return AppendFields(make([]string, 0, CountFields(line)), line)
}

// AppendFields appends the tokens of line to dst.
func AppendFields(dst []string, line string) []string {
	for start, end := nextField(line, 0); start < end; start, end = nextField(line, end) {
		dst = append(dst, line[start:end])
	}
	return dst
}

// CountFields returns the number of tokens in line.
func CountFields[S string | []byte](line S) (n int) {
	// Eight bytes at a time until a control character comes. A mask has the top bit of each byte that it marks.
	const ones, tops = 0x0101_0101_0101_0101, 0x8080_8080_8080_8080
	before := uint64(0x80) // marks the byte before the eight, if it is a space
	for ; len(line) >= 8; line = line[8:] {
		x := uint64(line[0]) | uint64(line[1])<<8 | uint64(line[2])<<16 | uint64(line[3])<<24 |
			uint64(line[4])<<32 | uint64(line[5])<<40 | uint64(line[6])<<48 | uint64(line[7])<<56
		if (x&^tops+(0x80-' ')*ones|x)&tops != tops {
			break
		}
		spaces := tops &^ (x&^tops + (0x7f-' ')*ones | x)
		n, before = n+bits.OnesCount64((spaces<<8|before)&^spaces), spaces>>56
	}
	for i, afterSpace := 0, before != 0; i < len(line); i++ {
		space := IsSpace(line[i])
		if afterSpace && !space {
			n++
		}
		afterSpace = space
	}
	return n
}

// FieldsBytes yields the tokens of line without copying them.
func FieldsBytes(line []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for start, end := nextField(line, 0); start < end; start, end = nextField(line, end) {
			if !yield(line[start:end:end]) {
				return
			}
		}
	}
}
