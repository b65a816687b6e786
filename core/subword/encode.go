package subword

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tandem-mt/tandem/core/text"
)

const (
	cacheWords    = 1 << 19 // the cache starts afresh when it holds this many
	maxCachedWord = 64      // bytes
	noMerge       = math.MaxInt32
)

// Encoder splits lines into pieces and remembers the words it has seen. Each goroutine needs its own.
type Encoder struct {
	model  *Model
	words  *text.Vocab
	bounds []int32 // the pieces of word w are pieces[bounds[w]:bounds[w+1]]
	pieces []int32
	merged []int32 // scratch: what each two neighbours would merge into
}

// NewEncoder returns an encoder with an empty cache.
func (m *Model) NewEncoder() *Encoder {
	return &Encoder{model: m, words: text.NewVocab(), bounds: []int32{0}}
}

// Encode appends the pieces of line to dst. An empty line has none.
func (e *Encoder) Encode(dst []int32, line string) []int32 {
	if line == "" {
		return dst
	}
	if e.words.Len() >= cacheWords {
		*e = *e.model.NewEncoder()
	}
	for word := range strings.SplitSeq(line, " ") {
		if len(word) > maxCachedWord {
			dst = e.encodeWord(dst, word)
			continue
		}
		w := e.words.Add(word)
		if int(w) == len(e.bounds)-1 {
			e.pieces = e.encodeWord(e.pieces, word)
			e.bounds = append(e.bounds, int32(len(e.pieces)))
		}
		dst = append(dst, e.pieces[e.bounds[w]:e.bounds[w+1]]...)
	}
	return dst
}

func (e *Encoder) encodeWord(dst []int32, word string) []int32 {
	for chunk, first := range chunks(word) {
		start := len(dst)
		if first {
			dst = append(dst, firstByte+' ')
		}
		dst = e.model.appendCharacters(dst, chunk)
		dst = dst[:start+len(e.merge(dst[start:]))]
	}
	return dst
}

func (m *Model) appendCharacters(dst []int32, chunk string) []int32 {
	for chunk != "" {
		r, size := utf8.DecodeRuneInString(chunk)
		if size > 1 && r != marker {
			if id, ok := m.names.ID(chunk[:size]); ok {
				dst, chunk = append(dst, id), chunk[size:]
				continue
			}
		}
		dst, chunk = append(dst, firstByte+int32(chunk[0])), chunk[1:]
	}
	return dst
}

// merge applies the model's merges in place, earliest first, and among equals from the left.
func (e *Encoder) merge(ids []int32) []int32 {
	lookUp := func(i int) int32 {
		if id, ok := e.model.merges[pair{ids[i], ids[i+1]}]; ok {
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
