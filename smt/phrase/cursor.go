package phrase

import (
	"encoding/binary"
	"math"

	"github.com/tandem-mt/tandem/core/text"
)

// MaxScores is the most translation scores that an entry may have.
const MaxScores = 255

// A cursor reads the values of a table file. Once one is missing or out of range it has failed,
// has no data left and returns zeros.
type cursor struct {
	data   []byte
	failed bool
}

func (c *cursor) require(condition bool) bool {
	if !condition {
		c.data, c.failed = nil, true
	}
	return condition
}

func (c *cursor) number() uint64 {
	value, n := binary.Uvarint(c.data)
	if !c.require(n > 0) {
		return 0
	}
	c.data = c.data[n:]
	return value
}

// below reads a number that must be less than limit.
func (c *cursor) below(limit int) int {
	if value := c.number(); c.require(value < uint64(limit)) {
		return int(value)
	}
	return 0
}

// length reads the length of a list whose items take at least a byte each.
func (c *cursor) length() int { return c.below(len(c.data)) }

func (c *cursor) bytes(n int) []byte {
	if !c.require(n <= len(c.data)) {
		return nil
	}
	b := c.data[:n]
	c.data = c.data[n:]
	return b
}

func (c *cursor) uint32() uint32 {
	if b := c.bytes(4); b != nil {
		return binary.LittleEndian.Uint32(b)
	}
	return 0
}

// appendFloats reads n finite numbers.
func (c *cursor) appendFloats(values []float32, n int) []float32 {
	for range n {
		value := math.Float32frombits(c.uint32())
		c.require(math.Abs(float64(value)) <= math.MaxFloat32)
		values = append(values, value)
	}
	return values
}

// appendWords reads a phrase into an arena, and returns the arena and the phrase.
func (c *cursor) appendWords(arena []int32, vocabSize int) (grown, phrase []int32) {
	start := len(arena)
	for range c.below(MaxLength + 1) {
		arena = append(arena, int32(c.below(vocabSize)))
	}
	return arena, arena[start:]
}

func (c *cursor) vocab() *text.Vocab {
	vocab := text.NewVocab()
	for id := range c.length() {
		if !c.require(vocab.AddBytes(c.bytes(c.length())) == int32(id)) {
			break
		}
	}
	return vocab
}
