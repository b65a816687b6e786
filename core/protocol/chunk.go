package protocol

import (
	"iter"
	"unsafe"
)

// Chunk is a part of a training batch: whole sentences, with a row for each target token, the end of the
// sentence included. Logarithms are natural. A slice that [Needs] does not ask for is nil. The slices lie in
// memory that engine and loss share, and are valid until the next chunk.
type Chunk struct {
	Rows, Vocabulary int
	// Update counts the updates that came before this batch.
	Update int64

	// The engine fills in these, with a value for each row.
	Token          []int32   // the gold token, as an index into the vocabulary
	Position       []int32   // in the sentence, from 0; a sentence's rows follow each other
	Sentence       []int32   // the pair's number in the training corpus, from 0
	LogProb        []float32 // of the gold token
	Entropy        []float32 // of the model's distribution
	TeacherLogProb []float32 // of the gold token

	// Logits and TeacherLogits are [Rows x Vocabulary], and a row may be shifted by any constant. The loss
	// replaces Logits with the derivatives of the sum of Loss by them.
	Logits, TeacherLogits []float32

	// Loss gets the value of every row.
	Loss []float32
	// DLogProb and DEntropy start at zero, and get the derivatives of the sum of Loss by each row's LogProb
	// and Entropy. They are nil if there are Logits. The engine multiplies a row's derivatives by the
	// loss's weight and the sentence's, and divides them by the number of tokens in the batch.
	DLogProb, DEntropy []float32
}

// Sentences yields the first row of each sentence, and the row after its last.
func (c *Chunk) Sentences() iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for start, end := 0, 1; end <= c.Rows; end++ {
			if end < c.Rows && c.Position[end] > 0 {
				continue
			} else if !yield(start, end) {
				return
			}
			start = end
		}
	}
}

// MaxChunkBytes bounds the memory of a chunk.
const MaxChunkBytes = 1<<31 - 1

// chunkAlignment is the size of a cache line, and of the widest vector.
const chunkAlignment = 64

// ChunkBytes returns the memory that a chunk takes.
func (n Needs) ChunkBytes(rows, vocabulary int) int {
	l := layout{}
	n.place(&l, rows, vocabulary)
	return l.end
}

// Chunk lays a chunk out in memory of at least [Needs.ChunkBytes] bytes.
func (n Needs) Chunk(memory []byte, rows, vocabulary int) *Chunk {
	return n.place(&layout{memory: memory}, rows, vocabulary)
}

// place gives the buffers in the order that the protocol fixes.
func (n Needs) place(l *layout, rows, vocabulary int) *Chunk {
	return &Chunk{Rows: rows, Vocabulary: vocabulary,
		Token:          take[int32](l, true, rows),
		Position:       take[int32](l, true, rows),
		Sentence:       take[int32](l, true, rows),
		LogProb:        take[float32](l, true, rows),
		Entropy:        take[float32](l, n.Entropy, rows),
		TeacherLogProb: take[float32](l, n.Teacher != "", rows),
		Loss:           take[float32](l, true, rows),
		DLogProb:       take[float32](l, !n.Logits, rows),
		DEntropy:       take[float32](l, !n.Logits && n.Entropy, rows),
		Logits:         take[float32](l, n.Logits, rows*vocabulary),
		TeacherLogits:  take[float32](l, n.TeacherLogits, rows*vocabulary),
	}
}

// layout hands out memory from its start. Without memory it only counts.
type layout struct {
	memory []byte
	end    int
}

func take[T int32 | float32](l *layout, wanted bool, count int) []T {
	if !wanted {
		return nil
	}
	start := l.end
	l.end += (4*count + chunkAlignment - 1) &^ (chunkAlignment - 1)
	if l.memory == nil {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(l.memory[start:l.end]))), count)
}
