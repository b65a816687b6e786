package subword

import (
	"container/heap"
	"slices"
)

// mergeRules are the BPE of an imported model, whose words may be of any length.
type mergeRules interface {
	// symbol returns the length of the unmerged symbol that s starts with.
	symbol(s string) int
	// rank says whether s[:cut] and s[cut:] merge, and how early.
	rank(s string, cut int) (rank float32, ok bool)
}

// merger applies merges in O(n log n). A symbol is known by the byte at which it starts.
type merger struct {
	prev, next []int32
	agenda     agenda
	merged     []int32
}

// merge merges the symbols of s by rising rank, and among equals from the left. With rounds, all
// merges of one rank are made before any that they make possible. The symbol that starts at byte i
// ends at ends[i].
func (m *merger) merge(s string, rules mergeRules, rounds bool) (ends []int32) {
	end := int32(len(s))
	m.prev, m.next = slices.Grow(m.prev[:0], len(s)+1)[:end+1], slices.Grow(m.next[:0], len(s))[:end]
	offer := func(left int32) {
		if left == none || m.next[left] == end {
			return
		}
		right := m.next[left]
		if rank, ok := rules.rank(s[left:m.next[right]], int(right-left)); ok {
			m.agenda = append(m.agenda, proposal{rank, left, right, m.next[right]})
			heap.Fix(&m.agenda, len(m.agenda)-1)
		}
	}
	m.prev[0] = none
	for at := int32(0); at < end; at = m.next[at] {
		m.next[at] = at + int32(rules.symbol(s[at:]))
		m.prev[m.next[at]] = at
		offer(m.prev[at])
	}
	for len(m.agenda) > 0 {
		p := m.agenda[0]
		heap.Pop(&m.agenda)
		if m.next[p.left] == p.right && m.next[p.right] == p.end {
			m.next[p.left], m.next[p.right], m.prev[p.end] = p.end, none, p.left
			m.merged = append(m.merged, p.left)
		}
		if !rounds || len(m.agenda) == 0 || m.agenda[0].rank != p.rank {
			for _, at := range m.merged {
				offer(m.prev[at])
				offer(at)
			}
			m.merged = m.merged[:0]
		}
	}
	return m.next
}

type proposal struct {
	rank             float32
	left, right, end int32
}

// agenda is a heap of merges, the earliest first. Its Pop returns nothing, so as not to allocate.
type agenda []proposal

func (a agenda) Len() int      { return len(a) }
func (a agenda) Swap(i, j int) { a[i], a[j] = a[j], a[i] }
func (a *agenda) Push(x any)   { *a = append(*a, x.(proposal)) }

func (a agenda) Less(i, j int) bool {
	return a[i].rank < a[j].rank || a[i].rank == a[j].rank && a[i].left < a[j].left
}

func (a *agenda) Pop() any {
	*a = (*a)[:len(*a)-1]
	return nil
}
