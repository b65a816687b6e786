package phrase

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"slices"

	"github.com/tandem-mt/tandem/core/text"
)

// A table file is laid out as follows. Numbers are unsigned varints unless a type is given, fixed
// sizes are little-endian, and a list is its length followed by its items.
//
//	file    = magic, version uint32, page…, index, offset of index uint64, CRC-32 of index uint32
//	page    = record…, in increasing order of source word ids
//	record  = list of source words, size of the entries in bytes, entry…
//	entry   = list of target words, scores float32…, reordering row, count, target count,
//	          domain mask if the table has domains, list of links
//	index   = number of scores, list of reordering models, list of domains, number of entries,
//	          list of source words, list of target words, list of reordering rows,
//	          list of (size of page, its CRC-32 uint32, first source)
//
// A link is source position × target length + target position. Few pairs differ in their reordering
// scores, so an entry refers to a row of them. Words, domains and rows are lists of bytes.
// Version 1 has no target counts, domains or number of entries.
const (
	magic      = "TANDEMPT"
	version    = 2
	headerSize = len(magic) + 4
	footerSize = 12
	pageSize   = 1024 // a page ends with the first record that reaches this size
)

// MaxDomains is the most domains that a table can tell apart.
const MaxDomains = 64

// A Layout says which scores the entries of a table have.
type Layout struct {
	Scores     int
	Reordering []Reordering
	// Domains names the bits of [Entry.Domains]: the parts of the training corpus, if it has
	// several, or the indicators that an imported table gave its pairs.
	Domains []string
}

// ReorderingScores returns the length of an entry's Reordering.
func (l Layout) ReorderingScores() (n int) {
	for _, model := range l.Reordering {
		n += 2 * model.Orientations()
	}
	return n
}

// An Entry is one translation of a source phrase. Its scores are natural logs.
type Entry struct {
	Target      []int32
	Scores      []float32
	Reordering  []float32 // for each model of the layout: by orientation to the previous phrase, then to the next
	Links       []Link
	Count       uint32 // occurrences of the pair in the training corpus
	TargetCount uint32 // those of the target phrase, with any source; 0 if unknown
	Domains     uint64 // bit i is set if the pair occurs in Layout.Domains[i]
}

// Entries is a list of entries together with their memory, which is reused.
type Entries struct {
	List   []Entry
	words  []int32
	floats []float32
	links  []Link
}

func (e *Entries) reset() {
	e.List, e.words, e.floats, e.links = e.List[:0], e.words[:0], e.floats[:0], e.links[:0]
}

// A Writer streams a table to a file.
type Writer struct {
	out            *bufio.Writer // keeps the first error
	layout         Layout
	source, target *text.Vocab
	rows           *text.Vocab // distinct reordering scores, as bytes

	page, entries, row []byte
	first, last        []int32 // the source phrases of the open page
	directory          []byte
	pages, pairs       int
	offset             int64
}

// NewWriter starts a table whose word ids are those of the two vocabularies.
func NewWriter(w io.Writer, layout Layout, source, target *text.Vocab) *Writer {
	out := bufio.NewWriterSize(w, 1<<16)
	_, _ = out.Write(binary.LittleEndian.AppendUint32([]byte(magic), version))
	return &Writer{out: out, layout: layout, source: source, target: target, rows: text.NewVocab(), offset: int64(headerSize)}
}

// Add writes all translations of a source phrase. Phrases must come in the order of slices.Compare.
func (w *Writer) Add(source []int32, entries []Entry) error {
	if slices.Compare(w.last, source) >= 0 {
		return errors.New("source phrases must be distinct, in order and not empty")
	}
	b := w.entries[:0]
	for i := range entries {
		e := &entries[i]
		if len(e.Scores) != w.layout.Scores || len(e.Reordering) != w.layout.ReorderingScores() {
			return fmt.Errorf("an entry with %d and %d scores does not fit the table's layout", len(e.Scores), len(e.Reordering))
		}
		if max(len(source), len(e.Target)) > MaxLength {
			return fmt.Errorf("a phrase has more than %d words", MaxLength)
		}
		w.row = appendFloats(w.row[:0], e.Reordering)
		b = appendFloats(appendWords(b, e.Target), e.Scores)
		b = appendNumber(appendNumber(b, int(w.rows.AddBytes(w.row))), int(e.Count))
		b = appendNumber(b, int(e.TargetCount))
		if len(w.layout.Domains) > 0 {
			b = binary.AppendUvarint(b, e.Domains)
		}
		b = appendNumber(b, len(e.Links))
		for _, l := range e.Links {
			b = appendNumber(b, int(l.Source)*len(e.Target)+int(l.Target))
		}
	}
	w.entries, w.pairs = b, w.pairs+len(entries)
	// A large record gets a page of its own, so that looking for its neighbours does not read it.
	if len(w.page) >= pageSize || len(b) >= pageSize {
		if err := w.flush(); err != nil {
			return err
		}
	}
	if len(w.page) == 0 {
		w.first = append(w.first[:0], source...)
	}
	w.last = append(w.last[:0], source...)
	w.page = append(appendNumber(appendWords(w.page, source), len(b)), b...)
	return nil
}

func (w *Writer) flush() error {
	if len(w.page) == 0 {
		return nil
	}
	w.directory = binary.LittleEndian.AppendUint32(appendNumber(w.directory, len(w.page)), crc32.ChecksumIEEE(w.page))
	w.directory = appendWords(w.directory, w.first)
	n, err := w.out.Write(w.page)
	w.page, w.pages, w.offset = w.page[:0], w.pages+1, w.offset+int64(n)
	return err
}

// Close writes the index. It does not close the underlying writer.
func (w *Writer) Close() error {
	if err := w.flush(); err != nil {
		return err
	}
	b := appendNumber(appendNumber(nil, w.layout.Scores), len(w.layout.Reordering))
	for _, model := range w.layout.Reordering {
		b = appendNumber(b, int(model))
	}
	b = appendNumber(b, len(w.layout.Domains))
	for _, name := range w.layout.Domains {
		b = append(appendNumber(b, len(name)), name...)
	}
	b = appendNumber(b, w.pairs)
	for _, vocab := range []*text.Vocab{w.source, w.target, w.rows} {
		b = appendNumber(b, vocab.Len())
		for id := range int32(vocab.Len()) {
			word := vocab.Word(id)
			b = append(appendNumber(b, len(word)), word...)
		}
	}
	b = append(appendNumber(b, w.pages), w.directory...)
	sum := crc32.ChecksumIEEE(b)
	b = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(b, uint64(w.offset)), sum)
	_, _ = w.out.Write(b)
	return w.out.Flush()
}

func appendNumber(b []byte, n int) []byte { return binary.AppendUvarint(b, uint64(n)) }

func appendWords(b []byte, words []int32) []byte {
	b = appendNumber(b, len(words))
	for _, word := range words {
		b = appendNumber(b, int(word))
	}
	return b
}

func appendFloats(b []byte, values []float32) []byte {
	for _, v := range values {
		b = binary.LittleEndian.AppendUint32(b, math.Float32bits(v))
	}
	return b
}
