package lm

import "math/bits"

// In the hashed layout a level is a hash table. A key is a context's node and a word, so no two
// n-grams share one. A key lies in the bucket of its home slot if there is room, and otherwise in
// the next free slot; its home then has the overflow bit set.

// bucketSize records of the usual size fill a cache line.
const bucketSize = 4

// hashedNodes is the size of a table for count n-grams.
func hashedNodes(count int) int { return (count*7/5/bucketSize + 1) * bucketSize }

func (l *level) hashKey(context uint32, w Word) uint64 {
	return (uint64(context)+1)<<(l.wordBits&63) | uint64(w)
}

func (l *level) home(key uint64) uint32 {
	hi, lo := bits.Mul64(key, 0x9e3779b97f4a7c15)
	return uint32((hi ^ lo) * 0xd6e8feb86659fd93 >> 32 * uint64(l.Nodes) >> 32)
}

// probe returns the node with the given key, or noNode.
func (l *level) probe(key uint64, home uint32) uint32 {
	data, size, mask := l.data, l.stride>>3, l.key.mask
	node := home &^ (bucketSize - 1)
	at := uint64(node) * size
	// Which slot matches is unpredictable, so compute it without a branch.
	matches := one(load(data, at)&mask == key) | one(load(data, at+size)&mask == key)<<1 |
		one(load(data, at+2*size)&mask == key)<<2 | one(load(data, at+3*size)&mask == key)<<3
	overflow := load(data, uint64(home)*size) & (mask + 1) // the bit after the key
	if overflow&uint64(int64(matches-1)>>63) != 0 {
		return l.probeBeyond(key, node+bucketSize-1)
	}
	return node + uint32(bits.TrailingZeros8(uint8(matches))) | uint32(int64(matches-1)>>63)
}

// probeBeyond looks for a key after the given node.
func (l *level) probeBeyond(key uint64, node uint32) uint32 {
	for range l.Nodes {
		node = l.after(node)
		switch l.get(node, l.key) {
		case key:
			return node
		case 0:
			return noNode
		}
	}
	return noNode
}

func (l *level) after(node uint32) uint32 {
	if node++; node < l.Nodes {
		return node
	}
	return 0
}

// claim gives a key its slot, unless it has one. The table must not be full.
func (l *level) claim(key uint64) (node uint32, isNew bool) {
	home := l.home(key)
	for node = home &^ (bucketSize - 1); l.get(node, l.key) != 0; node = l.after(node) {
		if l.get(node, l.key) == key {
			return node, false
		}
	}
	if node/bucketSize != home/bucketSize {
		l.set(home, l.overflow, 1)
	}
	l.set(node, l.key, key)
	l.Count++
	return node, true
}

// probeAll is probe for some lanes of a batch.
func (l *level) probeAll(b *batch, lanes []lane) {
	for _, i := range lanes {
		b.keys[i] = l.hashKey(b.nodes[i], b.words[i])
		b.found[i] = l.home(b.keys[i])
	}
	l.prefetch(&b.found, lanes, bucketSize)
	for _, i := range lanes {
		b.found[i] = l.probe(b.keys[i], b.found[i])
	}
}
