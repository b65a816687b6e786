package eval

import (
	"fmt"
	"math"
	"slices"
)

// BLEU is the geometric mean of the clipped 1- to 4-gram precisions, times a penalty for brevity
// (Papineni et al., 2002, "BLEU: a Method for Automatic Evaluation of Machine Translation"), from
// 0 to 100. Smoothing follows Chen and Cherry (2014). Its statistics are a [BLEUStats].
type BLEU struct {
	options   BLEUOptions
	tokenizer *tokenizer
	info      Info
}

// BLEUOptions are the settings of [BLEU].
type BLEUOptions struct {
	Tokenize       string  `toml:"tokenize" choices:"auto,13a,intl,zh,char,none" help:"tokeniser; auto is zh for Chinese, char for Japanese and Korean, and 13a otherwise"`
	Lowercase      bool    `toml:"lowercase" help:"ignore case"`
	SmoothMethod   string  `toml:"smooth_method" choices:"exp,floor,add-k,none" help:"how to treat an order without matches"`
	SmoothValue    float64 `toml:"smooth_value" min:"-1" max:"1000000" help:"the constant of floor and add-k; -1 means 0.1 and 1 respectively"`
	EffectiveOrder bool    `toml:"effective_order" help:"leave out orders longer than the hypothesis, as sentence scores should"`
	Language       string  `toml:"-"` // the target language's code, which settles Tokenize "auto"
}

// DefaultBLEUOptions returns the settings of WMT's scores.
func DefaultBLEUOptions() BLEUOptions {
	return BLEUOptions{Tokenize: "auto", SmoothMethod: "exp", SmoothValue: -1}
}

// DefaultBLEU returns BLEU with the default options for a target language, which may be "".
func DefaultBLEU(language string) *BLEU {
	options := DefaultBLEUOptions()
	options.Language = language
	bleu, _ := NewBLEU(options) // the defaults are valid
	return bleu
}

// NewBLEU checks the options and returns the metric.
func NewBLEU(options BLEUOptions) (*BLEU, error) {
	if options.Tokenize == "auto" {
		options.Tokenize = TokenizerFor(options.Language)
	}
	tokenizer, err := tokenizerNamed(options.Tokenize)
	if err != nil {
		return nil, err
	}
	smooth := options.SmoothMethod
	switch smooth {
	case "exp", "none":
	case "floor", "add-k":
		if options.SmoothValue == -1 {
			options.SmoothValue = choose(smooth == "floor", 0.1, 1)
		}
		if valid := options.SmoothValue >= 0 && options.SmoothValue <= 1e6; !valid {
			return nil, fmt.Errorf("smoothing value %v is not between 0 and 1000000", options.SmoothValue)
		}
		smooth += fmt.Sprintf("[%.2f]", options.SmoothValue)
	default:
		return nil, fmt.Errorf("unknown smoothing method %q: want exp, floor, add-k or none", smooth)
	}
	return &BLEU{options, tokenizer, Info{Name: "BLEU", Size: len(BLEUStats{}), Settings: Signature{
		caseField(options.Lowercase), {"eff", "e", yesNo(options.EffectiveOrder)},
		{"tok", "tok", options.Tokenize}, {"smooth", "s", smooth}, versionField(Version),
	}}}, nil
}

const bleuOrder = 4

// BLEUStats holds the length of the hypothesis, the length of the closest reference, the matches
// of orders 1 to 4, and the hypothesis's n-grams of orders 1 to 4. Sums may be fractional.
type BLEUStats [2 + 2*bleuOrder]float64

// HypothesisLength returns the number of tokens translated.
func (s BLEUStats) HypothesisLength() float64 { return s[0] }

// ReferenceLength returns the number of tokens in the closest references.
func (s BLEUStats) ReferenceLength() float64 { return s[1] }

// Add returns the sum of two sets of statistics.
func (s BLEUStats) Add(other BLEUStats) BLEUStats {
	add(s[:], other[:])
	return s
}

// Scale returns the statistics multiplied by a factor.
func (s BLEUStats) Scale(factor float64) BLEUStats {
	for i := range s {
		s[i] *= factor
	}
	return s
}

// Info implements [Metric].
func (b *BLEU) Info() Info { return b.info }

