package subword

import (
	"cmp"
	"container/heap"
	"errors"
	"math"
	"unicode"
	"unicode/utf8"
)

// LearnBPE learns a model of size pieces, or fewer if no pair is left that occurs twice.
// Characters outside ASCII compete with merges by frequency, so rare ones are left to bytes.
// The result does not depend on the order in which lines were counted.
func LearnBPE(counter *Counter, size int) (*Model, error) {
	if err := checkLearnable(counter, size); err != nil {
		return nil, err
	}
	l, err := newLearner(counter)
	if err != nil {
		return nil, err
	}
	characters := byFrequency(l.characters)
	model := newBPE()
	ids := map[int32]int32{} // from the learner's symbols to pieces
	for r := range int32(utf8.RuneSelf) {
		ids[r] = firstByte + r
	}
	for symbol := int32(unicode.MaxRune + 1); model.Size() < size; {
		best := l.best()
		switch {
		// No pair is more frequent than its characters, so they get their pieces before it does.
		case len(characters) > 0 && l.characters[characters[0]] >= best.count:
			ids[characters[0]] = model.addCharacter(characters[0])
			characters = characters[1:]
		case best.count > 0:
			ids[symbol] = model.addMerge(pair{ids[best.left], ids[best.right]})
			l.merge(best.index, symbol)
			symbol++
		default:
			return model.Model, nil
		}
	}
	return model.Model, nil
}

const none = -1

// learner holds each distinct chunk as a linked list of symbols, and knows where each pair of
// neighbours occurs, so that a merge costs no more than its occurrences. A symbol is a rune, or
// above the runes the result of a merge.
type learner struct {
	nodes      []node
	weights    []int64 // frequency of each chunk
	pairs      []pairStats
	places     []int32 // holds each pair's list of nodes
	links      []link  // made since pairs were last queued
	queue      queue
	queued     int            // how many of the pairs
	characters map[rune]int64 // frequencies outside ASCII

	// One more than the index of each pair. A value up to queued is stale.
	ascii  [utf8.RuneSelf][utf8.RuneSelf]int32
	first  map[pair]*int32 // of other characters
	beside [][2]int32      // of each symbol before, and after, the newest
	newest int32
}

type node struct {
	symbol, chunk, prev, next int32
	pair                      int32 // index of (symbol, next symbol)
}

type link struct{ pair, node int32 }

type pairStats struct {
	pair
	count    int64
	from, to int32 // in places: nodes from left to right, some of which have since joined other pairs
}

func newLearner(words *Counter) (*learner, error) {
	counter := countChunks(words)
	total := 0
	for id := range counter.counts {
		total += utf8.RuneCountInString(counter.words.Word(int32(id)))
	}
	if total > math.MaxInt32/3 { // a node starts in one pair, and its removal makes two
		return nil, errors.New("too many distinct words to learn subwords from; use a sample of the text")
	}
	l := &learner{nodes: make([]node, 0, total), weights: counter.counts, characters: map[rune]int64{}}
	l.first, l.links, l.places = map[pair]*int32{}, make([]link, 0, total), make([]int32, 0, 3*total)
	l.newest, l.beside = none, make([][2]int32, unicode.MaxRune+1, unicode.MaxRune+1+1<<16)
	for id, count := range counter.counts {
		prev := int32(none)
		for _, r := range counter.words.Word(int32(id)) {
			if r >= utf8.RuneSelf {
				l.characters[r] += count
			}
			at := int32(len(l.nodes))
			l.nodes = append(l.nodes, node{symbol: r, chunk: int32(id), prev: prev, next: none, pair: none})
			l.link(prev, at)
			prev = at
		}
	}
	return l, nil
}

// link makes two nodes neighbours and counts their pair. Either may be none.
func (l *learner) link(left, right int32) {
	if right != none {
		l.nodes[right].prev = left
	}
	if left == none {
		return
	}
	n := &l.nodes[left]
	if n.next = right; right == none {
		return
	}
	n.pair = l.indexOf(pair{n.symbol, l.nodes[right].symbol})
	l.pairs[n.pair].count += l.weights[n.chunk]
	l.pairs[n.pair].to++
	l.links = append(l.links, link{n.pair, left})
}

// indexOf finds or adds a pair that is not yet queued.
func (l *learner) indexOf(key pair) int32 {
	var known *int32
	switch {
	case key.right == l.newest:
		known = &l.beside[key.left][0]
	case key.left == l.newest:
		known = &l.beside[key.right][1]
	case key.left < utf8.RuneSelf && key.right < utf8.RuneSelf:
		known = &l.ascii[key.left][key.right]
	default:
		if known = l.first[key]; known == nil {
			known = new(int32)
			l.first[key] = known
		}
	}
	if int(*known) <= l.queued {
		l.pairs = append(l.pairs, pairStats{pair: key})
		*known = int32(len(l.pairs))
	}
	return *known - 1
}

// enqueue gives the new pairs their lists of nodes, and queues those that occur twice.
func (l *learner) enqueue() {
	end := int32(len(l.places))
	for ; l.queued < len(l.pairs); l.queued++ {
		p := &l.pairs[l.queued]
		p.from, p.to, end = end, end, end+p.to
		if p.count >= 2 {
			l.queue = append(l.queue, candidate{p.pair, int32(l.queued), p.count})
			heap.Fix(&l.queue, len(l.queue)-1)
		}
	}
	l.places = l.places[:end]
	for _, link := range l.links {
		p := &l.pairs[link.pair]
		l.places[p.to] = link.node
		p.to++
	}
	l.links = l.links[:0]
}

// uncount forgets the pair that starts at a node.
func (l *learner) uncount(at int32) {
	if at != none && l.nodes[at].pair != none {
		n := &l.nodes[at]
		l.pairs[n.pair].count -= l.weights[n.chunk]
		n.pair = none
	}
}

// merge replaces each occurrence of a pair with symbol.
func (l *learner) merge(index, symbol int32) {
	l.newest, l.beside = symbol, append(l.beside, [2]int32{})
	for _, at := range l.places[l.pairs[index].from:l.pairs[index].to] {
		n := &l.nodes[at]
		if n.pair != index {
			continue
		}
		l.uncount(n.prev)
		l.uncount(at)
		l.uncount(n.next)
		n.symbol = symbol
		l.link(n.prev, at)
		l.link(at, l.nodes[n.next].next)
	}
}

// best returns the most frequent pair, or a count of zero if none occurs twice. All new pairs hold the
// newest symbol, so a queued count can only have fallen, and is corrected when it reaches the top.
func (l *learner) best() candidate {
	l.enqueue()
	for len(l.queue) > 0 && l.queue[0].count >= 2 {
		top := &l.queue[0]
		if top.count == l.pairs[top.index].count {
			return *top
		}
		if top.count = l.pairs[top.index].count; top.count < 2 {
			heap.Pop(&l.queue)
		} else {
			heap.Fix(&l.queue, 0)
		}
	}
	return candidate{}
}

type candidate struct {
	pair
	index int32
	count int64
}

// queue is a heap of pairs, the most frequent first.
type queue []candidate

func (q queue) Len() int      { return len(q) }
func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(x any)   { *q = append(*q, x.(candidate)) }

func (q queue) Less(i, j int) bool {
	a, b := &q[i], &q[j]
	if a.count != b.count {
		return a.count > b.count
	}
	return cmp.Or(cmp.Compare(a.left, b.left), cmp.Compare(a.right, b.right)) < 0
}

func (q *queue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
