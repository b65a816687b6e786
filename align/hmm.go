package align

// The hidden Markov model is that of Vogel, Ney and Tillmann 1996, "HMM-Based Word Alignment in
// Statistical Translation", with the empty states of Och and Ney 2003, which remember the last
// position. A jump depends on the word that it leaves, as in He 2007, "Using Word-Dependent
// Transition Models in HMM-Based Word Alignment for Statistical Machine Translation". It is either
// one of a band of short jumps or a leap to a uniformly chosen position, so a step takes time linear
// in the sentence's length.

import (
	"cmp"
	"slices"
)

const (
	band     = 16 // short jumps, from -backward to band-1-backward
	backward = 7
	leap     = band // index of the leap, after the short jumps

	maxClasses   = 2048 // sets of jump probabilities
	minClassFreq = 20   // occurrences that give a word a set of its own
)

const (
	hmmNull   = 0.2  // probability of entering an empty state
	hmmFloor  = 1e-6 // added to every translation probability
	minJump   = 1e-5 // the least probability of a jump
	beam      = 1e-3 // a position with less of the forward probability is left by leaps only
	jumpPrior = 100. // weight, in jumps, of the distribution over all words in that of one word
)

// Classes that belong to no single word.
const (
	rareClass = iota
	startClass
	wordClasses
)

// jumps is the transition model of one direction.
type jumps struct {
	class []uint16            // by given word
	probs [][band + 1]float32 // by class
}

// jumpCounts is the expected jumps out of one class, in fixed point.
type jumpCounts [band + 1]int64

// newJumps gives the most frequent words classes of their own. All start with a mild preference for
// the next position.
func newJumps(frequency []int64) *jumps {
	var frequent []int
	for word, f := range frequency {
		if f >= minClassFreq {
			frequent = append(frequent, word)
		}
	}
	slices.SortStableFunc(frequent, func(a, b int) int { return cmp.Compare(frequency[b], frequency[a]) })
	frequent = frequent[:min(len(frequent), maxClasses-wordClasses)]
	j := &jumps{make([]uint16, len(frequency)), make([][band + 1]float32, wordClasses+len(frequent))}
	for rank, word := range frequent {
		j.class[word] = uint16(wordClasses + rank)
	}
	counts := make([]jumpCounts, len(j.probs))
	for k := range band {
		counts[rareClass][k] = one >> max(k-backward-1, backward+1-k)
	}
	counts[rareClass][leap] = one
	j.estimate(counts)
	return j
}

func (j *jumps) estimate(counts []jumpCounts) {
	var all [band + 1]float64
	var total float64
	for k := range all {
		all[k] = 0.01
		for class := range counts {
			all[k] += float64(counts[class][k]) / one
		}
		total += all[k]
	}
	for class, own := range counts {
		sum := jumpPrior
		for _, count := range own {
			sum += float64(count) / one
		}
		for k, count := range own {
			j.probs[class][k] = max(float32((float64(count)/one+jumpPrior*all[k]/total)/sum), minJump)
		}
	}
}
