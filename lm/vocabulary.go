package lm

import (
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/cespare/xxhash/v2"

	"github.com/tandem-mt/tandem/core/text"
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
	slots   []byte // a linear-probing table: a wordKey whose top 32 bits hold the Word; zero if empty
	offsets []byte // uint32 each: where each word starts in text, then where the last one ends
	text    []byte
}

// A wordKey is a word of up to shortWord bytes, padded with zeros and followed by its length plus
// one. A longer word has its hash there, and the length longWord.
type wordKey struct{ low, high uint64 }

const (
	slotSize  = 16
	shortWord = 11
	longWord  = 0xff << 24
)

// shortKey makes the key of the first n of 16 bytes, without a branch.
func shortKey(low, high uint64, n int) wordKey {
	width := uint(8 * n)
	return wordKey{low & (1<<width - 1), high&(1<<(width-64)-1)&-one(n > 8) | uint64(n+1)<<24}
}

func keyOf(word string) wordKey {
	if len(word) > shortWord {
		return wordKey{xxhash.Sum64String(word), longWord}
	}
	var padded [slotSize]byte
	copy(padded[:], word)
	return shortKey(le.Uint64(padded[:]), le.Uint64(padded[8:]), len(word))
}

// newVocabulary numbers distinct words after the markers.
func newVocabulary(words []string) (*vocabulary, error) {
	v := &vocabulary{slots: make([]byte, slotSize*vocabularySlots(markers+len(words))), offsets: make([]byte, 4)}
	for _, word := range append(markerNames(), words...) {
		if uint64(len(v.text)+len(word)) > math.MaxUint32 {
			return nil, errors.New("the vocabulary is over the limit of 4 GiB of text")
		}
		v.text = append(v.text, word...)
		v.offsets = le.AppendUint32(v.offsets, uint32(len(v.text)))
	}
	for i, word := range words {
		key := keyOf(word)
		at := v.home(key)
		for load(v.slots, at+8) != 0 {
			at = v.after(at)
		}
		le.PutUint64(v.slots[at:], key.low)
		le.PutUint64(v.slots[at+8:], key.high|uint64(markers+i)<<32)
	}
	return v, nil
}

func vocabularySlots(words int) int { return words + words/2 }

func (v *vocabulary) len() int { return len(v.offsets)/4 - 1 }

// home returns the offset of the first slot to probe.
func (v *vocabulary) home(key wordKey) uint64 {
	hi, lo := bits.Mul64(key.low^key.high*0xd6e8feb86659fd93, 0x9e3779b97f4a7c15)
	slot, _ := bits.Mul64(hi^lo, uint64(len(v.slots)/slotSize))
	return slotSize * slot
}

func (v *vocabulary) after(at uint64) uint64 {
	if at += slotSize; at < uint64(len(v.slots)) {
		return at
	}
	return 0
}

func (v *vocabulary) find(word string) Word { return v.findKey(keyOf(word), word) }

func (v *vocabulary) findKey(key wordKey, word string) Word {
	at := v.home(key)
	for range len(v.slots) / slotSize {
		low, high := load(v.slots, at), load(v.slots, at+8)
		if w := Word(high >> 32); low == key.low && uint32(high) == uint32(key.high) && w >= markers && int(w) < v.len() &&
			(key.high != longWord || string(v.spelling(w)) == word) {
			return w
		}
		if high == 0 {
			break
		}
		at = v.after(at)
	}
	return Unknown
}

// appendWords appends the word of each token that text.Fields finds in line. It takes a short token
// and its key from one look at 16 bytes.
func (v *vocabulary) appendWords(words []Word, line string) []Word {
	var tail [2 * slotSize]byte // the end of the line, padded with a separator
	ahead := unsafe.Slice(unsafe.StringData(line), len(line))
	for line != "" {
		if len(ahead) < slotSize {
			copy(tail[:], line)
			ahead = tail[:]
		}
		low, high := load(ahead, 0), load(ahead, 8)
		n := firstSpace(low)
		n += firstSpace(high) & -(n >> 3)
		if n == 0 || n > shortWord || !text.IsSpace(ahead[n]) {
			for n = 0; n < len(line) && !text.IsSpace(line[n]); {
				n++
			}
			if n > 0 {
				words = append(words, v.find(line[:n]))
			}
		} else {
			words = append(words, v.findKey(shortKey(low, high, n), ""))
		}
		n = min(n+1, len(line))
		line, ahead = line[n:], ahead[n:]
	}
	return words
}

// firstSpace returns the position of the first of 8 bytes that is a space or below one, or else 8.
func firstSpace(bytes uint64) int {
	const each = 0x0101010101010101
	return bits.TrailingZeros64((bytes-each*(' '+1))&^bytes&(each*0x80)) >> 3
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
