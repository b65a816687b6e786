package eval

import (
	"slices"

	"github.com/tandem-mt/tandem/core/text"
)

// wordSplitter cuts lines into words: in lower case, with all punctuation cut off.
type wordSplitter struct {
	tokenizer *tokenizer
	name      string
}

func newWordSplitter(language string) wordSplitter {
	name := TokenizerFor(language)
	name = choose(name == "13a", "intl", name)
	tokenizer, _ := tokenizerNamed(name) // TokenizerFor gives valid names
	return wordSplitter{tokenizer, name}
}

// split returns the words of a line, in the memory of words.
func (w wordSplitter) split(words []string, line string) []string {
	return w.tokenizer.split(words, clean(line, true))
}

func (w wordSplitter) sign(more ...Field) Signature {
	return slices.Concat(Signature{caseField(true), {"tok", "tok", w.name}}, more, Signature{versionField(ownVersion)})
}

// Vocabulary counts the words of a text, in lower case and with punctuation cut off.
type Vocabulary struct {
	wordSplitter
	words  *text.Vocab
	counts []int
	buffer []string
}

// NewVocabulary returns an empty vocabulary of a language.
func NewVocabulary(language string) *Vocabulary {
	return &Vocabulary{wordSplitter: newWordSplitter(language), words: text.NewVocab()}
}

// Add counts the words of a line.
func (v *Vocabulary) Add(line string) {
	v.buffer = v.split(v.buffer, line)
	for _, word := range v.buffer {
		id := int(v.words.Add(word))
		if id == len(v.counts) {
			v.counts = append(v.counts, 0)
		}
		v.counts[id]++
	}
}

func (v *Vocabulary) count(word string) int {
	if id, known := v.words.ID(word); known {
		return v.counts[id]
	}
	return 0
}

// OOV is the percentage of a test set's words that a training text lacks. It ignores the translations.
type OOV struct {
	train, test *Vocabulary
	reference   bool
}

// OOVOptions says which words [OOV] counts.
type OOVOptions struct {
	Types     bool // each different word once, and not each occurrence
	Reference bool // those of the first reference, and not of the source
}

// NewOOV returns the metric for one test set, with the vocabulary of the matching side of a training corpus.
func NewOOV(options OOVOptions, train *Vocabulary, test Corpus) *OOV {
	o := &OOV{train: train, reference: options.Reference}
	if options.Types {
		o.test = &Vocabulary{wordSplitter: train.wordSplitter, words: text.NewVocab()}
		lines := test.Source
		if o.reference && len(test.References) > 0 {
			lines = test.References[0]
		}
		for _, line := range lines {
			o.test.Add(line)
		}
	}
	return o
}

// Info implements [Metric].
func (o *OOV) Info() Info {
	return Info{Name: choose(o.test != nil, "oov-types", "oov-tokens"), Size: 2, NeedsSource: !o.reference, LowerIsBetter: true,
		Settings: o.train.sign(Field{"side", "sd", choose(o.reference, "reference", "source")})}
}

// Score implements [Metric].
func (*OOV) Score(stats []float64) float64 { return 100 * ratio(stats[0], stats[1]) }

// NewCounter implements [Metric].
func (o *OOV) NewCounter() Counter { return &oovCounter{OOV: o} }

type oovCounter struct {
	*OOV
	words        []string
	unknown, all float64
}

func (c *oovCounter) Prepare(segment Segment) {
	c.words = c.train.split(c.words, choose(c.reference, segment.References[0], segment.Source))
	c.unknown, c.all = 0, 0
	for _, word := range c.words {
		weight := 1.0
		if c.test != nil { // a type is shared among its occurrences, so that types too add up over segments
			weight /= float64(max(1, c.test.count(word)))
		}
		c.unknown, c.all = c.unknown+choose(c.train.count(word) == 0, weight, 0), c.all+weight
	}
}

func (c *oovCounter) Count(stats []float64, _ string) { stats[0], stats[1] = c.unknown, c.all }

// WordAccuracy is the F-measure, from 0 to 100, of the words of the translations against those of
// the first reference. Its statistics are kept apart by how often a word occurs in training (Neubig
// et al., 2019, "compare-mt: A Tool for Holistic Comparison of Language Generation Systems"):
// for each band, the matches, the translation's words and the reference's.
type WordAccuracy struct {
	train *Vocabulary
	bands Bands
}

// NewWordAccuracy returns the metric for the vocabulary of a training corpus's target side.
func NewWordAccuracy(train *Vocabulary, frequencies Bands) *WordAccuracy {
	return &WordAccuracy{train, frequencies}
}

// Info implements [Metric].
func (w *WordAccuracy) Info() Info {
	return Info{Name: "word-accuracy", Size: 3 * w.bands.count(), Settings: w.train.sign()}
}

// Score implements [Metric].
func (*WordAccuracy) Score(stats []float64) float64 {
	var sum [3]float64
	for band := range slices.Chunk(stats, len(sum)) {
		add(sum[:], band)
	}
	return 100 * ratio(2*sum[0], sum[1]+sum[2])
}

// ByFrequency returns the score of each band that has words in the reference, and their number.
func (w *WordAccuracy) ByFrequency(t *Table) (parts []Part) {
	sum := t.Sum()
	for i := range w.bands.count() {
		if band := sum[3*i:][:3]; band[2] > 0 {
			parts = append(parts, w.bands.part(i, int(band[2]), w.Score(band)))
		}
	}
	return parts
}

// NewCounter implements [Metric].
func (w *WordAccuracy) NewCounter() Counter { return &accuracyCounter{WordAccuracy: w} }

type accuracyCounter struct {
	*WordAccuracy
	reference, hypothesis []string // sorted
}

func (c *accuracyCounter) Prepare(segment Segment) {
	c.reference = c.train.split(c.reference, segment.References[0])
	slices.Sort(c.reference)
}

func (c *accuracyCounter) Count(stats []float64, hypothesis string) {
	clear(stats)
	band := func(word string) []float64 { return stats[3*c.bands.of(c.train.count(word)):] }
	for _, word := range c.reference {
		band(word)[2]++
	}
	c.hypothesis = c.train.split(c.hypothesis, hypothesis)
	slices.Sort(c.hypothesis)
	unmatched := c.reference
	for _, word := range c.hypothesis {
		own := band(word)
		own[1]++
		i, found := slices.BinarySearch(unmatched, word)
		if found {
			own[0], unmatched = own[0]+1, unmatched[i+1:]
		}
	}
}
