package smt

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"math"
	"path/filepath"
	"runtime"

	"github.com/tandem-mt/tandem/align"
	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/tempfile"
	"github.com/tandem-mt/tandem/core/text"
)

// maxShards bounds the files that are open at once.
const maxShards = 200

// Align writes the word links of a prepared corpus into the folder out. The aligner's memory grows with
// the pairs of words that occur together, so a large corpus is dealt line by line into shards that are
// aligned one after the other. Each is then a fair sample, whatever the order of the corpus.
func Align(ctx context.Context, out, prepared string, o AlignOptions, run Run) error {
	sentences := preparedText(prepared)
	n, err := countShards(ctx, sentences, o.ShardTokens)
	if err != nil {
		return err
	} else if n > 1 {
		run.logger().Info("aligning in shards, to keep to align.shard_tokens", "shards", n)
	}
	shards := make([]*bufio.Reader, n)
	for i := range shards {
		file, err := tempfile.NewScratch(run.TempDir, "tandem-links-")
		if err != nil {
			return err
		}
		defer file.Close()
		if err := writeLinks(ctx, file, shard(sentences, i, n), o.Options, run); err != nil {
			return err
		}
		shards[i] = bufio.NewReader(io.NewSectionReader(file, 0, math.MaxInt64))
		runtime.GC() // the next table takes this one's place
	}
	return writeFile(filepath.Join(out, linksFile), func(w io.Writer) error {
		buffered := bufio.NewWriter(w)
		for i := 0; ; i++ {
			line, err := shards[i%n].ReadBytes('\n')
			if err == io.EOF {
				return buffered.Flush()
			} else if err != nil {
				return err
			}
			_, _ = buffered.Write(line) // Flush reports a failure
		}
	})
}

func countShards(ctx context.Context, sentences corpus.Parallel, limit int) (int, error) {
	if limit <= 0 {
		return 1, nil
	}
	pairs, tokens := 0, 0
	for pair, err := range sentences.Pairs() {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return 0, err
		}
		pairs, tokens = pairs+1, tokens+text.CountFields(pair.Source)+text.CountFields(pair.Target)
	}
	return max(1, min(1+(tokens-1)/limit, pairs, maxShards)), nil
}

// shard yields every nth pair, starting with the one at index.
func shard(sentences corpus.Parallel, index, n int) align.Batches {
	return func(yield func([]corpus.Pair, error) bool) {
		line := -1
		for batch, err := range sentences.Batches(batchSize) {
			kept := batch[:0]
			for _, pair := range batch {
				if line++; line%n == index {
					kept = append(kept, pair)
				}
			}
			if !yield(kept, err) {
				return
			}
		}
	}
}

func writeLinks(ctx context.Context, w io.Writer, pairs align.Batches, o align.Options, run Run) error {
	buffered := bufio.NewWriter(w)
	_, err := align.Train(ctx, pairs, o, align.Run{Threads: run.Threads, Log: run.Log, Progress: run.Progress, TempDir: run.TempDir},
		func(a align.Alignment) error {
			_, err := buffered.Write(append(a.Links.Append(buffered.AvailableBuffer()), '\n'))
			return err
		})
	return cmp.Or(err, buffered.Flush())
}
