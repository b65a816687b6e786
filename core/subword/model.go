// Package subword splits raw text into a fixed vocabulary of pieces, and joins them again.
//
// Pieces are learned by byte pair encoding (Sennrich, Haddow and Birch 2016, "Neural Machine
// Translation of Rare Words with Subword Units") or by a unigram language model (Kudo 2018,
// "Subword Regularization"). As in SentencePiece (Kudo and Richardson 2018), a space belongs to the
// word after it, a line is read as if it began with one, and a character without a piece is spelled
// in bytes. Text is not normalised, so nothing is lost.
//
// Models of SentencePiece, subword-nmt and fastBPE are read too, and behave as they do there.
package subword

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tandem-mt/tandem/core/text"
)

const (
	// EOS is the id of the end of a sentence. Encode never produces it, and Decode skips it.
	EOS = 0
	// MinSize is the number of pieces that every learned model starts with: EOS and the 256 bytes.
	MinSize = firstByte + 256

	firstByte = 1
	marker    = '▁' // shows a space in the name of a piece
)

// Model is a vocabulary of pieces. It is safe for concurrent use.
type Model struct {
	names     *text.Vocab
	surfaces  []string // what each piece decodes to
	segmenter segmenter
	trim      func(string) string // removes the space that encoding adds to a line
	foreign   foreignText         // nil if the segmenter finds a piece for everything
}

// A segmenter is what differs between the kinds of model. Its methods append ids to dst; text
// without a piece gets a negative one from Encoder.stranger.
type segmenter interface {
	// line segments a line that is not empty, by way of the encoder's cache of words.
	line(e *Encoder, dst []int32, line string) []int32
	// lines returns the kind and the body of the model's file.
	lines() (kind string, lines []string)
}

// A wordSegmenter segments the words that are not in the cache.
type wordSegmenter interface {
	word(e *Encoder, dst []int32, word string) []int32
}

// foreignText deals with the pieces that an imported model emits but does not list.
type foreignText interface {
	// spell appends the ids that stand for such a piece.
	spell(dst []int32, piece string) []int32
	// surface returns what such a piece decodes to.
	surface(piece string) string
}

func newModel() *Model {
	return &Model{names: text.NewVocab(), trim: func(line string) string { return strings.TrimPrefix(line, " ") }}
}

// newByteModel returns a model of EOS and the bytes, of which printable ASCII goes by its own name.
func newByteModel() *Model {
	m := newModel()
	m.add("</s>", "")
	for b := range 256 {
		if surface := string([]byte{byte(b)}); printable(b) {
			m.add(nameOf(surface), surface)
		} else {
			m.add(byteName(b), surface)
		}
	}
	return m
}

func printable(b int) bool { return b >= ' ' && b <= '~' }

func byteName(b int) string { return fmt.Sprintf("<0x%02X>", b) }

func appendBytes(dst []int32, s string) []int32 {
	for i := range len(s) {
		dst = append(dst, firstByte+int32(s[i]))
	}
	return dst
}

// nameOf is unambiguous: the marker itself is always spelled in bytes, and no learned piece mixes
// brackets with letters as the built-in names do.
func nameOf(surface string) string { return strings.ReplaceAll(surface, " ", string(marker)) }

func surfaceOf(name string) string { return strings.ReplaceAll(name, string(marker), " ") }

// add gives the next id to a piece, whose name must be new.
func (m *Model) add(name, surface string) int32 {
	m.surfaces = append(m.surfaces, surface)
	return m.names.Add(name)
}

// Size returns the number of pieces, EOS and bytes included. Ids lie in [0, Size).
func (m *Model) Size() int { return len(m.surfaces) }

// Piece returns the name of a piece, such as "▁Haus", "<0x09>" or "</s>".
// The names of a learned model are single tokens to text.Fields.
func (m *Model) Piece(id int32) string { return m.names.Word(id) }

// ID returns the id of the piece with the given name.
func (m *Model) ID(piece string) (int32, bool) { return m.names.ID(piece) }

// ParseIDs reads a line of ids in decimal.
func (m *Model) ParseIDs(line string) (ids []int32, err error) {
	for _, field := range text.Fields(line) {
		id, err := strconv.Atoi(field)
		if err != nil || id < 0 || id >= m.Size() {
			return nil, fmt.Errorf("%.40q is no id from 0 to %d", field, m.Size()-1)
		}
		ids = append(ids, int32(id))
	}
	return ids, nil
}

// Decode joins pieces into a line, and undoes a learned model's Encode exactly. Any ids give one
// line of valid UTF-8: stray bytes and ids out of range become U+FFFD, and an LF becomes a space.
func (m *Model) Decode(ids []int32) string {
	var line strings.Builder
	line.Grow(6 * len(ids))
	for _, id := range ids {
		if id < 0 || int(id) >= len(m.surfaces) {
			line.WriteRune(utf8.RuneError)
		} else {
			line.WriteString(m.surfaces[id])
		}
	}
	return m.tidy(line.String())
}

// DecodePieces is Decode for the names that EncodePieces gives.
func (m *Model) DecodePieces(pieces []string) (string, error) {
	var line strings.Builder
	line.Grow(6 * len(pieces))
	for _, piece := range pieces {
		switch id, ok := m.ID(piece); {
		case ok:
			line.WriteString(m.surfaces[id])
		case m.foreign != nil:
			line.WriteString(m.foreign.surface(piece))
		default:
			return "", fmt.Errorf("%.40q is not a piece of this model", piece)
		}
	}
	return m.tidy(line.String()), nil
}

func (m *Model) tidy(line string) string {
	return strings.ToValidUTF8(m.trim(strings.ReplaceAll(line, "\n", " ")), string(utf8.RuneError))
}
