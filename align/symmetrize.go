package align

import (
	"fmt"
	"slices"
	"strings"
)

// Heuristic names a way to join the alignments of the two directions (Och and Ney 2003,
// "A Systematic Comparison of Various Statistical Alignment Models"; Koehn et al. 2005,
// "Edinburgh System Description for the 2005 IWSLT Speech Translation Evaluation").
// The result of growing depends on the order in which links are tried: here by source and then by
// target position, which gives the output of atools.
type Heuristic string

// The heuristics. All but Forward, Reverse and Union start from the intersection.
const (
	Forward          Heuristic = "forward"             // at most one link for each target token
	Reverse          Heuristic = "reverse"             // at most one link for each source token
	Intersect        Heuristic = "intersect"           // the links of both directions
	Union            Heuristic = "union"               // the links of either direction
	Grow             Heuristic = "grow"                // adds adjacent links of the union that cover a new token
	GrowDiag         Heuristic = "grow-diag"           // counts diagonal neighbours as adjacent
	GrowDiagFinal    Heuristic = "grow-diag-final"     // then adds any link that covers a new token
	GrowDiagFinalAnd Heuristic = "grow-diag-final-and" // or only those that cover two
)

// Validate returns an error unless h is one of the heuristics.
func (h Heuristic) Validate() error {
	known := choices("Symmetrize")
	if !slices.Contains(known, string(h)) {
		return fmt.Errorf("unknown symmetrisation heuristic %q: want one of %s", h, strings.Join(known, ", "))
	}
	return nil
}

// Symmetrize joins the two directions' links, both given as source-target. h must be valid.
func (h Heuristic) Symmetrize(forward, reverse Links) Links {
	return new(symmetrizer).join(h, forward, reverse)
}

// candidate is a link of the union.
type candidate struct {
	Link
	column int32   // rank of Target among the union's target positions
	row    int32   // likewise for Source
	from   [2]bool // the directions that propose it
	taken  bool
}

// symmetrizer holds buffers whose size follows the number of links, however large their positions.
type symmetrizer struct {
	union   []candidate
	targets []int32
	covered [2][]bool // by row and by column
}

func (s *symmetrizer) join(h Heuristic, forwardLinks, reverseLinks Links) Links {
	switch h {
	case Forward:
		return slices.Clone(forwardLinks)
	case Reverse:
		return slices.Clone(reverseLinks)
	}
	s.merge(forwardLinks, reverseLinks)
	for k, c := range s.union {
		if h == Union || c.from[forward] && c.from[reverse] {
			s.take(k)
		}
	}
	switch h {
	case Intersect, Union:
	case Grow, GrowDiag:
		s.grow(h == GrowDiag)
	case GrowDiagFinal:
		s.grow(true)
		s.finish(1)
	case GrowDiagFinalAnd:
		s.grow(true)
		s.finish(2)
	default:
		panic(h.Validate())
	}
	links := make(Links, 0, len(s.union))
	for _, c := range s.union {
		if c.taken {
			links = append(links, c.Link)
		}
	}
	return links
}

// merge fills the union, in order and with nothing taken.
func (s *symmetrizer) merge(a, b Links) {
	s.union, s.targets = s.union[:0], s.targets[:0]
	for len(a) > 0 || len(b) > 0 {
		var c candidate
		c.from[forward] = len(b) == 0 || len(a) > 0 && compareLinks(a[0], b[0]) <= 0
		c.from[reverse] = len(a) == 0 || len(b) > 0 && compareLinks(a[0], b[0]) >= 0
		if c.from[forward] {
			c.Link, a = a[0], a[1:]
		}
		if c.from[reverse] {
			c.Link, b = b[0], b[1:]
		}
		s.union, s.targets = append(s.union, c), append(s.targets, c.Target)
	}
	slices.Sort(s.targets)
	row := 0
	for k := range s.union {
		c := &s.union[k]
		if c.Source != s.union[row].Source {
			row = k
		}
		column, _ := slices.BinarySearch(s.targets, c.Target)
		c.row, c.column = int32(row), int32(column)
	}
	for side := range s.covered {
		s.covered[side] = resize(s.covered[side], len(s.union))
		clear(s.covered[side])
	}
}

func (s *symmetrizer) take(k int) {
	c := &s.union[k]
	c.taken, s.covered[source][c.row], s.covered[target][c.column] = true, true, true
}

// uncovered returns how many of the two tokens of candidate k have no link yet.
func (s *symmetrizer) uncovered(k int) (n int) {
	if !s.covered[source][s.union[k].row] {
		n++
	}
	if !s.covered[target][s.union[k].column] {
		n++
	}
	return n
}

func (s *symmetrizer) grow(diagonal bool) {
	for grown := true; grown; {
		grown = false
		for k := range s.union {
			if s.uncovered(k) > 0 && s.touches(s.union[k].Link, diagonal) {
				s.take(k)
				grown = true
			}
		}
	}
}

// touches reports whether a neighbour of link is taken.
func (s *symmetrizer) touches(link Link, diagonal bool) bool {
	for i := link.Source - 1; i <= link.Source+1; i++ {
		k, _ := slices.BinarySearchFunc(s.union, Link{i, link.Target - 1},
			func(c candidate, l Link) int { return compareLinks(c.Link, l) })
		for _, c := range s.union[k:] {
			if c.Source != i || c.Target > link.Target+1 {
				break
			}
			if c.taken && (diagonal || i == link.Source || c.Target == link.Target) {
				return true
			}
		}
	}
	return false
}

// finish takes the links, of one direction after the other, that cover at least so many new tokens.
func (s *symmetrizer) finish(newTokens int) {
	for d := range 2 {
		for k, c := range s.union {
			if c.from[d] && s.uncovered(k) >= newTokens {
				s.take(k)
			}
		}
	}
}
