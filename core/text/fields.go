// Package text turns sentences into tokens and back, and tokens into integers.
package text

import "iter"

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
func CountFields(line string) int {
	n := 0
	for start, end := nextField(line, 0); start < end; start, end = nextField(line, end) {
		n++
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
