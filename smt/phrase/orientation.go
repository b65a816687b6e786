package phrase

import "math"

// A Reordering is a kind of lexicalised reordering model. Each gives the probability of a phrase
// pair's orientation to the previous phrase, and then to the next.
type Reordering uint8

const (
	// WordMSD reads monotone, swap or discontinuous from the links at a pair's corners (Koehn et
	// al. 2005, "Edinburgh System Description for the 2005 IWSLT Speech Translation Evaluation").
	WordMSD Reordering = iota
	// HierMSLR reads them from neighbouring blocks of any size, and tells left jumps from right
	// (Galley and Manning 2008, "A Simple and Effective Hierarchical Phrase Reordering Model").
	HierMSLR
	// WordMSLR looks at the neighbouring phrase, and tells left jumps from right. Only imported tables have it.
	WordMSLR
)

// Orientations returns the number of classes that the model has in each direction.
func (r Reordering) Orientations() int {
	if r == WordMSD {
		return 3
	}
	return 4
}

// An Orientation says how a phrase lies in the source relative to the one translated before it.
type Orientation uint8

// The orientations, in the order of their scores. WordMSD has one class for both jumps.
const (
	Monotone Orientation = iota
	Swap
	JumpLeft
	JumpRight
	Discontinuous = JumpLeft
)

// orientations packs an instance's orientation to the previous phrase and to the next.
type orientations uint8

func pack(previous, next Orientation) orientations { return orientations(previous<<2 | next) }

// at returns a cell of the grid. The points before and after the sentence pair count as linked.
func (x *extractor) at(f, e int) cell {
	switch {
	case uint(f) < uint(x.nf) && uint(e) < uint(x.ne):
		return x.grid[e*x.nf+f]
	case f == -1 && e == -1, f == x.nf && e == x.ne:
		return linked
	}
	return 0
}

// orient classifies a phrase pair for each Reordering. It agrees with Moses's tables in two details
// where they depart from the paper: the next block is looked for among those that end on the next
// target word, and a corner on the last source word never decides the direction of a jump.
func (x *extractor) orient(startF, endF, startE, endE int) [2]orientations {
	wordPrevious, previous := adjacent(x.at(startF-1, startE-1), x.at(endF+1, startE-1), bottomRight, bottomLeft)
	if previous == JumpRight && !x.any(0, startF-1, startE-1, bottomRight) && x.any(endF+2, x.nf-1, startE-1, bottomLeft) {
		previous = JumpLeft
	}
	wordNext, next := adjacent(x.at(endF+1, endE+1), x.at(startF-1, endE+1), bottomLeft, bottomRight)
	if next == JumpRight && !x.any(endF+2, x.nf-1, endE+1, bottomLeft) && x.any(0, startF-1, endE+1, bottomRight) {
		next = JumpLeft
	}
	return [2]orientations{WordMSD: pack(wordPrevious, wordNext), HierMSLR: pack(previous, next)}
}

// adjacent judges by the two cells where a monotone and a swapped neighbour would touch the pair,
// and the corners that such neighbours would have there.
func adjacent(straight, crossed, straightCorner, crossedCorner cell) (word, hier Orientation) {
	word = Discontinuous
	if straight&linked > crossed&linked {
		word = Monotone
	} else if straight&linked < crossed&linked {
		word = Swap
	}
	switch {
	case word == Monotone || straight&straightCorner != 0:
		return word, Monotone
	case word == Swap || crossed&crossedCorner != 0:
		return word, Swap
	}
	return word, JumpRight
}

// any reports whether row e has the corner at a source position in [from, to).
func (x *extractor) any(from, to, e int, corner cell) bool {
	for f := from; f < to; f++ {
		if x.at(f, e)&corner != 0 {
			return true
		}
	}
	return false
}

// orientationCounts counts a phrase pair's occurrences by Reordering, direction and Orientation.
type orientationCounts [2 * 2 * 4]int

func (c *orientationCounts) add(model Reordering, o orientations, n int) {
	c[8*int(model)+int(o>>2)] += n
	c[8*int(model)+4+int(o&3)] += n
}

// appendScores appends the natural logs of a model's probabilities for a pair with so many
// occurrences, with half a count added to each orientation.
func (c *orientationCounts) appendScores(scores []float32, model Reordering, occurrences int) []float32 {
	const smoothing = 0.5
	n := model.Orientations()
	total := float64(occurrences) + smoothing*float64(n)
	unseen, always := float32(math.Log(smoothing/total)), float32(math.Log((float64(occurrences)+smoothing)/total))
	for direction := range 2 {
		for _, count := range c[8*int(model)+4*direction:][:n] {
			score := unseen
			if count == occurrences {
				score = always
			} else if count > 0 {
				score = float32(math.Log((float64(count) + smoothing) / total))
			}
			scores = append(scores, score)
		}
	}
	return scores
}
