package eval

import "fmt"

// LengthRatio is the number of tokens translated for each token of the closest references, so 1
// for output of the right length. It is the ratio on which [BLEU] bases its brevity penalty, and
// its statistics are the two lengths.
type LengthRatio struct{ bleu *BLEU }

// NewLengthRatio returns the metric with the tokeniser that suits a target language, which may be "".
func NewLengthRatio(language string) LengthRatio { return LengthRatio{DefaultBLEU(language)} }

// Info implements [Metric].
func (l LengthRatio) Info() Info {
	return Info{Name: "length-ratio", Size: 2, Settings: Signature{{"tok", "tok", l.bleu.options.Tokenize}, versionField(ownVersion)}}
}

// Score implements [Metric]. Empty references count as one token.
func (LengthRatio) Score(stats []float64) float64 {
	return stats[0] / choose(stats[1] > 0, stats[1], 1)
}

// Details implements [Detailer].
func (LengthRatio) Details(stats []float64) string {
	return fmt.Sprintf("(hyp_len = %.0f ref_len = %.0f)", stats[0], stats[1])
}

// NewCounter implements [Metric].
func (l LengthRatio) NewCounter() Counter { return lengthCounter{l.bleu.Prepare()} }

type lengthCounter struct{ *BLEUCounter }

func (c lengthCounter) Count(stats []float64, hypothesis string) {
	all := c.Stats(hypothesis)
	stats[0], stats[1] = all.HypothesisLength(), all.ReferenceLength()
}
