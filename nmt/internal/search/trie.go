package search

// node is a sequence of target pieces, in the trie of those that a lattice search has met.
type node struct {
	parent, child, sibling *node
	token, depth           int32

	wanted  bool    // its log-probability is known, or will be after this step
	logProb float64 // of the whole sequence
	state   State   // once the model has read its last piece
	asked   []*node // the children that this step scores
	stack   int     // the last whose beam it was in
}

// extend returns the node that has some more pieces.
func (n *node) extend(tokens []int32) *node {
	for _, token := range tokens {
		child := n.child
		for child != nil && child.token != token {
			child = child.sibling
		}
		if child == nil {
			child = &node{parent: n, sibling: n.child, token: token, depth: n.depth + 1}
			n.child = child
		}
		n = child
	}
	return n
}

// prefix returns the node of n's first pieces, up to depth of them.
func (n *node) prefix(depth int32) *node {
	for n.depth > depth {
		n = n.parent
	}
	return n
}

// shared returns the longest prefix of both nodes.
func (n *node) shared(other *node) *node {
	n, other = n.prefix(other.depth), other.prefix(n.depth)
	for n != other {
		n, other = n.parent, other.parent
	}
	return n
}
