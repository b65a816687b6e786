package subword

import (
	"encoding/binary"
	"hash/maphash"
	"math"
)

const (
	cacheWords    = 1 << 19 // the cache starts afresh when it holds this many
	maxCachedWord = 64      // bytes
)

// cache remembers the pieces of words. Unlike a text.Vocab with slices beside it, it keeps a word and
// its pieces together, so that finding them touches memory twice; that is most of encoding's time.
type cache struct {
	seed  maphash.Seed
	slots []cacheSlot // open addressing with linear probing, at most half full
	words int
	// A record is the length of the word and the number of its ids, a byte each, the word, and then
	// the margin and the ids, four bytes each. None starts at zero.
	records []byte
}

type cacheSlot struct{ hash, record uint32 }

func newCache() cache {
	return cache{seed: maphash.MakeSeed(), slots: make([]cacheSlot, 64), records: []byte{0}}
}

// appendWord appends the pieces of a word, and sets the encoder's margin.
func (e *Encoder) appendWord(s wordSegmenter, dst []int32, word string) []int32 {
	if len(word) > maxCachedWord {
		return s.word(e, dst, word)
	}
	c := &e.cache
	hash, mask := uint32(maphash.String(c.seed, word)), uint32(len(c.slots)-1)
	i := hash
	for ; c.slots[i&mask].record != 0; i++ {
		if c.slots[i&mask].hash != hash {
			continue
		}
		record := c.records[c.slots[i&mask].record:]
		if string(record[2:2+record[0]]) == word {
			values := record[2+len(word):][:4+4*int(record[1])]
			e.margin = math.Float32frombits(binary.LittleEndian.Uint32(values))
			for at := 4; at < len(values); at += 4 {
				dst = append(dst, int32(binary.LittleEndian.Uint32(values[at:])))
			}
			return dst
		}
	}
	start := len(dst)
	dst = s.word(e, dst, word)
	c.slots[i&mask] = cacheSlot{hash, uint32(len(c.records))}
	c.addRecord(word, e.margin, dst[start:])
	return dst
}

func (c *cache) addRecord(word string, margin float32, ids []int32) {
	c.records = append(append(c.records, byte(len(word)), byte(len(ids))), word...)
	c.records = binary.LittleEndian.AppendUint32(c.records, math.Float32bits(margin))
	for _, id := range ids {
		c.records = binary.LittleEndian.AppendUint32(c.records, uint32(id))
	}
	if c.words++; c.words == cacheWords {
		*c = newCache()
	} else if 2*c.words > len(c.slots) {
		slots := make([]cacheSlot, 4*len(c.slots))
		mask := uint32(len(slots) - 1)
		for _, slot := range c.slots {
			if slot.record != 0 {
				i := slot.hash
				for slots[i&mask].record != 0 {
					i++
				}
				slots[i&mask] = slot
			}
		}
		c.slots = slots
	}
}
