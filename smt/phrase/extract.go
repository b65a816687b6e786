package phrase

import "slices"

// An extractor finds the phrase pairs that are consistent with the alignment of a sentence pair:
// they hold a link, and no link joins a word inside to a word outside (Och and Ney 2004).
// Following those papers, f is a source position and e a target position.
type extractor struct {
	corpus    *Corpus
	maxLength int

	nf, ne      int
	grid        []cell // ne rows of nf cells
	minF, maxF  []int  // by e: the range of its links; empty if there is none
	linksBefore [2][]int
}

// A cell describes the point where a source word and a target word meet.
type cell uint8

const (
	linked      cell = 1 << iota
	bottomLeft       // a consistent block of any size has its first f and its last e here
	bottomRight      // one has its last f and its last e here
)

// extract appends the instances of one sentence pair.
func (x *extractor) extract(found []instance, sentence int) []instance {
	f0, e0 := x.load(sentence)
	first := len(found)
	for startE := range x.ne {
		minF, maxF := x.nf, -1
		for endE := startE; endE < x.ne; endE++ {
			minF, maxF = min(minF, x.minF[endE]), max(maxF, x.maxF[endE])
			if maxF < 0 || x.links(source, minF, maxF) != x.links(target, startE, endE) {
				continue
			}
			lowF, highF := x.markCorners(minF, maxF, endE)
			if endE-startE >= x.maxLength {
				continue
			}
			for startF := max(lowF, maxF-x.maxLength+1); startF <= minF; startF++ {
				for endF := maxF; endF <= min(highF, startF+x.maxLength-1); endF++ {
					found = append(found, instance{
						start:  [2]uint32{f0 + uint32(startF), e0 + uint32(startE)},
						length: [2]uint8{uint8(endF - startF + 1), uint8(endE - startE + 1)},
					})
				}
			}
		}
	}
	for i := range found[first:] {
		in := &found[first+i]
		startF, startE := int(in.start[source]-f0), int(in.start[target]-e0)
		in.orientation = x.orient(startF, startF+int(in.length[source])-1, startE, startE+int(in.length[target])-1)
	}
	return found
}

// load reads a sentence pair's links and returns the positions of its first words in the corpus.
func (x *extractor) load(sentence int) (f0, e0 uint32) {
	c := x.corpus
	f0, e0 = c.starts[source][sentence], c.starts[target][sentence]
	x.nf, x.ne = int(c.starts[source][sentence+1]-f0), int(c.starts[target][sentence+1]-e0)
	x.grid = filled(x.grid, x.nf*x.ne, 0)
	x.minF, x.maxF = filled(x.minF, x.ne, x.nf), filled(x.maxF, x.ne, -1)
	beforeF, beforeE := filled(x.linksBefore[source], x.nf+1, 0), filled(x.linksBefore[target], x.ne+1, 0)
	for f := range x.nf {
		aligned := c.aligned(f0 + uint32(f))
		beforeF[f+1] = beforeF[f] + len(aligned)
		for _, position := range aligned {
			e := int(position - e0)
			x.grid[e*x.nf+f] = linked
			x.minF[e], x.maxF[e] = min(x.minF[e], f), f
			beforeE[e+1]++
		}
	}
	for e := range x.ne {
		beforeE[e+1] += beforeE[e]
	}
	x.linksBefore = [2][]int{beforeF, beforeE}
	return f0, e0
}

// links counts the links of the words from first to last.
func (x *extractor) links(s side, first, last int) int {
	return x.linksBefore[s][last+1] - x.linksBefore[s][first]
}

// markCorners widens a block over unaligned source words, marks the corners that it can have and
// returns its widest extent.
func (x *extractor) markCorners(minF, maxF, endE int) (lowF, highF int) {
	row := x.grid[endE*x.nf:][:x.nf]
	row[minF] |= bottomLeft
	for lowF = minF; lowF > 0 && x.links(source, lowF-1, lowF-1) == 0; lowF-- {
		row[lowF-1] |= bottomLeft
	}
	row[maxF] |= bottomRight
	for highF = maxF; highF+1 < x.nf && x.links(source, highF+1, highF+1) == 0; highF++ {
		row[highF+1] |= bottomRight
	}
	return lowF, highF
}

// filled returns n copies of value, in buffer if it is large enough.
func filled[T any](buffer []T, n int, value T) []T {
	buffer = slices.Grow(buffer[:0], n)[:n]
	for i := range buffer {
		buffer[i] = value
	}
	return buffer
}
