package nmt

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"log/slog"
	"math/rand/v2"
	"os"
	"slices"

	"golang.org/x/text/unicode/norm"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/parallel"
	"github.com/tandem-mt/tandem/core/subword"
)

// dataset is a corpus as piece ids in a file. Memory holds only the index.
type dataset struct {
	file          *os.File
	pairs         []record
	longestSource int
	checksum      uint32 // of the ids
}

// record locates a pair: its source's ids, then its target's, 4 bytes each.
type record struct {
	offset         int64
	source, target int32
}

// encodeCorpus writes a dataset to path, leaving out pairs with a blank side or one over maxLength pieces.
func encodeCorpus(ctx context.Context, in corpus.Parallel, vocabulary *subword.Model, maxLength, threads int,
	path string, log *slog.Logger,
) (*dataset, error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	checksum := crc32.NewIEEE()
	d, out := &dataset{file: file}, bufio.NewWriter(io.MultiWriter(file, checksum))
	encoders := make([]*subword.Encoder, threads)
	encode := func(worker int, pairs []corpus.Pair) ([][2][]int32, error) {
		if encoders[worker] == nil {
			encoders[worker] = vocabulary.NewEncoder()
		}
		ids := make([][2][]int32, len(pairs))
		for i, p := range pairs {
			ids[i] = [2][]int32{pieces(encoders[worker], norm.NFC.String(p.Source)), pieces(encoders[worker], p.Target)}
		}
		return ids, nil
	}
	var offset int64
	var line, dropped, firstDropped int
	err = parallel.Map(ctx, threads, in.Batches(1024), encode, func(pairs [][2][]int32) error {
		for _, p := range pairs {
			line++
			source, target := len(p[0]), len(p[1])
			if min(source, target) == 0 || max(source, target) > maxLength {
				if dropped++; dropped == 1 {
					firstDropped = line
				}
				continue
			}
			d.pairs = append(d.pairs, record{offset, int32(source), int32(target)})
			d.longestSource = max(d.longestSource, source)
			offset += 4 * int64(source+target)
			if err := binary.Write(out, binary.LittleEndian, slices.Concat(p[0], p[1])); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil && len(d.pairs) == 0 {
		err = fmt.Errorf("%s and %s have no pair with 1 to %d pieces (max_length) on both sides", in.Source, in.Target, maxLength)
	}
	if err := errors.Join(err, out.Flush()); err != nil {
		return nil, errors.Join(err, d.close())
	}
	d.checksum = checksum.Sum32()
	if dropped > 0 {
		log.Warn("left out pairs with a blank side or more pieces than max_length", "pairs", dropped, "of", line, "first_line", firstDropped)
	}
	return d, nil
}

func (d *dataset) close() error { return errors.Join(d.file.Close(), os.Remove(d.file.Name())) }

// plan divides the pairs into batches of at most tokens target rows and twice as many source rows,
// or else of one pair. Packed batches gain nothing from sorting by length, so the order is random
// unless random is nil.
func (d *dataset) plan(tokens int, random *rand.Rand) (batches [][]record) {
	pairs := slices.Clone(d.pairs)
	if random != nil {
		random.Shuffle(len(pairs), func(i, j int) { pairs[i], pairs[j] = pairs[j], pairs[i] })
	}
	// Aim at equal batches: a small last one would weigh as much as any other in Adam's update.
	left := 0
	for _, p := range pairs {
		left += int(p.target) + 1
	}
	for len(pairs) > 0 {
		share := left / ((left + tokens - 1) / tokens)
		n, source, target := 0, 0, 0
		for ; n < len(pairs) && target < share; n++ {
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

func (d *dataset) load(pairs []record) (*batch, error) {
	b := new(batch)
	for _, p := range pairs {
		ids := make([]int32, p.source+p.target)
		raw := make([]byte, 4*len(ids))
		if _, err := d.file.ReadAt(raw, p.offset); err != nil {
			return nil, err
		}
		if _, err := binary.Decode(raw, binary.LittleEndian, ids); err != nil {
			return nil, err
		}
		b.add(ids[:p.source], ids[p.source:])
	}
	return b, nil
}
