package tune

import (
	"encoding/binary"
	"math"

	"github.com/cespare/xxhash/v2"

	"github.com/tandem-mt/tandem/core/text"
	"github.com/tandem-mt/tandem/eval"
)

// A pool holds the candidates of one sentence from all iterations. Those with the same BLEU
// statistics form a class, so that BLEU is computed once for all of them.
type pool struct {
	values  []float32 // by candidate, then by feature
	classOf []int32   // by candidate
	classes []eval.BLEUStats

	seen     map[uint64]bool // hashes of values
	classIDs *text.Vocab     // of the bytes of statistics
}

// merge adds the candidates whose values are new, and returns their number.
func (p *pool) merge(candidates []Candidate, counter *eval.BLEUCounter) (added int) {
	if p.seen == nil {
		p.seen, p.classIDs = map[uint64]bool{}, text.NewVocab()
	}
	var key []byte
	for _, c := range candidates {
		key = key[:0]
		for _, v := range c.Values {
			key = binary.LittleEndian.AppendUint32(key, math.Float32bits(v))
		}
		hash := xxhash.Sum64(key)
		if p.seen[hash] {
			continue
		}
		p.seen[hash] = true
		stats := counter.Stats(c.Text)
		key = key[:0]
		for _, count := range stats {
			key = binary.AppendUvarint(key, uint64(count))
		}
		class := p.classIDs.AddBytes(key)
		if int(class) == len(p.classes) {
			p.classes = append(p.classes, stats)
		}
		p.values, p.classOf = append(p.values, c.Values...), append(p.classOf, class)
		added++
	}
	return added
}

// candidate returns the values of a candidate.
func (p *pool) candidate(i, features int) []float32 { return p.values[i*features:][:features] }

// best returns the statistics of the candidate that the weights prefer.
func (p *pool) best(weights []float32) eval.BLEUStats {
	best, top := 0, float32(math.Inf(-1))
	for i := range p.classOf {
		if score := dot(weights, p.values[i*len(weights):]); score > top {
			best, top = i, score
		}
	}
	return p.classes[p.classOf[best]]
}

// dot returns the inner product of a with the start of b. Four sums keep the processor busy.
func dot(a, b []float32) float32 {
	var s0, s1, s2, s3 float32
	for len(a) >= 4 && len(b) >= 4 {
		s0, s1, s2, s3 = s0+a[0]*b[0], s1+a[1]*b[1], s2+a[2]*b[2], s3+a[3]*b[3]
		a, b = a[4:], b[4:]
	}
	for i := range a {
		s0 += a[i] * b[i]
	}
	return (s0 + s1) + (s2 + s3)
}
