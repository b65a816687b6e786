package search

// Lattice search (Khayrallah et al., "Neural Lattice Search for Domain Adaptation in Machine
// Translation", 2017). Stacks go by target length. Each holds hypotheses one piece longer than the last,
// so a step reads one piece for each entry of the beam, however many arcs leave it and however long they are.

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/tandem-mt/tandem/core/lattice"
)

// Features are what a path is ranked by, or the weight of each.
type Features struct {
	Neural  float64 `json:"neural"`  // the model's log-probability
	Lattice float64 `json:"lattice"` // the path's own score; its weight must not be negative
	Length  float64 `json:"length"`  // pieces, the end mark included
}

// Dot returns the score that weights give.
func (f Features) Dot(weights Features) float64 {
	return f.Neural*weights.Neural + f.Lattice*weights.Lattice + f.Length*weights.Length
}

// Path is a lattice's path as raw text.
type Path struct {
	Text string
	Features
	Score float64
}

// LatticeOptions are the settings of a lattice search.
type LatticeOptions struct {
	Spelling
	Weights   Features
	Size      int // of the beam: different sequences of pieces in a stack
	MaxLength int // in pieces; longer paths are left out
}

// item is a draft whose pieces have been scored up to a node.
type item struct {
	*draft
	at    *node
	score float64
}

// latticeSearch is the search of one sentence.
type latticeSearch struct {
	speller
	options          *LatticeOptions
	live, candidates []item
	paths            []Path
	bestEnded        float64 // the highest lattice score of the paths
}

// Lattices returns the paths that the search of each lattice ended, best first, each text once. There are
// none if the lattice has no path within the length limit.
func Lattices(ctx context.Context, model Stepper, sources [][]int32, lattices []*lattice.Lattice, options LatticeOptions) ([][]Path, error) {
	first, err := model.Start(sources)
	if err != nil {
		return nil, err
	}
	searches := make([]latticeSearch, len(sources))
	for i, l := range lattices {
		walker, start := l.Walk()
		root := &node{token: first, wanted: true}
		searches[i] = latticeSearch{speller: speller{Spelling: options.Spelling, walker: walker, root: root}, options: &options, bestEnded: math.Inf(-1)}
		searches[i].live = []item{{draft: &draft{Prefix: start, end: root, before: root}, at: root}}
	}
	var q questions
	for stack := 1; slices.ContainsFunc(searches, func(s latticeSearch) bool { return len(s.live) > 0 }); stack++ {
		for i := range searches {
			for _, c := range searches[i].expand() {
				q.ask(i, c.at)
			}
		}
		if err := cmp.Or(ctx.Err(), q.answer(model)); err != nil {
			return nil, err
		}
		for i := range searches {
			searches[i].prune(stack)
		}
	}
	results := make([][]Path, len(searches))
	for i, s := range searches {
		slices.SortStableFunc(s.paths, func(a, b Path) int { return cmp.Compare(b.Score, a.Score) })
		seen := map[string]bool{}
		for _, p := range s.paths {
			if !seen[p.Text] {
				seen[p.Text], results[i] = true, append(results[i], p)
			}
		}
	}
	return results, nil
}

// expand returns the live items' continuations by one piece.
func (s *latticeSearch) expand() []item {
	s.candidates = s.candidates[:0]
	for _, it := range s.live {
		s.advance(it.draft, it.at)
	}
	return s.candidates
}

// advance moves a draft on from a node, and into the next tokens if it has no more pieces. Where those
// change pieces that have been scored, it goes back to the last that stays.
func (s *latticeSearch) advance(d *draft, at *node) {
	switch at = at.shared(d.end); {
	case at != d.end || d.whole:
		if int(d.end.depth) <= s.options.MaxLength {
			s.candidates = append(s.candidates, item{draft: d, at: d.end.prefix(at.depth + 1)})
		}
	default:
		for _, next := range s.next(d) {
			s.enter(next, at, lookahead)
		}
	}
}

// lookahead is the most tokens that are joined before the first of them is scored.
const lookahead = 3

