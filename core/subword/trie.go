package subword

import (
	"bytes"
	"iter"
	"slices"
	"strings"
)

// trie finds the keys that a text starts with. Nodes lie in breadth-first order, so that the
// children of node n are those from nodes[n].children up to nodes[n+1].children.
type trie struct {
	nodes  []trieNode
	labels []byte // of the edge into each node
}

type trieNode struct{ children, id int32 }

// newTrie indexes distinct keys by their positions, and leaves out empty ones.
func newTrie(keys []string) *trie {
	var order []int32
	for id, key := range keys {
		if key != "" {
			order = append(order, int32(id))
		}
	}
	slices.SortFunc(order, func(a, b int32) int { return strings.Compare(keys[a], keys[b]) })
	type span struct{ from, to, depth int32 } // of the keys below a node
	t, spans := &trie{labels: []byte{0}}, []span{{0, int32(len(order)), 0}}
	for n := 0; n < len(spans); n++ {
		s, node := spans[n], trieNode{int32(len(spans)), none}
		for ; s.from < s.to && len(keys[order[s.from]]) == int(s.depth); s.from++ {
			node.id = order[s.from]
		}
		t.nodes = append(t.nodes, node)
		for s.from < s.to {
			label, end := keys[order[s.from]][s.depth], s.from+1
			for end < s.to && keys[order[end]][s.depth] == label {
				end++
			}
			t.labels, spans = append(t.labels, label), append(spans, span{s.from, end, s.depth + 1})
			s.from = end
		}
	}
	t.nodes = append(t.nodes, trieNode{int32(len(spans)), none})
	return t
}

// prefixes yields the length and id of each key that s starts with, the shortest first.
func (t *trie) prefixes(s string) iter.Seq2[int, int32] {
	return func(yield func(int, int32) bool) {
		n := 0
		for i := range len(s) {
			from := int(t.nodes[n].children)
			child := bytes.IndexByte(t.labels[from:t.nodes[n+1].children], s[i])
			if child < 0 {
				return
			}
			n = from + child
			if id := t.nodes[n].id; id != none && !yield(i+1, id) {
				return
			}
		}
	}
}
