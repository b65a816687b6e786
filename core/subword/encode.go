package subword

import (
	"strings"

	"github.com/tandem-mt/tandem/core/text"
)

const (
	cacheWords    = 1 << 19 // the cache starts afresh when it holds this many
	cacheUnlisted = 1 << 24 // or this many bytes of text without a piece
	maxCachedWord = 64      // bytes
)

// Encoder splits lines into pieces and remembers the words it has seen. Each goroutine needs its own.
type Encoder struct {
	model         *Model
	words         *text.Vocab
	entries       []entry // the pieces of word w are pieces[entries[w].end:entries[w+1].end]
	pieces        []int32
	strangers     *text.Vocab // text without a piece; its id is the complement of its number
	strangerBytes int
	base          *Encoder // of the model that a renumbered one segments with

	// Scratch space.
	ids    []int32
	merged []int32 // what each two neighbours would merge into
	path   []step
	margin float32 // by how much the last word's segmentation beat the next best
	text   []byte
	merger merger
}

type entry struct {
	end    int32
	margin float32
}

// NewEncoder returns an encoder with an empty cache.
func (m *Model) NewEncoder() *Encoder {
	return &Encoder{model: m, words: text.NewVocab(), entries: []entry{{}}, strangers: text.NewVocab()}
}

// Encode appends the ids of the pieces of line to dst. An empty line has none.
func (e *Encoder) Encode(dst []int32, line string) []int32 {
	for _, id := range e.segment(line) {
		if id >= 0 {
			dst = append(dst, id)
		} else {
			dst = e.model.foreign.spell(dst, e.strangers.Word(^id))
		}
	}
	return dst
}

// EncodePieces appends the names of the pieces of line to dst. Text for which an imported model
// has no piece stands for itself, as it does in the output of the tool that made the model.
func (e *Encoder) EncodePieces(dst []string, line string) []string {
	for _, id := range e.segment(line) {
		dst = append(dst, e.name(id))
	}
	return dst
}

func (e *Encoder) name(id int32) string {
	if id < 0 {
		return e.strangers.Word(^id)
	}
	return e.model.Piece(id)
}

// segment returns ids that hold until the next call.
func (e *Encoder) segment(line string) []int32 {
	if line == "" {
		return nil
	}
	if e.words.Len() >= cacheWords || e.strangerBytes >= cacheUnlisted {
		*e = *e.model.NewEncoder()
	}
	e.ids = e.model.segmenter.line(e, e.ids[:0], line)
	return e.ids
}

func (e *Encoder) stranger(piece string) int32 {
	e.strangerBytes += len(piece)
	return ^e.strangers.Add(piece)
}

// appendWords appends the pieces of what lies between the spaces of a line, be it empty.
func (e *Encoder) appendWords(s wordSegmenter, dst []int32, line string) []int32 {
	for word := range strings.SplitSeq(line, " ") {
		dst = e.appendWord(s, dst, word)
	}
	return dst
}

func (e *Encoder) appendWord(s wordSegmenter, dst []int32, word string) []int32 {
	if len(word) > maxCachedWord {
		return s.word(e, dst, word)
	}
	w := e.words.Add(word)
	if int(w) == len(e.entries)-1 {
		e.pieces = s.word(e, e.pieces, word)
		e.entries = append(e.entries, entry{int32(len(e.pieces)), e.margin})
	}
	e.margin = e.entries[w+1].margin
	return append(dst, e.pieces[e.entries[w].end:e.entries[w+1].end]...)
}
