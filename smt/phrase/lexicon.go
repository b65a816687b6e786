package phrase

import "math/bits"

// null stands for the word that unaligned words are paired with.
const null = -1

// A lexicon holds word translation probabilities, as relative frequencies of links. Its zero value is empty.
type lexicon struct {
	pairs     map[uint64]uint32 // by wordPair: the links between two words
	unaligned [2][]uint32       // by side and word
	totals    [2][]uint32       // by side and word: its links and its unaligned occurrences
	nulls     [2]int64          // by side: all unaligned occurrences
}

func wordPair(f, e int32) uint64 { return uint64(f)<<32 | uint64(e) }

// add counts the links of a corpus.
func (l *lexicon) add(c *Corpus) {
	if l.pairs == nil {
		l.pairs = map[uint64]uint32{}
	}
	for s, words := range c.words {
		for _, word := range words {
			for int(word) >= len(l.totals[s]) {
				l.unaligned[s], l.totals[s] = append(l.unaligned[s], 0), append(l.totals[s], 0)
			}
		}
	}
	alignedTarget := make([]bool, len(c.words[target]))
	for i, f := range c.words[source] {
		aligned := c.aligned(uint32(i))
		if len(aligned) == 0 {
			l.addUnaligned(source, f)
		}
		for _, position := range aligned {
			e := c.words[target][position]
			alignedTarget[position] = true
			l.pairs[wordPair(f, e)]++
			l.totals[source][f]++
			l.totals[target][e]++
		}
	}
	for i, e := range c.words[target] {
		if !alignedTarget[i] {
			l.addUnaligned(target, e)
		}
	}
}

func (l *lexicon) addUnaligned(s side, word int32) {
	l.unaligned[s][word]++
	l.totals[s][word]++
	l.nulls[s]++
}

// probability returns w(word | given) for a word of side s and a word of the other side, or null.
func (l *lexicon) probability(s side, word, given int32) float64 {
	if given == null {
		return float64(l.unaligned[s][word]) / float64(l.nulls[s])
	}
	pair := wordPair(word, given)
	if s == target {
		pair = wordPair(given, word)
	}
	return float64(l.pairs[pair]) / float64(l.totals[1-s][given])
}

// weight returns the lexical weight of the words of side s: the product, over those words, of the
// mean of w(word | given word) over the word's links.
func (l *lexicon) weight(s side, words, given []int32, links *matrix) float64 {
	product := 1.0
	for i, word := range words {
		if links[i] == 0 {
			product *= l.probability(s, word, null)
			continue
		}
		sum := 0.0
		for rest := links[i]; rest != 0; rest &= rest - 1 {
			sum += l.probability(s, word, given[bits.TrailingZeros16(rest)])
		}
		product *= sum / float64(bits.OnesCount16(links[i]))
	}
	return product
}

// A matrix has, for each word of one side of a phrase pair, a bit for each word that it is linked to.
type matrix [MaxLength]uint16

// compare orders matrices as lists of sorted lists of positions.
func (m *matrix) compare(other *matrix) int {
	for i, a := range m {
		b := other[i]
		for ; a != b; a, b = a&(a-1), b&(b-1) {
			if a == 0 || b == 0 {
				return int(a) - int(b)
			}
			if d := bits.TrailingZeros16(a) - bits.TrailingZeros16(b); d != 0 {
				return d
			}
		}
	}
	return 0
}
