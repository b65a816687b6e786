package eval

import (
	"math"

	"github.com/tandem-mt/tandem/core/stem"
)

// MeteorLite follows METEOR (Banerjee and Lavie, 2005, "METEOR: An Automatic Metric for MT
// Evaluation with Improved Correlation with Human Judgments") from 0 to 100, but matches words by
// their lower-case form and Snowball stem only, and aligns them greedily. Its scores are not
// comparable with those of the Meteor tool.
//
//	score = 100 · 10PR/(R + 9P) · (1 − 0.5·(chunks/matches)³)
//
// Its statistics are the hypothesis's length, the best reference's length, the matches, and the
// chunks: the runs of matches that are adjacent in both texts, or none if one run is all of both.
type MeteorLite struct {
	wordSplitter
	stem func(string) string
	info Info
}

// NewMeteorLite returns the metric for a target language. Without a stemmer for that language,
// words match exactly only, and the signature says so.
func NewMeteorLite(language string) *MeteorLite {
	words := newWordSplitter(language)
	stemmer, err := stem.New(language)
	if err != nil {
		language, stemmer = "none", func(word string) string { return word }
	}
	return &MeteorLite{words, stemmer, Info{Name: "METEOR-lite", Size: 4, Settings: words.sign(Field{"stem", "st", language})}}
}

// Info implements [Metric].
func (m *MeteorLite) Info() Info { return m.info }

// Score implements [Metric].
func (m *MeteorLite) Score(stats []float64) float64 {
	length, referenceLength, matches, chunks := stats[0], stats[1], stats[2], stats[3]
	harmonicMean := ratio(10*matches, length+9*referenceLength)
	return 100 * harmonicMean * (1 - 0.5*math.Pow(ratio(chunks, matches), 3))
}

// NewCounter implements [Metric].
func (m *MeteorLite) NewCounter() Counter { return &meteorCounter{meteor: m} }

type meteorCounter struct {
	meteor *MeteorLite
	lexicon
	stems      map[int32]int32 // of words, by id
	references []meteorText
	hypothesis meteorText
	tokens     []string
	matcher    matcher
}

// A meteorText is a line as word ids, and as the ids of their stems.
type meteorText [2][]int32

func (c *meteorCounter) read(text *meteorText, line string) {
	c.tokens = c.meteor.split(c.tokens, line)
	text[0], text[1] = c.appendIDs(text[0][:0], c.tokens), text[1][:0]
	for i, word := range text[0] {
		id, known := c.stems[word]
		if !known {
			id = c.vocab.Add(c.meteor.stem(c.tokens[i]))
			c.stems[word] = id
		}
		text[1] = append(text[1], id)
	}
}

func (c *meteorCounter) Prepare(segment Segment) {
	if c.nextSegment(); c.vocab.Len() == 0 {
		c.stems = map[int32]int32{}
	}
	c.references = resize(c.references, len(segment.References))
	for r, reference := range segment.References {
		c.read(&c.references[r], reference)
	}
}

func (c *meteorCounter) Count(stats []float64, hypothesis string) {
	c.read(&c.hypothesis, hypothesis)
	best := -1.0
	for _, reference := range c.references {
		length, referenceLength := len(c.hypothesis[0]), len(reference[0])
		matches, chunks := c.matcher.align(c.hypothesis, reference)
		if chunks == 1 && matches == length && matches == referenceLength {
			chunks = 0
		}
		candidate := [...]float64{float64(length), float64(referenceLength), float64(matches), float64(chunks)}
		if score := c.meteor.Score(candidate[:]); score > best {
			best = score
			copy(stats, candidate[:])
		}
	}
}

const (
	longestRun     = 4  // runs of this many words or more are linked first
	maxOccurrences = 64 // of a word, that one word is compared with
	unlinked       = -2 // so that unlinked+1 is no position either
)

// A matcher links as many words as possible, one to one. It keeps chunks few by linking long runs
// before short ones.
type matcher struct {
	link  []int           // for each hypothesis word, its reference position
	taken []bool          // for each reference word
	free  map[int32][]int // the reference positions of each id, less some that are taken
}

func (m *matcher) align(hypothesis, reference meteorText) (matches, chunks int) {
	m.link, m.taken = resize(m.link, len(hypothesis[0])), zeros(m.taken, len(reference[0]))
	for i := range m.link {
		m.link[i] = unlinked
	}
	for stage := range hypothesis {
		m.free = make(map[int32][]int, len(m.taken))
		for j, id := range reference[stage] {
			if !m.taken[j] {
				m.free[id] = append(m.free[id], j)
			}
		}
		for least := longestRun; least > 0; least-- {
			for i := range m.link {
				if m.link[i] == unlinked {
					m.linkRun(hypothesis[stage], reference[stage], i, least)
				}
			}
		}
	}
	for i, j := range m.link {
		if j != unlinked {
			matches++
			chunks += choose(i > 0 && m.link[i-1]+1 == j, 0, 1)
		}
	}
	return matches, chunks
}

// linkRun links the best run of at least the given length that starts at hypothesis word i:
// the longest, counting a linked neighbour that it continues as one word more.
func (m *matcher) linkRun(hypothesis, reference []int32, i, least int) {
	free := m.free[hypothesis[i]]
	for len(free) > 0 && m.taken[free[0]] {
		free = free[1:]
		m.free[hypothesis[i]] = free
	}
	bestStart, bestLength, bestValue := 0, 0, 0
	for _, j := range free[:min(len(free), maxOccurrences)] {
		n := 0
		for i+n < len(hypothesis) && j+n < len(reference) &&
			hypothesis[i+n] == reference[j+n] && m.link[i+n] == unlinked && !m.taken[j+n] {
			n++
		}
		value := n + choose(i > 0 && m.link[i-1]+1 == j, 1, 0) + choose(i+n < len(m.link) && m.link[i+n] == j+n, 1, 0)
		if n >= least && value > bestValue {
			bestStart, bestLength, bestValue = j, n, value
		}
	}
	for k := range bestLength {
		m.link[i+k], m.taken[bestStart+k] = bestStart+k, true
	}
}
