package nmt

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/parallel"
	"github.com/tandem-mt/tandem/core/tempfile"
	"github.com/tandem-mt/tandem/nmt/network"
)

// dataset is a corpus as piece ids in a file. Memory holds only the index.
type dataset struct {
	file          *tempfile.Scratch
	pairs         []record
	longestSource int
	checksum      uint32 // of the ids and the weights
}

// record locates a pair: its source's ids, then its target's, 4 bytes each.
type record struct {
	offset         int64
	source, target uint16
	weight         float32
	number         int32 // in the corpus, from 0
}

// encodeCorpus writes a dataset to the scratch folder. It leaves out pairs with a blank side, a side over MaxLength
// pieces or a weight of 0. weights is nil, or has a number for each pair.
func (t *Training) encodeCorpus(ctx context.Context, in corpus.Parallel, weights []float32, log *slog.Logger) (*dataset, error) {
	file, err := tempfile.NewScratch(t.Scratch, "pieces-")
	if err != nil {
		return nil, err
	}
	checksum := crc32.NewIEEE()
	d, out := &dataset{file: file}, bufio.NewWriter(io.MultiWriter(file, checksum))
	encoders := make([]*encoder, t.Threads())
	encode := func(worker int, pairs []corpus.Pair) (b network.Batch, _ error) {
		if encoders[worker] == nil {
			encoders[worker] = t.Vocabularies.newEncoder()
		}
		for _, p := range pairs {
			b.Sources, b.Targets = append(b.Sources, encoders[worker].source(p.Source)), append(b.Targets, encoders[worker].target(p.Target))
		}
		return b, nil
	}
	var offset int64
	var line, dropped, firstDropped int
	err = parallel.Map(ctx, len(encoders), in.Batches(1024), encode, func(b network.Batch) error {
		for i, source := range b.Sources {
			target, weight := b.Targets[i], float32(1)
			if line++; line <= len(weights) {
				weight = weights[line-1]
			}
			if min(len(source), len(target)) == 0 || max(len(source), len(target)) > t.Options.MaxLength {
				dropped, firstDropped = dropped+1, cmp.Or(firstDropped, line)
			} else if weight > 0 {
				d.pairs = append(d.pairs, record{offset, uint16(len(source)), uint16(len(target)), weight, int32(line - 1)})
				d.longestSource, offset = max(d.longestSource, len(source)), offset+4*int64(len(source)+len(target))
				if err := binary.Write(out, binary.LittleEndian, slices.Concat(source, target)); err != nil {
					return err
				}
			}
		}
		return nil
	})
	switch {
	case err != nil:
	case weights != nil && len(weights) != line:
		err = fmt.Errorf("there are %d weights for %d pairs", len(weights), line)
	case len(d.pairs) == 0 && dropped < line:
		err = errors.New("every pair that could be trained on has the weight 0")
	case len(d.pairs) == 0:
		err = fmt.Errorf("%s and %s have no pair with 1 to %d pieces (max_length) on both sides", in.Source, in.Target, t.Options.MaxLength)
	}
	if err := errors.Join(err, out.Flush(), binary.Write(checksum, binary.LittleEndian, weights)); err != nil {
		return nil, errors.Join(err, d.close())
	}
	if dropped > 0 {
		log.Warn("left out pairs with a blank side or more pieces than max_length", "pairs", dropped, "of", line, "first_line", firstDropped)
	}
	d.checksum = checksum.Sum32()
	return d, nil
}

// ReadWeights reads a file with a number, 0 or more, on each line. Blank lines may end it.
func ReadWeights(path string) ([]float32, error) {
	in, err := corpus.Open(path)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	weights := []float32{}
	for in.Scan() {
		number := strings.TrimSpace(in.Text())
		if number == "" {
			continue
		} else if in.Line() > len(weights)+1 {
			return nil, fmt.Errorf("%s:%d: the weight is missing", path, len(weights)+1)
		}
		weight, err := strconv.ParseFloat(number, 32)
		if err != nil || weight < 0 || !finite(weight) {
			return nil, fmt.Errorf("%s:%d: the weight %.40q is no number of 0 or more", path, in.Line(), in.Text())
		}
		weights = append(weights, float32(weight))
	}
	return weights, in.Err()
}

func (d *dataset) close() error { return d.file.Close() }

// shuffled returns the pairs in a random order.
func (d *dataset) shuffled(random *rand.Rand) []record {
	pairs := slices.Clone(d.pairs)
	random.Shuffle(len(pairs), func(i, j int) { pairs[i], pairs[j] = pairs[j], pairs[i] })
	return pairs
}

// targetRows counts the target pieces and end marks.
func targetRows(pairs []record) (rows int) {
	for _, p := range pairs {
		rows += int(p.target) + 1
	}
	return rows
}

// divide cuts pairs into batches of at most tokens target rows, twice as many source rows and, unless
// that is 0, so many sentences. A pair that is longer has a batch of its own.
func divide(pairs []record, tokens, sentences int) (batches [][]record) {
	for left := targetRows(pairs); len(pairs) > 0; {
		// Aim at equal batches: a small last one would weigh as much as any other in Adam's update.
		share := left / ((left + tokens - 1) / tokens)
		n, source, target := 0, 0, 0
		for ; n < min(len(pairs), cmp.Or(sentences, len(pairs))) && target < share; n++ {
			s, t := source+int(pairs[n].source)+1, target+int(pairs[n].target)+1
			if n > 0 && (t > tokens || s > 2*tokens) {
				break
			}
			source, target = s, t
		}
		batches, pairs, left = append(batches, pairs[:n]), pairs[n:], left-target
	}
	return batches
}

func (d *dataset) load(pairs []record) (b network.Batch, err error) {
	for _, p := range pairs {
		ids := make([]int32, p.source+p.target)
		if err := binary.Read(io.NewSectionReader(d.file, p.offset, 4*int64(len(ids))), binary.LittleEndian, ids); err != nil {
			return b, err
		}
		b.Append(ids[:p.source], ids[p.source:], p.weight, p.number)
	}
	return b, nil
}
