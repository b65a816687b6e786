package lm

import "sort"

// In the compact layout a level is sorted by context and then by word, so that a node's children
// are a range of the next level: a trie. Fields take no more bits than their values need, and no
// value is rounded.

// groupSize is the number of nodes whose ranges are stored as distances from one start.
const groupSize = 16

func groupsSize(nodes uint32) int { return 4 * (int(nodes)/groupSize + 1) }

func (l *level) firstChild(node uint32) uint32 {
	return le.Uint32(l.groups[node/groupSize*4:]) + uint32(l.get(node, l.child))
}

// children returns the nodes of the next level whose context is node.
func (l *level) children(node uint32, next *level) (first, end uint32) {
	end = min(l.firstChild(node+1), next.Count)
	return min(l.firstChild(node), end), end
}

// search returns the node of w among those from first to end, or noNode.
func (l *level) search(first, end uint32, w Word) uint32 {
	for n := end - first; n > 1; n -= n / 2 {
		first = l.narrow(first, n, w)
	}
	return l.confirm(first, end-first, w)
}

// searchAll is search for some lanes of a batch, in step, among the children of nodes of below.
func (l *level) searchAll(b *batch, lanes []lane, below *level) {
	var wide laneList
	var middles [batchSize]uint32
	var count uint64
	for _, i := range lanes {
		first, end := below.children(b.nodes[i], l)
		b.found[i], b.sizes[i], middles[i] = first, end-first, first+(end-first)/2
		wide[lane(count)] = i
		count += one(end-first > 1)
	}
	l.prefetch(&middles, lanes, 1)
	for count > 0 {
		searching := wide[:count]
		count = 0
		for _, i := range searching {
			first, size := l.narrow(b.found[i], b.sizes[i], b.words[i]), b.sizes[i]-b.sizes[i]/2
			b.found[i], b.sizes[i], middles[i] = first, size, first+size/2
			wide[lane(count)] = i
			count += one(size > 1)
		}
		l.prefetch(&middles, wide[:count], 1)
	}
	for _, i := range lanes {
		b.found[i] = l.confirm(b.found[i], b.sizes[i], b.words[i])
	}
}

// confirm ends a search: it returns node if it holds w and its range is not empty, or else noNode.
func (l *level) confirm(node, size uint32, w Word) uint32 {
	return node | -uint32(one(l.get(node, l.key) != uint64(w))|one(size == 0))
}

// narrow is a step of binary search: if w is among the n nodes from first, it is among the n-n/2
// nodes from the result. It does not branch.
func (l *level) narrow(first, n uint32, w Word) uint32 {
	return first + n/2&uint32(int64(l.get(first+n/2, l.key)-uint64(w)-1)>>63)
}

// parent is the inverse of children.
func (l *level) parent(child uint32) uint32 {
	return uint32(sort.Search(int(l.Nodes)-1, func(i int) bool { return l.firstChild(uint32(i)+1) > child }))
}
