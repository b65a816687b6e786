package subword

import (
	"strings"

	"github.com/tandem-mt/tandem/core/text"
)

// maxStrangerBytes is how much text without a piece an encoder holds before it starts afresh.
const maxStrangerBytes = 1 << 24

// Encoder splits lines into pieces and remembers the words it has seen. Each goroutine needs its own.
type Encoder struct {
	model         *Model
	cache         cache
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

// NewEncoder returns an encoder with an empty cache.
func (m *Model) NewEncoder() *Encoder {
	return &Encoder{model: m, cache: newCache(), strangers: text.NewVocab()}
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
	if e.strangerBytes >= maxStrangerBytes {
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
