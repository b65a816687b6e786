package moses

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"io"
	"math"
	"slices"

	"github.com/tandem-mt/tandem/core/parallel"
	"github.com/tandem-mt/tandem/core/text"
	"github.com/tandem-mt/tandem/smt/internal/disksort"
	"github.com/tandem-mt/tandem/smt/phrase"
)

type conversion struct {
	config     *Config
	sorter     *disksort.Sorter
	vocabs     [2]*text.Vocab
	indicators []string
}

// ConvertTables joins the phrase and reordering tables of a config, whose lines may be in any order,
// into one of Tandem's. Words lose their escapes. Sparse features become domains of the same names.
// A pair that a reordering table lacks scores 0 there, as in Moses. Lines are sorted in tempDir.
func ConvertTables(ctx context.Context, w io.Writer, config *Config, tempDir string, threads int) error {
	c := conversion{config: config, vocabs: [2]*text.Vocab{text.NewVocab(), text.NewVocab()}}
	c.sorter = disksort.New(tempDir, phrase.DefaultMemory, max(len(config.Reorderings), 1))
	defer c.sorter.Close()
	pairs := tableReader{conversion: &c}
	if err := pairs.read(ctx, config.Table.Path, 0, pairs.parsePair); err != nil {
		return err
	}
	err := parallel.For(ctx, threads, len(config.Reorderings), func(_, i int) error {
		r := tableReader{conversion: &c}
		return r.read(ctx, config.Reorderings[i].Path, i, func(int) error { return r.parseReordering(i) })
	})
	if err != nil {
		return err
	}
	layout := phrase.Layout{Scores: len(config.Table.Weights), Domains: c.indicators}
	for _, r := range config.Reorderings {
		layout.Reordering = append(layout.Reordering, r.Type.Model)
	}
	j := joiner{config: config, table: phrase.NewWriter(w, layout, c.vocabs[0], c.vocabs[1]), reordering: make([][]byte, len(layout.Reordering))}
	for batch, err := range c.sorter.Sorted(ctx, disksort.Key) {
		for err == nil && len(batch) > 0 {
			var record []byte
			record, _, batch = batch.Next()
			err = j.add(record)
		}
		if err != nil {
			return err
		}
	}
	return cmp.Or(j.flush(), j.table.Close())
}

// A joiner gathers the records of one source phrase.
type joiner struct {
	config         *Config
	table          *phrase.Writer
	source, target []byte   // keys
	reordering     [][]byte // by table: the scores that apply, or nil

	pairs   []numbered
	entries []phrase.Entry
	words   []int32
	floats  []float32
	links   []phrase.Link
}

type numbered struct {
	phrase.Entry
	line uint64
}

func (j *joiner) add(record []byte) error {
	source := disksort.Key(record)
	target := disksort.Key(record[len(source):])
	if !bytes.Equal(source, j.source) {
		if err := j.flush(); err != nil {
			return err
		}
		clear(j.reordering)
	} else if !bytes.Equal(target, j.target) {
		for i := range j.reordering {
			if !j.config.Reorderings[i].Type.sourceOnly {
				j.reordering[i] = nil
			}
		}
	}
	j.source, j.target, record = source, target, record[len(source)+len(target):]
	if record[0] == pairMark {
		j.addPair(record[1:])
	} else {
		j.reordering[record[0]] = record[1:]
	}
	return nil
}

func (j *joiner) addPair(fields []byte) {
	var numbers [4]uint64
	for i := range numbers {
		value, n := binary.Uvarint(fields)
		numbers[i], fields = value, fields[n:]
	}
	words, floats, links, scores := len(j.words), len(j.floats), len(j.links), len(j.config.Table.Weights)
	j.words, j.floats = disksort.AppendIDs(j.words, j.target), appendFloats(j.floats, fields[:4*scores])
	for i, data := range j.reordering {
		var values [8]float32
		appendFloats(values[:0], data)
		j.floats = j.config.Reorderings[i].Type.Spread(j.floats, values[:])
	}
	for link := range slices.Chunk(fields[4*scores:], 2) {
		j.links = append(j.links, phrase.Link{Source: uint16(link[0]), Target: uint16(link[1])})
	}
	j.pairs = append(j.pairs, numbered{phrase.Entry{
		Target: j.words[words:], Scores: j.floats[floats:][:scores], Reordering: j.floats[floats+scores:], Links: j.links[links:],
		Count: uint32(numbers[1]), TargetCount: uint32(numbers[2]), Domains: numbers[3],
	}, numbers[0]})
}

func appendFloats(values []float32, data []byte) []float32 {
	for ; len(data) > 0; data = data[4:] {
		values = append(values, math.Float32frombits(binary.LittleEndian.Uint32(data)))
	}
	return values
}

// flush writes the pairs in the order of their lines, which decides between translations that tie.
func (j *joiner) flush() error {
	if len(j.pairs) == 0 {
		return nil
	}
	slices.SortFunc(j.pairs, func(a, b numbered) int { return cmp.Compare(a.line, b.line) })
	for i := range j.pairs {
		j.entries = append(j.entries, j.pairs[i].Entry)
	}
	var source [phrase.MaxLength]int32
	err := j.table.Add(disksort.AppendIDs(source[:0], j.source), j.entries)
	j.pairs, j.entries, j.words, j.floats, j.links = j.pairs[:0], j.entries[:0], j.words[:0], j.floats[:0], j.links[:0]
	return err
}
