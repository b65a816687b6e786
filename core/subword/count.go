package subword

import (
	"context"
	"strings"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/parallel"
	"github.com/tandem-mt/tandem/core/text"
)

// Counter gathers the word frequencies that a model is learned from.
type Counter struct {
	words  *text.Vocab
	counts []int64
}

// NewCounter returns an empty counter.
func NewCounter() *Counter { return &Counter{words: text.NewVocab()} }

// Add counts the words of a line of raw text.
func (c *Counter) Add(line string) {
	if line != "" {
		for word := range strings.SplitSeq(line, " ") {
			c.add(word, 1)
		}
	}
}

func (c *Counter) add(word string, count int64) {
	id := c.words.Add(word)
	if int(id) == len(c.counts) {
		c.counts = append(c.counts, 0)
	}
	c.counts[id] += count
}

// CountFiles counts the words of text files, several files at a time.
func CountFiles(ctx context.Context, threads int, paths ...string) (*Counter, error) {
	counters := make([]*Counter, max(1, min(parallel.Threads(threads), len(paths))))
	for i := range counters {
		counters[i] = NewCounter()
	}
	err := parallel.For(ctx, threads, len(paths), func(worker, i int) error {
		r, err := corpus.Open(paths[i])
		if err != nil {
			return err
		}
		defer r.Close()
		for r.Scan() {
			if err := ctx.Err(); err != nil {
				return err
			}
			counters[worker].Add(r.Text())
		}
		return r.Err()
	})
	if err != nil {
		return nil, err
	}
	for _, other := range counters[1:] {
		for id, count := range other.counts {
			counters[0].add(other.words.Word(int32(id)), count)
		}
	}
	return counters[0], nil
}
