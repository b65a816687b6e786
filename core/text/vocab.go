package text

import (
	"hash/maphash"
	"strings"
	"unsafe"
)

// Vocab numbers words from 0 in the order in which they are added.
// Any number of goroutines may read it while none adds to it.
type Vocab struct {
	seed  maphash.Seed
	slots []slot // open addressing with linear probing, at most half full
	words []string
}

type slot struct {
	hash uint32
	id   int32 // plus one, so that zero is an empty slot
}

// NewVocab returns an empty vocabulary.
func NewVocab() *Vocab {
	return &Vocab{seed: maphash.MakeSeed(), slots: make([]slot, 64)}
}

// find returns the slot that holds word, or else the empty one where it belongs.
func (v *Vocab) find(word string) (_ *slot, hash uint32) {
	hash = uint32(maphash.String(v.seed, word))
	mask := uint32(len(v.slots) - 1)
	for i := hash; ; i++ {
		if s := &v.slots[i&mask]; s.id == 0 || s.hash == hash && v.words[s.id-1] == word {
			return s, hash
		}
	}
}

// Add returns the id of word, and keeps a copy of it if it is new.
func (v *Vocab) Add(word string) int32 {
	s, hash := v.find(word)
	if s.id != 0 {
		return s.id - 1
	}
	v.words = append(v.words, strings.Clone(word))
	*s = slot{hash, int32(len(v.words))}
	if 2*len(v.words) > len(v.slots) {
		v.grow()
	}
	return int32(len(v.words) - 1)
}

func (v *Vocab) grow() {
	slots := make([]slot, 2*len(v.slots))
	mask := uint32(len(slots) - 1)
	for _, s := range v.slots {
		if s.id != 0 {
			i := s.hash
			for slots[i&mask].id != 0 {
				i++
			}
			slots[i&mask] = s
		}
	}
	v.slots = slots
}

// ID returns the id of word, or -1 and false.
func (v *Vocab) ID(word string) (int32, bool) {
	s, _ := v.find(word)
	return s.id - 1, s.id != 0
}

// AddBytes is Add for a byte slice.
func (v *Vocab) AddBytes(word []byte) int32 { return v.Add(view(word)) }

// IDBytes is ID for a byte slice.
func (v *Vocab) IDBytes(word []byte) (int32, bool) { return v.ID(view(word)) }

// Word returns the word with the given id.
func (v *Vocab) Word(id int32) string { return v.words[id] }

// Len returns the number of words.
func (v *Vocab) Len() int { return len(v.words) }

// view lends b as a string to a callee that does not keep it.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
