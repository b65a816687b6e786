package subword

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/tandem-mt/tandem/core/text"
)

// scoreUnit divides every learned score, so that sums are exact in single precision down to -65536
// and a word's pieces do not depend on what precedes it, here or in SentencePiece.
const scoreUnit = 1.0 / 256

// maxPieceBytes bounds the pieces of a model file, and with them the work for each byte of text.
const maxPieceBytes = 8000

// unigram segments by the piece probabilities that LearnUnigram found.
type unigram struct {
	*Model
	viterbi
	keys []string // the surface of each piece that has a score
}

func newUnigram() *unigram {
	u := &unigram{Model: newByteModel(), scores: make([]float32, MinSize), keys: make([]string, MinSize)}
	u.segmenter = u
	return u
}

// addPiece scores a new piece, or a character of printable ASCII.
func (u *unigram) addPiece(surface string, score float32) {
	id := firstByte + int32(surface[0])
	if len(surface) > 1 {
		id = u.add(nameOf(surface), surface)
		u.keys, u.scores = append(u.keys, ""), append(u.scores, 0)
	}
	u.keys[id], u.scores[id] = surface, score
}

func (u *unigram) finish() (*Model, error) {
	u.pieces, u.unknown = newTrie(u.keys), slices.Min(u.scores)-unknownPenalty
	return u.Model, nil
}

func (u *unigram) line(e *Encoder, dst []int32, line string) []int32 {
	return e.appendWords(u, dst, line)
}

func (u *unigram) word(e *Encoder, dst []int32, word string) []int32 {
	word = " " + word
	e.path = u.search(e.path, word, 0)
	for _, s := range e.path {
		if s.id != none {
			dst = append(dst, s.id)
		} else {
			_, size := utf8.DecodeRuneInString(word[s.from:])
			dst = appendBytes(dst, word[s.from:][:size])
		}
	}
	return dst
}

// lines has the name and score of each piece that has a score.
func (u *unigram) lines() (kind string, lines []string) {
	for id, key := range u.keys {
		if key != "" {
			lines = append(lines, nameOf(key)+" "+strconv.FormatFloat(float64(u.scores[id]), 'g', -1, 64))
		}
	}
	return Unigram, lines
}

func (u *unigram) addLine(line string) error {
	fields := text.Fields(line)
	if len(fields) == 0 {
		return nil
	}
	score, err := strconv.ParseFloat(fields[len(fields)-1], 32)
	if len(fields) != 2 || err != nil || math.IsNaN(score) || math.IsInf(score, 0) || len(fields[0]) > maxPieceBytes {
		return errors.New("want a piece and its log probability")
	}
	surface := surfaceOf(fields[0])
	if id, known := u.ID(fields[0]); known && (len(surface) > 1 || u.keys[id] != "") {
		return fmt.Errorf("the piece %q is defined twice", fields[0])
	}
	u.addPiece(surface, float32(score))
	return nil
}
