package decoder

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/tandem-mt/tandem/core/text"
)

const bleuOrder = 4

// SortByRisk orders translations, of which the first scores best, by their expected sentence BLEU against
// all of them (Kumar and Byrne 2004, "Minimum Bayes-Risk Decoding for Statistical Machine Translation").
// Each is the reference with a probability that is proportional to exp(scale × its score).
func SortByRisk(list []Derivation, scale float64) {
	sets := ngramSets(list)
	probabilities, gains := make([]float64, len(list)), make([]float64, len(list))
	for i, d := range list {
		probabilities[i] = math.Exp(scale * float64(d.Score-list[0].Score))
	}
	for i := range list {
		for j := range i + 1 {
			matches := sets[i].matches(&sets[j])
			a, b := len(list[i].Words), len(list[j].Words)
			gains[i] += probabilities[j] * smoothedBLEU(&matches, a, b)
			if j < i {
				gains[j] += probabilities[i] * smoothedBLEU(&matches, b, a)
			}
		}
	}
	order := make([]int, len(list))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(gains[b], gains[a]) })
	before := slices.Clone(list)
	for i, at := range order {
		list[i] = before[at]
	}
}

// smoothedBLEU adds 1 to the counts of the orders above the first (Lin and Och 2004, "ORANGE").
func smoothedBLEU(matches *[bleuOrder]int, length, reference int) float64 {
	if matches[0] == 0 {
		return 0
	}
	product := float64(matches[0]) / float64(length)
	for n := 1; n < bleuOrder; n++ {
		product *= float64(matches[n]+1) / float64(max(length-n, 0)+1)
	}
	bleu := math.Sqrt(math.Sqrt(product))
	if length < reference {
		bleu *= math.Exp(1 - float64(reference)/float64(length))
	}
	return bleu
}

// An ngramSet has, for each order, a bit for each n-gram of a translation. The second occurrence of an
// n-gram has another bit than the first, so that the bits which two sets share count clipped matches.
type ngramSet [bleuOrder][]uint64

func (s *ngramSet) matches(other *ngramSet) (matches [bleuOrder]int) {
	for n := range s {
		for i := range min(len(s[n]), len(other[n])) {
			matches[n] += bits.OnesCount64(s[n][i] & other[n][i])
		}
	}
	return matches
}

func ngramSets(list []Derivation) []ngramSet {
	sets, words := make([]ngramSet, len(list)), text.NewVocab()
	var places [bleuOrder]index // from the hash of an n-gram and of its occurrence
	for n := range places {
		places[n].reset()
	}
	var ids []int32
	for i, d := range list {
		ids = ids[:0]
		for _, word := range d.Words {
			ids = append(ids, words.Add(word))
		}
		for start := range ids {
			var hash uint64
			for n, id := range ids[start:min(len(ids), start+bleuOrder)] {
				hash = mix(hash, uint64(id))
				sets[i][n] = addOccurrence(sets[i][n], &places[n], hash)
			}
		}
	}
	return sets
}

// addOccurrence sets the first of an n-gram's bits that is not yet set.
func addOccurrence(set []uint64, places *index, hash uint64) []uint64 {
	for ; ; hash = mix(hash, golden) {
		place, _ := places.add(hash, int32(places.used))
		word, bit := int(place/64), uint64(1)<<(place%64)
		for len(set) <= word {
			set = append(set, 0)
		}
		if set[word]&bit == 0 {
			set[word] |= bit
			return set
		}
	}
}