// enter advances a new draft. Continuations that change its pieces part from it at once, so that they
// are not judged by pieces that they will not have. A draft with no piece to score waits for the next
// stack, since a run of such tokens would otherwise multiply without being pruned.
func (s *latticeSearch) enter(d *draft, at *node, ahead int) {
	if ahead > 0 && d.mayChange() {
		d.next = slices.DeleteFunc(s.next(d), func(next *draft) bool {
			changes := next.end.prefix(d.end.depth) != d.end
			if changes {
				s.enter(next, at, ahead-1)
			}
			return changes
		})
		if len(d.next) == 0 {
			return
		}
		d.Best = slices.MaxFunc(d.next, func(a, b *draft) int { return cmp.Compare(a.Best, b.Best) }).Best
	}
	if at.prefix(d.end.depth) == d.end {
		s.candidates = append(s.candidates, item{draft: d, at: d.end})
	} else {
		s.advance(d, at)
	}
}

// prune ends the candidates that are whole, and fills the beam with the best of the others.
//
// The model's score of what is still to come is unknown, but tends to be low where the lattice's is, so
// here the lattice counts for more. Hypotheses that look set to go on alike would crowd out the others,
// so all but the best of them get only the places that are left.
//
// Those that put off a word that the model dislikes still lead for a while, and may all lose in the end.
// So if the lattice has a weight, its best path goes on beside the beam, and no result scores below it.
func (s *latticeSearch) prune(stack int) {
	const foresight = 8       // is added to the lattice's weight, if it has one
	const draftsPerEntry = 64 // tokens that a model spells alike, as it does unknown ones, would multiply without end
	weights := s.options.Weights
	if weights.Lattice > 0 {
		weights.Lattice += foresight
	}
	open := s.candidates[:0]
	for _, c := range s.candidates {
		features := Features{c.at.logProb, c.Best, float64(c.at.depth)}
		if c.score = features.Dot(weights); c.whole && c.at == c.end {
			s.paths, s.bestEnded = append(s.paths, Path{c.text, features, features.Dot(s.options.Weights)}), max(s.bestEnded, c.Best)
		} else {
			open = append(open, c)
		}
	}
	slices.SortFunc(open, func(a, b item) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(b.Best, a.Best)) })
	entries, outlooks := 0, map[[3]int32]bool{}
	for _, anyOutlook := range []bool{false, true} {
		for i := 0; i < len(open) && entries < s.options.Size; i++ {
			c := open[i]
			outlook := [3]int32{c.at.token, c.end.token, int32(c.Left)}
			if c.at.stack != stack && (anyOutlook || !outlooks[outlook]) {
				c.at.stack, entries = stack, entries+1
			}
			outlooks[outlook] = true
		}
	}
	s.live = s.live[:0]
	for _, c := range open {
		if c.at.stack == stack && len(s.live) < draftsPerEntry*s.options.Size {
			s.live = append(s.live, c)
		}
	}
	if len(open) > 0 && weights.Lattice > 0 {
		best := slices.MaxFunc(open, func(a, b item) int { return cmp.Compare(a.Best, b.Best) })
		if best.Best > s.bestEnded && !slices.Contains(s.live, best) {
			s.live = append(s.live, best)
		}
	}
}

// questions are the pieces that one step scores.
type questions struct {
	rows       []*node
	extensions []Extension
	most       int // for one row
	tokens     []int32
}

// ask has the next step score the last piece of a node whose parent is scored.
func (q *questions) ask(sentence int, n *node) {
	if n.wanted {
		return
	}
	row := n.parent
	if len(row.asked) == 0 {
		prefix := Initial
		if row.parent != nil {
			prefix = row.parent.state
		}
		q.rows, q.extensions = append(q.rows, row), append(q.extensions, Extension{sentence, prefix, row.token})
	}
	n.wanted, row.asked = true, append(row.asked, n)
	q.most = max(q.most, len(row.asked))
}

func (q *questions) answer(model Stepper) error {
	if len(q.rows) == 0 {
		return nil
	}
	q.tokens = q.tokens[:0]
	for _, row := range q.rows {
		for j := range q.most {
			q.tokens = append(q.tokens, row.asked[min(j, len(row.asked)-1)].token)
		}
	}
	out, err := model.Score(q.extensions, q.tokens)
	if err != nil {
		return err
	}
	for i, row := range q.rows {
		for j, child := range row.asked {
			if child.logProb = row.logProb + float64(out.LogProbs[i*out.K+j]); math.IsNaN(child.logProb) || math.IsInf(child.logProb, 0) {
				return errNotFinite
			}
		}
		row.state, row.asked = out.First+State(i), nil
	}
	q.rows, q.extensions, q.most = q.rows[:0], q.extensions[:0], 0
	return nil
}

var errNotFinite = errors.New("the model's probabilities are not finite")
