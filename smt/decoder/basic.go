package decoder

import "fmt"

// Translation is the feature of the phrase table's scores.
type Translation struct {
	contextFree
	Scores int // how many each entry has
}

// Terms implements Feature. The untuned weights suit the scores of [phrase.Build].
func (t Translation) Terms() []Term {
	weights := []float32{0.06, 0.02, 0.1, 0.02}
	terms := make([]Term, t.Scores)
	for i := range terms {
		terms[i] = Term{Name: fmt.Sprintf("translation.%d", i), Weight: weights[min(i, len(weights)-1)]}
	}
	return terms
}

// Rate implements Feature.
func (Translation) Rate(o *Option, s *Scores) uint32 {
	for i, score := range o.Scores {
		s.Add(i, score)
	}
	return 0
}

// WordPenalty is the feature that counts target words, negatively.
type WordPenalty struct{ contextFree }

// Terms implements Feature.
func (WordPenalty) Terms() []Term { return []Term{{Name: "word_penalty", Weight: -0.2}} }

// Rate implements Feature.
func (WordPenalty) Rate(o *Option, s *Scores) uint32 {
	s.Add(0, -float32(len(o.Target)))
	return 0
}

// PhrasePenalty is the feature that counts phrases.
type PhrasePenalty struct{ contextFree }

// Terms implements Feature.
func (PhrasePenalty) Terms() []Term { return []Term{{Name: "phrase_penalty", Weight: 0.06}} }

// Rate implements Feature.
func (PhrasePenalty) Rate(_ *Option, s *Scores) uint32 {
	s.Add(0, 1)
	return 0
}

// Distortion is the feature that counts, negatively, the source words jumped over between phrases.
type Distortion struct{}

// Terms implements Feature.
func (Distortion) Terms() []Term { return []Term{{Name: "distortion", Weight: 0.02}} }

// Rate implements Feature.
func (Distortion) Rate(*Option, *Scores) uint32 { return 0 }

// Start implements Feature.
func (Distortion) Start() (State, bool) { return 0, true }

// Extend implements Feature. It foresees the jump back to the first gap (Moore and Quirk 2007,
// "Faster Beam-Search Decoding for Phrasal Statistical Machine Translation").
func (Distortion) Extend(_ State, step *Step, s *Scores) State {
	s.Add(0, -float32(distance(step.PreviousEnd, step.Start)))
	if !step.Final {
		s.Estimate(0, -float32(distance(step.End, step.Covered.gap)))
	}
	return 0
}

func distance(a, b int) int { return max(a-b, b-a) }
