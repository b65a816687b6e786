package eval

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// ChrF is the F-score of character n-grams (Popović, 2015, "chrF: character n-gram F-score for
// automatic MT evaluation") and, as chrF++, also of word n-grams (Popović, 2017), from 0 to 100.
// Its statistics are a triple for each order, characters first: the n-grams of the hypothesis,
// those of the reference, and the matches. Each segment takes the reference that suits it best.
type ChrF struct {
	options ChrFOptions
	plain   *tokenizer
	info    Info
}

// ChrFOptions are the settings of [ChrF].
type ChrFOptions struct {
	CharOrder    int  `toml:"char_order" min:"0" max:"32" help:"longest character n-gram"`
	WordOrder    int  `toml:"word_order" min:"0" max:"32" help:"longest word n-gram; 2 gives chrF++"`
	Beta         int  `toml:"beta" min:"0" max:"1000" help:"weight of recall against precision"`
	Lowercase    bool `toml:"lowercase" help:"ignore case"`
	Whitespace   bool `toml:"whitespace" help:"keep white space in character n-grams"`
	EpsSmoothing bool `toml:"eps_smoothing" help:"average the F-scores of all orders, as chrF++.py does"`
}

// DefaultChrFOptions returns the settings of chrF2.
func DefaultChrFOptions() ChrFOptions { return ChrFOptions{CharOrder: 6, Beta: 2} }

const maxChrFOrder = 32

// NewChrF checks the options and returns the metric.
func NewChrF(options ChrFOptions) (*ChrF, error) {
	chars, words := options.CharOrder, options.WordOrder
	if min(chars, words) < 0 || max(chars, words) > maxChrFOrder || chars+words == 0 {
		return nil, fmt.Errorf("chrF orders %d (characters) and %d (words): want 0 to %d, and not both 0", chars, words, maxChrFOrder)
	}
	if options.Beta < 0 || options.Beta > 1000 {
		return nil, fmt.Errorf("chrF beta %d is not between 0 and 1000", options.Beta)
	}
	return &ChrF{options, newTokenizer(plainClass, space, nil), Info{
		Name: "chrF" + strconv.Itoa(options.Beta) + strings.Repeat("+", words),
		Size: 3 * (chars + words),
		Settings: Signature{
			caseField(options.Lowercase), {"eff", "e", yesNo(!options.EpsSmoothing)},
			{"nc", "nc", strconv.Itoa(chars)}, {"nw", "nw", strconv.Itoa(words)},
			{"space", "s", yesNo(options.Whitespace)}, versionField(Version),
		},
	}}, nil
}

// Info implements [Metric].
func (f *ChrF) Info() Info { return f.info }

// Score implements [Metric].
func (f *ChrF) Score(stats []float64) float64 {
	if f.options.EpsSmoothing {
		return f.smoothedScore(stats)
	}
	var precision, recall, orders float64
	for i := 0; i < len(stats); i += 3 {
		if stats[i] > 0 && stats[i+1] > 0 {
			precision += stats[i+2] / stats[i]
			recall += stats[i+2] / stats[i+1]
			orders++
		}
	}
	return 100 * f.fScore(ratio(precision, orders), ratio(recall, orders), 0)
}

// smoothedScore averages over all orders, with a tiny number in place of each undefined ratio.
func (f *ChrF) smoothedScore(stats []float64) float64 {
	const epsilon = 1e-16
	sum := 0.0
	for i := 0; i < len(stats); i += 3 {
		precision := choose(stats[i] > 0, stats[i+2]/stats[i], epsilon)
		recall := choose(stats[i+1] > 0, stats[i+2]/stats[i+1], epsilon)
		sum += f.fScore(precision, recall, epsilon)
	}
	return 100 * sum / float64(len(stats)/3)
}

func (f *ChrF) fScore(precision, recall, undefined float64) float64 {
	weight := float64(f.options.Beta * f.options.Beta)
	// The conversion forbids a fused multiply-add, whose rounding could pick another reference.
	denominator := float64(weight*precision) + recall
	return choose(denominator > 0, (1+weight)*precision*recall/denominator, undefined)
}

// NewCounter implements [Metric].
func (f *ChrF) NewCounter() Counter {
	return &chrfCounter{chrf: f, orders: [2]int{f.options.CharOrder, f.options.WordOrder}, stats: make([]float64, f.info.Size)}
}

// A chrfCounter sees each line at two levels: as characters and as words.
type chrfCounter struct {
	chrf *ChrF
	lexicon
	orders     [2]int
	references [][2]chrfLevel
	symbols    [2][]int32 // of the line read last
	tokens     []string
	stats      []float64
	matches    [maxChrFOrder]float64
}

type chrfLevel struct {
	ngrams ngrams
	length int
}

func (c *chrfCounter) read(line string) {
	options := &c.chrf.options
	line = clean(line, options.Lowercase)
	chars, words := c.symbols[0][:0], c.symbols[1][:0]
	for _, r := range line {
		if ' ' < r && r < utf8.RuneSelf || options.Whitespace || !isSpace(r) {
			chars = append(chars, r)
		}
	}
	if options.WordOrder > 0 {
		c.tokens = c.chrf.plain.split(c.tokens, line)
		for _, token := range c.tokens {
			if at := punctuationCut(token); at > 0 {
				words = append(words, c.vocab.Add(token[:at]))
				token = token[at:]
			}
			words = append(words, c.vocab.Add(token))
		}
	}
	c.symbols = [2][]int32{chars, words}
}

// punctuationCut returns where to cut one ASCII mark off the end of a token, or failing that off
// its start, or 0.
func punctuationCut(token string) int {
	const marks = mtevalSymbols + "',-."
	last := len(token) - 1
	if strings.IndexByte(marks, token[last]) >= 0 {
		return last
	}
	return choose(strings.IndexByte(marks, token[0]) >= 0, 1, 0)
}

func (c *chrfCounter) Prepare(segment Segment) {
	c.nextSegment()
	c.references = resize(c.references, len(segment.References))
	for r, reference := range segment.References {
		c.read(reference)
		for l, symbols := range c.symbols {
			level := &c.references[r][l]
			level.length = len(symbols)
			level.ngrams.reset(c.orders[l], len(symbols))
			level.ngrams.add(symbols)
		}
	}
}

func (c *chrfCounter) Count(stats []float64, hypothesis string) {
	c.read(hypothesis)
	best := -1.0
	for r := range c.references {
		c.stats = c.stats[:0]
		for l, symbols := range c.symbols {
			level := &c.references[r][l]
			level.ngrams.match(c.matches[:], symbols)
			for n := 1; n <= c.orders[l]; n++ {
				// An order that the reference is too short for does not count against the hypothesis.
				proposed := choose(level.length >= n, ngramCount(len(symbols), n), 0)
				c.stats = append(c.stats, proposed, ngramCount(level.length, n), c.matches[n-1])
			}
		}
		if score := c.chrf.Score(c.stats); score > best {
			best = score
			copy(stats, c.stats)
		}
	}
}
