package decoder

import "math"

// A queue is a binary heap of ids that yields the highest priority first, and among equals the
// lowest id. An item packs both, so that one integer comparison orders them.
type queue []uint64

func (q *queue) push(priority float32, id int) {
	key := math.Float32bits(priority)
	key ^= uint32(int32(key)>>31) | 1<<31 // now ordered as the floats are
	*q = append(*q, 0)
	q.raise(len(*q)-1, uint64(key)<<32|uint64(^uint32(id)))
}

// top returns the highest priority.
func (q *queue) top() float32 {
	key := uint32((*q)[0] >> 32)
	return math.Float32frombits(key ^ (uint32(int32(^key)>>31) | 1<<31))
}

// raise puts an item in the hole at i, or above it.
func (q *queue) raise(i int, item uint64) {
	heap := *q
	for ; i > 0 && heap[(i-1)/2] < item; i = (i - 1) / 2 {
		heap[i] = heap[(i-1)/2]
	}
	heap[i] = item
}

// pop sinks the hole at the top to a leaf, which takes no branch that is hard to predict, and
// fills it with the last item.
func (q *queue) pop() (id int) {
	heap, n := *q, len(*q)-1
	top, last, i := heap[0], heap[n], 0
	for child := 1; child < n; child = 2*i + 1 {
		var right int
		if heap[child+1] > heap[child] {
			right = 1
		}
		heap[i], i = heap[child+right], child+right
	}
	if i < n { // or else the last item has moved up itself
		q.raise(i, last)
	}
	*q = heap[:n]
	return int(^uint32(top))
}
