// Package subword splits raw text into a fixed vocabulary of pieces, and joins them without loss.
//
// Pieces are learned by byte pair encoding (Sennrich, Haddow and Birch 2016, "Neural Machine
// Translation of Rare Words with Subword Units"). As in SentencePiece (Kudo and Richardson 2018), a
// space belongs to the word after it, a line is read as if it began with one, and a character
// without a piece is spelled in bytes. Text is not normalised.
package subword

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/tandem-mt/tandem/core/text"
)

const (
	// EOS is the id of the end of a sentence. Encode never produces it, and Decode skips it.
	EOS = 0
	// MinSize is the number of pieces that every model starts with: EOS and the 256 bytes.
	MinSize = firstByte + 256

	firstByte = 1
	marker    = '▁' // shows a space in the name of a piece
)

// Model is a vocabulary of pieces. It is safe for concurrent use.
type Model struct {
	names    *text.Vocab
	surfaces []string       // what each piece decodes to
	parts    []pair         // what each piece was merged from; zero for bytes and characters
	merges   map[pair]int32 // the inverse of parts; a lower id is an earlier merge
}

type pair struct{ left, right int32 }

func newModel() *Model {
	m := &Model{names: text.NewVocab(), merges: map[pair]int32{}}
	m.add("</s>", "", pair{})
	for b := range 256 {
		surface := string([]byte{byte(b)})
		if b >= ' ' && b <= '~' {
			m.add(nameOf(surface), surface, pair{})
		} else {
			m.add(fmt.Sprintf("<0x%02X>", b), surface, pair{})
		}
	}
	return m
}

// nameOf is unambiguous: the marker itself is always spelled in bytes, and no learned piece mixes
// brackets with letters as the built-in names do.
func nameOf(surface string) string { return strings.ReplaceAll(surface, " ", string(marker)) }

func (m *Model) add(name, surface string, parts pair) int32 {
	id := m.names.Add(name)
	m.surfaces = append(m.surfaces, surface)
	m.parts = append(m.parts, parts)
	if parts != (pair{}) {
		m.merges[parts] = id
	}
	return id
}

func (m *Model) addCharacter(r rune) int32 { return m.add(string(r), string(r), pair{}) }

func (m *Model) addMerge(p pair) int32 {
	surface := m.surfaces[p.left] + m.surfaces[p.right]
	return m.add(nameOf(surface), surface, p)
}

// Size returns the number of pieces, EOS and bytes included. Ids lie in [0, Size).
func (m *Model) Size() int { return len(m.surfaces) }

// Piece returns the name of a piece, such as "▁Haus", "<0x09>" or "</s>". A name is one token to text.Fields.
func (m *Model) Piece(id int32) string { return m.names.Word(id) }

// ID returns the id of the piece with the given name.
func (m *Model) ID(piece string) (int32, bool) { return m.names.ID(piece) }

// Decode joins pieces into a line, and undoes Encode exactly. Any other ids give one line of valid
// UTF-8 too: stray bytes and ids out of range become U+FFFD, and an LF becomes a space.
func (m *Model) Decode(ids []int32) string {
	var line strings.Builder
	line.Grow(6 * len(ids))
	for _, id := range ids {
		switch {
		case id < 0 || int(id) >= len(m.surfaces):
			line.WriteRune(utf8.RuneError)
		case id == firstByte+'\n':
			line.WriteByte(' ')
		default:
			line.WriteString(m.surfaces[id])
		}
	}
	return strings.ToValidUTF8(strings.TrimPrefix(line.String(), " "), string(utf8.RuneError))
}
