package align

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/parallel"
	"github.com/tandem-mt/tandem/core/text"
)

const (
	chunkTokens = 8 << 20 // of both sides together
	blockSize   = 256     // pairs that a worker takes at a time
)

// chunk is a run of pairs. Side s of pair k is Words[s][Starts[s][k]:Starts[s][k+1]].
type chunk struct {
	Words, Starts [2][]int32
}

func (c *chunk) reset() {
	for side := range 2 {
		c.Words[side], c.Starts[side] = c.Words[side][:0], append(c.Starts[side][:0], 0)
	}
}

func (c *chunk) len() int { return len(c.Starts[source]) - 1 }

func (c *chunk) pair(k int) (p pair) {
	for side := range p {
		p[side] = c.Words[side][c.Starts[side][k]:c.Starts[side][k+1]]
	}
	return p
}

// bitext is a training corpus as word ids. Its last chunk is in memory and the others are in a
// temporary file, so that memory does not grow with the corpus.
type bitext struct {
	census
	chunkTokens int
	last        chunk
	file        *os.File
	spilled     int
	loaded      chunk
}

// read encodes the pairs and fills the vocabularies of m.
func (b *bitext) read(ctx context.Context, pairs Batches, m *Model, run Run) error {
	encoders := [2]encoder{m.newEncoder(source, true), m.newEncoder(target, true)}
	var spill *gob.Encoder
	c := &b.last
	c.reset()
	tokenize := func(_ int, batch []corpus.Pair) ([][2][]string, error) {
		tokens := make([][2][]string, len(batch))
		for k, p := range batch {
			tokens[k] = [2][]string{text.Fields(p.Source), text.Fields(p.Target)}
		}
		return tokens, nil
	}
	return parallel.Map(ctx, run.Threads, pairs, tokenize, func(batch [][2][]string) (err error) {
		for _, tokens := range batch {
			if len(c.Words[source])+len(c.Words[target])+c.len() >= b.chunkTokens {
				if spill == nil {
					if b.file, err = os.CreateTemp(run.TempDir, "tandem-align-"); err != nil {
						return fmt.Errorf("keeping the corpus on disk: %w", err)
					}
					spill = gob.NewEncoder(b.file)
				}
				if err := spill.Encode(c); err != nil {
					return fmt.Errorf("keeping the corpus on disk: %w", err)
				}
				b.spilled++
				c.reset()
			}
			for side := range tokens {
				c.Words[side] = encoders[side].encode(c.Words[side], tokens[side])
				c.Starts[side] = append(c.Starts[side], int32(len(c.Words[side])))
			}
			b.add(c.pair(c.len()-1).lengths(), m.options.MaxLength)
		}
		run.Progress.Report("read", b.pairs, 0)
		return nil
	})
}

// each calls do for every chunk in order. A chunk is valid until do returns.
func (b *bitext) each(do func(*chunk) error) error {
	if b.spilled > 0 {
		if _, err := b.file.Seek(0, io.SeekStart); err != nil {
			return err
		}
		decoder := gob.NewDecoder(bufio.NewReader(b.file))
		for range b.spilled {
			b.loaded.reset()
			if err := decoder.Decode(&b.loaded); err != nil {
				return fmt.Errorf("reading %s: %w", b.file.Name(), err)
			}
			if err := do(&b.loaded); err != nil {
				return err
			}
		}
	}
	return do(&b.last)
}

func (b *bitext) close() error {
	if b.file == nil {
		return nil
	}
	return errors.Join(b.file.Close(), os.Remove(b.file.Name()))
}
