package osm

import "slices"

// A Cursor is a place in a source sentence, of which some words have been generated.
type Cursor struct {
	Covered []bool // by source word
	At      int    // the position after the word that was generated last
	Counts
}

// Counts are the measures of a sequence that support its probability as features.
type Counts struct {
	GapWidth  int // summed distances of cepts and of words without links from the first word still open
	Gaps      int // source words on the way to which a gap was inserted
	OpenGaps  int // summed numbers of the gaps that were open as each source word was generated
	Deletions int // source words without links
}

// Follow performs the lexical operations of a pair whose source begins at the position start. It appends
// them to a sequence, with the reordering operations that take the cursor from each to the next.
func (c *Cursor) Follow(sequence, lexical []Operation, start int) []Operation {
	edge := len(c.Covered) // the position after the rightmost word generated
	for edge > 0 && !c.Covered[edge-1] {
		edge--
	}
	first := 0 // no word before it is open
	for _, o := range lexical {
		if o.Kind != TargetOnly {
			to := start + int(o.At)
			first += slices.Index(c.Covered[first:], false)
			if to != c.At {
				sequence = c.jump(sequence, to, edge)
			}
			if o.Kind != Continue {
				c.GapWidth += to - first
			}
			if o.Kind == SourceOnly {
				c.Deletions++
			}
			c.Covered[to], c.At, edge = true, to+1, max(edge, to+1)
			c.OpenGaps += c.gaps(first, edge)
			if c.At < edge && !c.Covered[c.At] {
				c.OpenGaps-- // the gap that the cursor is filling
			}
		}
		sequence = append(sequence, o)
	}
	return sequence
}

// jump appends the operations that lead to an open word. The cursor can land only at the edge or at the
// start of a gap, and it marks a gap wherever it leaves open words behind.
func (c *Cursor) jump(sequence []Operation, to, edge int) []Operation {
	before, landing := len(sequence), to
	for landing > 0 && !c.Covered[landing-1] {
		landing--
	}
	if c.At < edge && !c.Covered[c.At] {
		sequence = append(sequence, Operation{Kind: InsertGap})
	}
	if c.At < edge && c.At < to {
		sequence = append(sequence, Operation{Kind: JumpForward})
	}
	if to < edge {
		sequence = append(sequence, Operation{JumpBack, int32(c.gaps(landing, edge))})
	}
	if landing < to {
		sequence = append(sequence, Operation{Kind: InsertGap})
	}
	if slices.Contains(sequence[before:], Operation{Kind: InsertGap}) {
		c.Gaps++
	}
	return sequence
}

// gaps counts the runs of open words that end between two positions.
func (c *Cursor) gaps(from, edge int) (n int) {
	for i := from + 1; i < edge; i++ {
		if c.Covered[i] && !c.Covered[i-1] {
			n++
		}
	}
	return n
}
