package lm

import (
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/cespare/xxhash/v2"
)

// A Word is the number of a word in one model.
type Word uint32

// Every model starts with three markers. No text maps to Begin or End: the tokens "<s>", "</s>"
// and "<unk>" are words like any other.
const (
	Unknown Word = iota // any word that the model lacks
	Begin               // the start of a sentence
	End                 // the end of a sentence
	markers = 3
)

var le = binary.LittleEndian

// markerNames returns the markers' spellings in ARPA files.
func markerNames() []string { return []string{"<unk>", "<s>", "</s>"} }

// A vocabulary numbers words. Its arrays are those of the binary file.
type vocabulary struct {
	slots   []byte // uint32 each, probed linearly: a Word below some bits of its hash; 0 if empty
	offsets []byte // uint32 each: where each word starts in text, then where the last one ends
	text    []byte
}

// newVocabulary numbers distinct words after the markers.
func newVocabulary(words []string) (*vocabulary, error) {
	v := &vocabulary{slots: make([]byte, 4*vocabularySlots(markers+len(words))), offsets: make([]byte, 4)}
	for _, word := range append(markerNames(), words...) {
		if uint64(len(v.text)+len(word)) > math.MaxUint32 {
			return nil, errors.New("the vocabulary is over the limit of 4 GiB of text")
		}
		v.text = append(v.text, word...)
		v.offsets = le.AppendUint32(v.offsets, uint32(len(v.text)))
	}
	for i, word := range words {
		at, tag := v.home(word)
		for le.Uint32(v.slots[at:]) != 0 {
			at = v.after(at)
		}
		le.PutUint32(v.slots[at:], tag|uint32(markers+i))
	}
	return v, nil
}

func vocabularySlots(words int) int { return words + words/2 }

func (v *vocabulary) len() int { return len(v.offsets)/4 - 1 }

// wordMask selects the Word in a slot.
func (v *vocabulary) wordMask() uint32 { return 1<<bits.Len(uint(v.len())) - 1 }

// home returns the offset of the first slot to probe, and the hash bits that the word's slot holds.
func (v *vocabulary) home(word string) (at int, tag uint32) {
	hash := xxhash.Sum64String(word)
	slot, _ := bits.Mul64(hash, uint64(len(v.slots)/4))
	return 4 * int(slot), uint32(hash) &^ v.wordMask()
}

func (v *vocabulary) after(at int) int {
	if at += 4; at < len(v.slots) {
		return at
	}
	return 0
}

func (v *vocabulary) find(word string) Word {
	at, tag := v.home(word)
	mask := v.wordMask()
	for range len(v.slots) / 4 {
		slot := le.Uint32(v.slots[at:])
		if slot == 0 {
			break
		}
		if w := Word(slot ^ tag); uint32(w) <= mask && int(w) < v.len() && string(v.spelling(w)) == word {
			return w
		}
		at = v.after(at)
	}
	return Unknown
}

func (v *vocabulary) findBytes(word []byte) Word {
	return v.find(unsafe.String(unsafe.SliceData(word), len(word)))
}

func (v *vocabulary) spelling(w Word) []byte {
	bounds := le.Uint64(v.offsets[4*int(w):])
	end := min(bounds>>32, uint64(len(v.text)))
	return v.text[min(bounds&math.MaxUint32, end):end]
}

func (v *vocabulary) clone() *vocabulary {
	return &vocabulary{slices.Clone(v.slots), slices.Clone(v.offsets), slices.Clone(v.text)}
}
