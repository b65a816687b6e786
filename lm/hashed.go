package lm

import "math/bits"

// In the hashed layout a level is a linear-probing table. A key is a context's node and a word, so
// no two n-grams share one.

// hashedNodes is the size of a table for count n-grams.
func hashedNodes(count int) int { return count + count*2/5 + 2 }

func (l *level) hashKey(context uint32, w Word) uint64 {
	return (uint64(context)+1)<<(l.wordBits&63) | uint64(w)
}

// home is the first slot to probe for a key.
func (l *level) home(key uint64) uint32 {
	hi, lo := bits.Mul64(key, 0x9e3779b97f4a7c15)
	return uint32((hi ^ lo) * 0xd6e8feb86659fd93 >> 32 * uint64(l.Nodes) >> 32)
}

// probe looks for a key from its home slot on.
func (l *level) probe(key uint64, node uint32) (_ uint32, found bool) {
	data, size, mask := l.data, l.stride>>3, l.key.mask
	head := le.Uint64(data[uint64(node)*size:])
	if head&mask == key {
		return node, true
	}
	if head&(mask+1) == 0 { // the overflow bit follows the key
		return 0, false
	}
	for range l.Nodes {
		if node++; node == l.Nodes {
			node = 0
		}
		switch le.Uint64(data[uint64(node)*size:]) & mask {
		case key:
			return node, true
		case 0:
			return 0, false
		}
	}
	return 0, false
}

// claim gives a key its slot, unless it has one. The table must not be full.
func (l *level) claim(key uint64) (node uint32, isNew bool) {
	home := l.home(key)
	for node = home; l.get(node, l.key) != 0; {
		if l.get(node, l.key) == key {
			return node, false
		}
		if node++; node == l.Nodes {
			node = 0
		}
	}
	if node != home {
		l.set(home, l.overflow, 1)
	}
	l.set(node, l.key, key)
	l.Count++
	return node, true
}
