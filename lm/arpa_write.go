package lm

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tandem-mt/tandem/core/parallel"
)

// resemblesMarker reports whether a token is a marker's name after any number of backslashes.
// An ARPA file spells such a token with one backslash more.
func resemblesMarker(token string) bool {
	return strings.HasSuffix(token, ">") && slices.Contains(markerNames(), strings.TrimLeft(token, `\`))
}

// arpaSpellings holds each word as an ARPA file spells it, followed by a space.
type arpaSpellings struct {
	text    []byte
	offsets []int
}

// wideCopy bytes are copied in one instruction, which is faster than a copy of the exact length.
const wideCopy = 16

func spellForARPA(v *vocabulary) (*arpaSpellings, error) {
	s := &arpaSpellings{offsets: make([]int, 1, v.len()+1)}
	for w := range Word(v.len()) {
		token := v.spelling(w)
		if len(token) == 0 || bytes.ContainsAny(token, " \t\r\n") {
			return nil, fmt.Errorf("an ARPA file cannot hold the token %q", token)
		}
		if w >= markers && resemblesMarker(string(token)) {
			s.text = append(s.text, '\\')
		}
		s.text = append(append(s.text, token...), ' ')
		s.offsets = append(s.offsets, len(s.text))
	}
	s.text = slices.Grow(s.text, wideCopy)
	return s, nil
}

// WriteARPA prints a model in the ARPA format. Reading it back gives the same scores, to the bit.
func WriteARPA(ctx context.Context, w io.Writer, source NGrams, threads int) error {
	spellings, err := spellForARPA(source.vocabulary())
	if err != nil {
		return err
	}
	counts := source.Counts()
	heading := []byte("\\data\\\n")
	for i, count := range counts {
		heading = fmt.Appendf(heading, "ngram %d=%d\n", i+1, count)
	}
	if _, err := w.Write(heading); err != nil {
		return err
	}
	buffers := sync.Pool{New: func() any { return new([]byte) }}
	numbers := make([]numberCache, parallel.Threads(threads))
	for n := 1; n <= len(counts); n++ {
		if _, err := fmt.Fprintf(w, "\n\\%d-grams:\n", n); err != nil {
			return err
		}
		err := parallel.Map(ctx, threads, source.blocks(ctx, n), func(worker int, b *block) (*[]byte, error) {
			lines := buffers.Get().(*[]byte)
			*lines = spellings.appendLines((*lines)[:0], b, n < len(counts), &numbers[worker])
			return lines, nil
		}, func(lines *[]byte) error {
			defer buffers.Put(lines)
			_, err := w.Write(*lines)
			return err
		})
		if err != nil {
			return err
		}
	}
	_, err = io.WriteString(w, "\n\\end\\\n")
	return err
}

func (s *arpaSpellings) appendLines(out []byte, b *block, withBackoffs bool, numbers *numberCache) []byte {
	for i, prob := range b.probs {
		out = append(appendNumber(out, prob), '\t')
		for _, w := range b.ngram(i) {
			word, at := s.text[s.offsets[w]:s.offsets[w+1]], len(out)
			if len(word) <= wideCopy && at+wideCopy <= cap(out) {
				*(*[wideCopy]byte)(out[at : at+wideCopy]) = [wideCopy]byte(word[:wideCopy])
				out = out[:at+len(word)]
			} else {
				out = append(out, word...)
			}
		}
		if withBackoffs {
			out[len(out)-1] = '\t'
			out = append(numbers.append(out, b.backoffs[i]), ' ')
		}
		out[len(out)-1] = '\n'
	}
	return out
}

func appendNumber(out []byte, x float32) []byte {
	return strconv.AppendFloat(out, float64(x), 'g', -1, 32)
}

// A numberCache remembers the digits of recent numbers. Most back-off weights have one of a few values.
type numberCache [256]struct {
	bits   uint32
	digits []byte
}

func (c *numberCache) append(out []byte, x float32) []byte {
	bits := math.Float32bits(x)
	slot := &c[bits*0x9e3779b1>>24]
	if slot.bits != bits || slot.digits == nil {
		slot.bits, slot.digits = bits, appendNumber(slot.digits[:0], x)
	}
	return append(out, slot.digits...)
}
