package conformance

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tandem-mt/tandem/core/protocol"
)

// vocabulary is small, so that every derivative can be checked, and sentences repeat their tokens.
func vocabulary() []string {
	return []string{"</s>", "<unk>", "▁the", "▁dog", "s", "▁sees", "▁a", "▁ball", "▁3", ",", "."}
}

// row is a target token, and what a made-up model and its teacher think of it.
type row struct {
	sentence, position, token int
	logits, teacher           []float32
	// Offsets of the values that follow from the logits, for finite differences.
	logProbShift, entropyShift float64
}

// sentences makes up a batch. The logits spread by sharpness.
func sentences(count int, seed uint64, sharpness float64) (batch [][]row) {
	random := rand.New(rand.NewPCG(seed, 2))
	size := len(vocabulary())
	logits := func(token int) []float32 {
		values, shift := make([]float32, size), random.NormFloat64()
		for i := range values {
			values[i] = float32(shift + sharpness*random.NormFloat64())
		}
		values[token] += float32(2 * sharpness * random.Float64())
		return values
	}
	for s := range count {
		rows := make([]row, 1+(s+2)%7)
		for position := range rows {
			token := 0
			if position < len(rows)-1 {
				token = 2 + random.IntN(size/2)
			}
			rows[position] = row{sentence: s, position: position, token: token, logits: logits(token), teacher: logits(token)}
		}
		batch = append(batch, rows)
	}
	return batch
}

// distribution returns the log-probability of a token, and the entropy, in nats.
func distribution(logits []float32, token int) (logProb, entropy float64) {
	top, sum, weighted := float64(slices.Max(logits)), 0.0, 0.0
	for _, logit := range logits {
		x := float64(logit) - top
		sum, weighted = sum+math.Exp(x), weighted+x*math.Exp(x)
	}
	return float64(logits[token]) - top - math.Log(sum), math.Log(sum) - weighted/sum
}

func fill(c *protocol.Chunk, rows []row) {
	for i, r := range rows {
		logProb, entropy := distribution(r.logits, r.token)
		c.Token[i], c.Position[i], c.Sentence[i] = int32(r.token), int32(r.position), int32(r.sentence)
		c.LogProb[i] = float32(logProb + r.logProbShift)
		if c.Entropy != nil {
			c.Entropy[i] = float32(entropy + r.entropyShift)
		}
		if c.TeacherLogProb != nil {
			logProb, _ := distribution(r.teacher, r.token)
			c.TeacherLogProb[i] = float32(logProb)
		}
		if c.Logits != nil {
			copy(c.Logits[i*c.Vocabulary:], r.logits)
		}
		if c.TeacherLogits != nil {
			copy(c.TeacherLogits[i*c.Vocabulary:], r.teacher)
		}
	}
}

// outcome is a row's loss, followed by its derivatives: by each logit, or by the log-probability and the entropy.
type outcome []float32

func outcomes(c *protocol.Chunk) []outcome {
	results := make([]outcome, c.Rows)
	for i := range results {
		results[i] = outcome{c.Loss[i]}
		for _, derivatives := range [][]float32{c.DLogProb, c.DEntropy, c.Logits} {
			width := len(derivatives) / c.Rows
			results[i] = append(results[i], derivatives[i*width:(i+1)*width]...)
		}
	}
	return results
}