// Score implements [Metric]. It does not allocate.
func (b *BLEU) Score(stats []float64) float64 {
	precisions, orders := b.precisions(stats)
	logSum := 0.0 // natural logarithms; a precision of 0 gives -Inf, and so a score of 0
	for _, precision := range precisions[:orders] {
		logSum += math.Log(precision)
	}
	return brevityPenalty(stats[0], stats[1]) * math.Exp(logSum/float64(orders))
}

// Details implements [Detailer] with the precisions, the brevity penalty and the lengths.
func (b *BLEU) Details(stats []float64) string {
	p, _ := b.precisions(stats)
	return fmt.Sprintf("%.1f/%.1f/%.1f/%.1f (BP = %.3f ratio = %.3f hyp_len = %.0f ref_len = %.0f)",
		p[0], p[1], p[2], p[3], brevityPenalty(stats[0], stats[1]), ratio(stats[0], stats[1]), stats[0], stats[1])
}

// precisions returns the smoothed precisions in percent, and how many of them enter the mean.
func (b *BLEU) precisions(stats []float64) (precisions [bleuOrder]float64, orders int) {
	matches, totals := stats[2:2+bleuOrder], stats[2+bleuOrder:]
	if slices.Max(matches) <= 0 {
		return precisions, bleuOrder
	}
	method, pseudoCount := b.options.SmoothMethod, 1.0
	for n, match := range matches {
		total := totals[n]
		if method == "add-k" && n > 0 {
			match += b.options.SmoothValue
			total += b.options.SmoothValue
		}
		switch {
		case total <= 0:
			return precisions, choose(b.options.EffectiveOrder && n > 0, n, bleuOrder)
		case match > 0:
			precisions[n] = 100 * match / total
		case method == "exp":
			pseudoCount /= 2
			precisions[n] = 100 * pseudoCount / total
		case method == "floor":
			precisions[n] = 100 * b.options.SmoothValue / total
		}
	}
	return precisions, bleuOrder
}

func brevityPenalty(length, referenceLength float64) float64 {
	switch {
	case length >= referenceLength:
		return 1
	case length <= 0:
		return 0
	}
	return math.Exp(1 - referenceLength/length)
}

// NewCounter implements [Metric].
func (b *BLEU) NewCounter() Counter { return &BLEUCounter{bleu: b} }

// Prepare returns a counter for the references of one segment, to keep for as long as
// translations of that segment arrive.
func (b *BLEU) Prepare(references ...string) *BLEUCounter {
	counter := &BLEUCounter{bleu: b}
	counter.Prepare(Segment{References: references})
	return counter
}

// A BLEUCounter is the [Counter] of [BLEU]. It is not safe for concurrent use.
type BLEUCounter struct {
	bleu *BLEU
	lexicon
	ngrams  ngrams
	lengths []int // of the references
	tokens  []string
	ids     []int32
}

// appendLine adds the words of a line to c.ids and returns their number.
func (c *BLEUCounter) appendLine(line string) int {
	c.tokens = c.bleu.tokenizer.split(c.tokens, clean(line, c.bleu.options.Lowercase))
	c.ids = c.appendIDs(c.ids, c.tokens)
	return len(c.tokens)
}

// Prepare implements [Counter].
func (c *BLEUCounter) Prepare(segment Segment) {
	c.nextSegment()
	c.ids, c.lengths = c.ids[:0], c.lengths[:0]
	for _, reference := range segment.References {
		c.lengths = append(c.lengths, c.appendLine(reference))
	}
	c.ngrams.reset(bleuOrder, len(c.ids))
	ids := c.ids
	for _, length := range c.lengths {
		c.ngrams.add(ids[:length])
		ids = ids[length:]
	}
	slices.Sort(c.lengths) // the shorter of two equally close references counts
}

// Count implements [Counter].
func (c *BLEUCounter) Count(stats []float64, hypothesis string) {
	c.ids = c.ids[:0]
	length := c.appendLine(hypothesis)
	closest := 0
	for i, other := range c.lengths {
		if i == 0 || other-length < length-closest {
			closest = other
		}
	}
	stats[0], stats[1] = float64(length), float64(closest)
	c.ngrams.match(stats[2:], c.ids)
	for n := range bleuOrder {
		stats[2+bleuOrder+n] = ngramCount(length, n+1)
	}
}

// Stats returns the statistics of a detokenised translation.
func (c *BLEUCounter) Stats(hypothesis string) (stats BLEUStats) {
	c.Count(stats[:], hypothesis)
	return stats
}
