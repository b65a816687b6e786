package decoder

import (
	"math"

	"github.com/tandem-mt/tandem/smt/phrase"
)

// reordering is the feature of a lexicalised reordering model. Each step is scored twice: by its own
// option's probability of the orientation to what came before, and by the previous option's
// probability of the orientation to what comes next. The hierarchical model finds the first with a
// shift-reduce parser and guesses the second from the coverage (Galley and Manning 2008).
//
// A State holds, from the top, the parser's stack (28 bits), the start of the last span (10 bits)
// and the last option's row of next (26 bits).
type reordering struct {
	hierarchical bool
	classes      int     // orientations in each direction
	offset       int     // where the model's scores begin in an entry
	weight       float32 // untuned

	next   [][4]float32 // distinct scores for the next orientation; row 0 is zeros
	rows   index        // by their hash
	blocks []block      // the parser's stacks in this sentence; 0 is the empty one
	stacks index
}

// A block is a stretch of the source that has been translated as a whole, on top of a stack of others.
type block struct{ start, end, below int32 }

// Reorderings returns a feature for each reordering model of a table.
func Reorderings(layout phrase.Layout) []Feature {
	var features []Feature
	offset := 0
	for _, model := range layout.Reordering {
		r := &reordering{
			hierarchical: model == phrase.HierMSLR, classes: model.Orientations(), offset: offset,
			weight: 0.05 / float32(len(layout.Reordering)), next: make([][4]float32, 1),
		}
		r.rows.reset()
		features, offset = append(features, r), offset+2*r.classes
	}
	return features
}

func (r *reordering) Terms() []Term {
	prefix, names := "word_reordering", []string{"monotone", "swap", "discontinuous"}
	if r.hierarchical {
		prefix = "hier_reordering"
	}
	if r.classes > len(names) {
		names = []string{"monotone", "swap", "left", "right"}
	}
	var terms []Term
	for _, direction := range []string{".previous.", ".next."} {
		for _, name := range names {
			terms = append(terms, Term{Name: prefix + direction + name, Weight: r.weight})
		}
	}
	return terms
}

// Rate notes the option's row of next.
func (r *reordering) Rate(o *Option, _ *Scores) uint32 {
	if o.Reordering == nil {
		return 0
	}
	var scores [4]float32
	var hash uint64
	for i, score := range o.Reordering[r.offset+r.classes:][:r.classes] {
		scores[i], hash = score, mix(hash, uint64(math.Float32bits(score)))
	}
	row, added := r.rows.add(hash, int32(len(r.next)))
	if added {
		r.next = append(r.next, scores)
	}
	return uint32(row)
}

func (r *reordering) Start() (State, bool) {
	r.blocks = append(r.blocks[:0], block{})
	r.stacks.reset()
	return 0, true
}

func (r *reordering) Extend(state State, step *Step, s *Scores) State {
	stack, last, row := int32(state>>36), Span{int(state >> 26 & (1<<10 - 1)), step.PreviousEnd}, state&(1<<26-1)
	var previous, next phrase.Orientation
	if r.hierarchical {
		top := r.blocks[stack]
		previous, next = orient(Span{int(top.start), int(top.end)}, step.Span), orient(last, step.Span)
		if next == phrase.JumpRight && !step.Covered.Has(last.End) {
			next = phrase.Monotone
		} else if next == phrase.JumpLeft && !step.Covered.Has(last.Start-1) {
			next = phrase.Swap
		}
		stack = r.push(stack, int32(step.Start), int32(step.End))
	} else {
		previous = min(orient(last, step.Span), phrase.Orientation(r.classes-1))
		next = previous
	}
	if step.Reordering != nil {
		s.Add(int(previous), step.Reordering[r.offset+int(previous)])
	}
	s.Add(r.classes+int(next), r.next[row][next])
	return State(stack)<<36 | State(step.Start)<<26 | State(step.Note)
}

func orient(before, after Span) phrase.Orientation {
	switch {
	case after.Start == before.End:
		return phrase.Monotone
	case after.End == before.Start:
		return phrase.Swap
	case after.Start > before.End:
		return phrase.JumpRight
	}
	return phrase.JumpLeft
}

// push puts a span on a stack, merged with the blocks that it touches.
func (r *reordering) push(stack, start, end int32) int32 {
	for stack != 0 {
		top := r.blocks[stack]
		if top.end != start && top.start != end {
			break
		}
		stack, start, end = top.below, min(start, top.start), max(end, top.end)
	}
	id, added := r.stacks.add(uint64(stack)<<32|uint64(start)<<16|uint64(end), int32(len(r.blocks)))
	if added {
		r.blocks = append(r.blocks, block{start, end, stack})
	}
	return id
}
