package subword

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tandem-mt/tandem/core/text"
)

const noMerge = math.MaxInt32

// bpe segments by the merges that LearnBPE found.
type bpe struct {
	*Model
	parts  []pair                  // what each piece was merged from; zero for bytes and characters
	merges map[pair]int32          // the inverse of parts; a lower id is an earlier merge
	early  [MinSize][MinSize]int32 // merges again, where both parts are bytes; zero for none
}

type pair struct{ left, right int32 }

func newBPE() *bpe {
	b := &bpe{Model: newByteModel(), parts: make([]pair, MinSize), merges: map[pair]int32{}}
	b.segmenter = b
	return b
}

func (b *bpe) addCharacter(r rune) int32 {
	b.parts = append(b.parts, pair{})
	return b.add(string(r), string(r))
}

func (b *bpe) addMerge(p pair) int32 {
	surface := b.surfaces[p.left] + b.surfaces[p.right]
	b.parts = append(b.parts, p)
	b.merges[p] = b.add(nameOf(surface), surface)
	if p.left < MinSize && p.right < MinSize {
		b.early[p.left][p.right] = b.merges[p]
	}
	return b.merges[p]
}

func (b *bpe) line(e *Encoder, dst []int32, line string) []int32 { return e.appendWords(b, dst, line) }

func (b *bpe) word(e *Encoder, dst []int32, word string) []int32 {
	for chunk, first := range chunks(word) {
		start := len(dst)
		if first {
			dst = append(dst, firstByte+' ')
		}
		dst = b.appendCharacters(dst, chunk)
		dst = dst[:start+len(b.merge(e, dst[start:]))]
	}
	return dst
}

func (b *bpe) appendCharacters(dst []int32, chunk string) []int32 {
	for chunk != "" {
		r, size := utf8.DecodeRuneInString(chunk)
		if size > 1 && r != marker {
			if id, ok := b.names.ID(chunk[:size]); ok {
				dst, chunk = append(dst, id), chunk[size:]
				continue
			}
		}
		dst, chunk = append(dst, firstByte+int32(chunk[0])), chunk[1:]
	}
	return dst
}

// merge applies the model's merges in place, earliest first, and among equals from the left.
func (b *bpe) merge(e *Encoder, ids []int32) []int32 {
	lookUp := func(i int) int32 {
		if ids[i] < MinSize && ids[i+1] < MinSize {
			return cmp.Or(b.early[ids[i]][ids[i+1]], noMerge)
		}
		if id, ok := b.merges[pair{ids[i], ids[i+1]}]; ok {
			return id
		}
		return noMerge
	}
	e.merged = e.merged[:0]
	for i := range len(ids) - 1 {
		e.merged = append(e.merged, lookUp(i))
	}
	for len(e.merged) > 0 {
		best := slices.Min(e.merged)
		if best == noMerge {
			break
		}
		i := slices.Index(e.merged, best)
		ids[i] = best
		ids, e.merged = slices.Delete(ids, i+1, i+2), slices.Delete(e.merged, i, i+1)
		if i > 0 {
			e.merged[i-1] = lookUp(i - 1)
		}
		if i < len(e.merged) {
			e.merged[i] = lookUp(i)
		}
	}
	return ids
}

// lines has, for each piece after the bytes, a character or the two pieces that merge into it.
func (b *bpe) lines() (kind string, lines []string) {
	for id := MinSize; id < b.Size(); id++ {
		if p := b.parts[id]; p == (pair{}) {
			lines = append(lines, b.surfaces[id])
		} else {
			lines = append(lines, b.Piece(p.left)+" "+b.Piece(p.right))
		}
	}
	return BPE, lines
}

func (b *bpe) finish() (*Model, error) { return b.Model, nil }

func (b *bpe) addLine(line string) error {
	fields := text.Fields(line)
	name := strings.Join(fields, "")
	if _, known := b.ID(name); known {
		return fmt.Errorf("the piece %q is defined twice", name)
	}
	switch r, size := utf8.DecodeRuneInString(name); {
	case len(fields) == 0:
	case len(fields) == 1 && size == len(name) && classOf(r) != opaque:
		b.addCharacter(r)
	case len(fields) == 2:
		var ids [2]int32
		for i, field := range fields {
			id, known := b.ID(field)
			if !known || nameOf(b.surfaces[id]) != field {
				return fmt.Errorf("%.40q is not an earlier character or merge", field)
			}
			ids[i] = id
		}
		b.addMerge(pair{ids[0], ids[1]})
	default:
		return errors.New("want one character, or two pieces to merge")
	}
	return nil
}
