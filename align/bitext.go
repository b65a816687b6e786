package align

import (
	"context"
	"fmt"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/parallel"
	"github.com/tandem-mt/tandem/core/tempfile"
	"github.com/tandem-mt/tandem/core/text"
)

const (
	chunkTokens = 8 << 20 // of both sides together
	blockSize   = 256     // pairs that a worker takes at a time
)

// chunk is a run of pairs. Side s of pair k is words[s][starts[s][k]:starts[s][k+1]].
type chunk struct {
	words, starts [2][]int32
}

func (c *chunk) reset() {
	for side := range 2 {
		c.words[side], c.starts[side] = c.words[side][:0], append(c.starts[side][:0], 0)
	}
}

func (c *chunk) sections() (all []section) {
	for side := range 2 {
		all = append(all, array[int32]{&c.words[side]}, array[int32]{&c.starts[side]})
	}
	return all
}

func (c *chunk) len() int { return len(c.starts[source]) - 1 }

func (c *chunk) pair(k int) (p pair) {
	for side := range p {
		p[side] = c.words[side][c.starts[side][k]:c.starts[side][k+1]]
	}
	return p
}

// bitext is a training corpus as word ids. Its last chunk is in memory and the others are in a
// temporary file, so that memory does not grow with the corpus.
type bitext struct {
	census
	chunkTokens int
	last        chunk
	file        *tempfile.Scratch
	spilled     []int // the bytes of each chunk in file
	buffer      []byte
	loaded      chunk
}

// read encodes the pairs and fills the vocabularies of m.
func (b *bitext) read(ctx context.Context, pairs Batches, m *Model, run Run) error {
	encoders := [2]encoder{m.newEncoder(source, true), m.newEncoder(target, true)}
	c := &b.last
	c.reset()
	tokenize := func(_ int, batch []corpus.Pair) ([][2][]string, error) {
		tokens := make([][2][]string, len(batch))
		for k, p := range batch {
			tokens[k] = [2][]string{text.Fields(p.Source), text.Fields(p.Target)}
		}
		return tokens, nil
	}
	return parallel.Map(ctx, run.Threads, pairs, tokenize, func(batch [][2][]string) error {
		for _, tokens := range batch {
			if len(c.words[source])+len(c.words[target])+c.len() >= b.chunkTokens {
				if err := b.spill(run.TempDir); err != nil {
					return fmt.Errorf("keeping the corpus on disk: %w", err)
				}
			}
			for side := range tokens {
				c.words[side] = encoders[side].encode(c.words[side], tokens[side])
				c.starts[side] = append(c.starts[side], int32(len(c.words[side])))
			}
			b.add(c.pair(c.len()-1).lengths(), m.options.MaxLength)
		}
		run.Progress.Report("read", b.pairs, 0)
		return nil
	})
}

// spill moves the last chunk to the file.
func (b *bitext) spill(dir string) (err error) {
	if b.file == nil {
		if b.file, err = tempfile.NewScratch(dir, "tandem-align-"); err != nil {
			return err
		}
	}
	b.buffer = appendSections(b.buffer[:0], b.last.sections())
	b.spilled = append(b.spilled, len(b.buffer))
	b.last.reset()
	_, err = b.file.Write(b.buffer)
	return err
}

// each calls do for every chunk in order. A chunk is valid until do returns.
func (b *bitext) each(do func(*chunk) error) error {
	var offset int64
	for _, size := range b.spilled {
		b.buffer = resize(b.buffer, size)
		if _, err := b.file.ReadAt(b.buffer, offset); err != nil {
			return fmt.Errorf("reading the corpus back from disk: %w", err)
		}
		if !readSections(b.buffer, b.loaded.sections()) {
			return fmt.Errorf("%s was changed during training", b.file.Name())
		}
		if err := do(&b.loaded); err != nil {
			return err
		}
		offset += int64(size)
	}
	return do(&b.last)
}

func (b *bitext) close() error {
	if b.file == nil {
		return nil
	}
	return b.file.Close()
}
