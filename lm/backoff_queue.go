package lm

import "slices"

// A backoffQueue hands out the back-off weights of the n-grams of one order.
//
// The weights belong to the histories of the next order, which are sorted by their last word, then
// by the word before it, and so on. N-grams are sorted by their last word but one, and so on. So
// the n-grams that end in one word come in the same order as their weights, and joining them takes
// no sort: only a window on each word's weights.
type backoffQueue struct {
	store   *spill
	chunks  []chunk[float32]
	ends    []uint32 // of each chunk among all the weights
	windows []window // by last word
	buffer  []float32
}

type window struct {
	at, end     uint32 // the weights in the buffer that are still to be handed out
	start, size uint32 // the word's share of the buffer
	next        uint32 // among all the weights, the word's first that has not been in the buffer
}

func (est *Estimate) backoffQueue(n int) *backoffQueue {
	q := &backoffQueue{store: est.spill, windows: make([]window, est.vocab.len())}
	if n == est.opts.Order {
		return q
	}
	var total uint32
	for orders := range est.order(n + 1) {
		for _, span := range orders[n-1].spans.get(est.spill) {
			w := &q.windows[span.last]
			if w.size == 0 {
				w.next = total
			}
			w.size, total = w.size+span.size, total+span.size
		}
		q.chunks, q.ends = append(q.chunks, orders[n-1].backoffs), append(q.ends, total)
	}
	const maxWindow, minWindow = 1024, 16
	for limit := uint32(maxWindow); ; limit /= 2 {
		var used uint32
		for i := range q.windows {
			w := &q.windows[i]
			w.start, w.size = used, min(w.size, limit)
			used += w.size
		}
		if 4*int(used) <= est.opts.share()/2 || limit == minWindow {
			q.buffer = make([]float32, used)
			return q
		}
	}
}

// pop returns the weight of the next n-gram that ends in a word.
func (q *backoffQueue) pop(last Word) float32 {
	w := &q.windows[last]
	if w.size == 0 { // nothing extends the n-gram
		return 0
	}
	if w.at == w.end {
		i, _ := slices.BinarySearch(q.ends, w.next+1)
		left := q.ends[i] - w.next
		w.at, w.end = w.start, w.start+min(w.size, left)
		q.chunks[i].read(q.store, q.buffer[w.at:w.end], q.chunks[i].len-int(left))
		w.next += w.end - w.at
	}
	w.at++
	return q.buffer[w.at-1]
}
