package phrase

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"slices"
	"sort"

	"github.com/edsrzf/mmap-go"

	"github.com/tandem-mt/tandem/core/text"
)

// ErrDamaged reports a table whose bytes are not those that were written.
var ErrDamaged = errors.New("the phrase table is damaged")

// A Table maps source phrases to their translations. It is safe for concurrent use.
type Table struct {
	Layout
	Source, Target *text.Vocab
	Pairs          int // 0 in a table of format 1

	path    string
	version uint32
	mapped  mmap.MMap
	rows    [][]float32
	pages   []page
}

type page struct {
	first []int32
	data  []byte
	sum   uint32
}

// Open maps a table into memory and checks its index. Each page is checked when it is read.
func Open(path string) (*Table, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	mapped, err := mmap.Map(file, mmap.RDONLY, 0)
	if err != nil {
		return nil, fmt.Errorf("%s: empty, or not a phrase table: %w", path, err)
	}
	t := &Table{path: path, mapped: mapped}
	if err := t.readIndex(mapped); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), t.Close())
	}
	return t, nil
}

// Close unmaps the table. Entries that were looked up stay valid.
func (t *Table) Close() error {
	t.pages = nil
	return t.mapped.Unmap()
}

func (t *Table) readIndex(data []byte) error {
	if len(data) < headerSize+footerSize || string(data[:len(magic)]) != magic {
		return errors.New("not a phrase table")
	}
	if t.version = binary.LittleEndian.Uint32(data[len(magic):]); t.version < 1 || t.version > version {
		return fmt.Errorf("phrase table of format %d, but this program reads up to format %d", t.version, version)
	}
	end := len(data) - footerSize
	start, sum := binary.LittleEndian.Uint64(data[end:]), binary.LittleEndian.Uint32(data[end+8:])
	if start < uint64(headerSize) || start > uint64(end) || crc32.ChecksumIEEE(data[start:end]) != sum {
		return ErrDamaged
	}
	index, body := cursor{data: data[start:end]}, cursor{data: data[headerSize:start]}
	t.Scores = index.below(MaxScores + 1)
	for range index.below(int(WordMSLR) + 2) {
		t.Reordering = append(t.Reordering, Reordering(index.below(int(WordMSLR)+1)))
	}
	if t.version > 1 {
		for range index.below(MaxDomains + 1) {
			t.Domains = append(t.Domains, string(index.bytes(index.length())))
		}
		t.Pairs = index.below(len(data))
	}
	t.Source, t.Target = index.vocab(), index.vocab()
	var floats []float32
	for n, width := index.length(), t.ReorderingScores(); n > 0 && !index.failed; n-- {
		index.require(index.length() == 4*width)
		floats = index.appendFloats(floats, width)
		t.rows = append(t.rows, floats[len(floats)-width:])
	}
	var words []int32
	for n := index.length(); n > 0 && !index.failed; n-- {
		p := page{data: body.bytes(index.below(len(body.data) + 1)), sum: index.uint32()}
		words, p.first = index.appendWords(words, t.Source.Len())
		t.pages = append(t.pages, p)
	}
	if index.failed {
		return ErrDamaged
	}
	return nil
}

// Lookup replaces the contents of out with the translations of a source phrase. It also reports
// whether the table has a longer phrase that begins with this one.
func (t *Table) Lookup(source []int32, out *Entries) (longer bool, err error) {
	out.reset()
	next := sort.Search(len(t.pages), func(i int) bool { return slices.Compare(t.pages[i].first, source) > 0 })
	if next > 0 {
		p := &t.pages[next-1]
		records := cursor{data: p.data}
		records.require(crc32.ChecksumIEEE(p.data) == p.sum)
		var buffer [MaxLength]int32
		for len(records.data) > 0 {
			_, phrase := records.appendWords(buffer[:0], t.Source.Len())
			entries := records.bytes(records.length())
			if order := slices.Compare(phrase, source); order == 0 {
				records.require(t.readEntries(entries, len(source), out))
			} else if order > 0 && !records.failed {
				return hasPrefix(phrase, source), nil
			}
		}
		if records.failed {
			return false, fmt.Errorf("%s: %w", t.path, ErrDamaged)
		}
	}
	return next < len(t.pages) && hasPrefix(t.pages[next].first, source), nil
}

// Each calls visit with every source phrase, in order, and its translations. Both are then reused.
func (t *Table) Each(visit func(source []int32, entries []Entry) error) error {
	var out Entries
	var buffer [MaxLength]int32
	for _, p := range t.pages {
		records := cursor{data: p.data}
		records.require(crc32.ChecksumIEEE(p.data) == p.sum)
		for len(records.data) > 0 {
			out.reset()
			_, phrase := records.appendWords(buffer[:0], t.Source.Len())
			if entries := records.bytes(records.length()); records.failed || !records.require(t.readEntries(entries, len(phrase), &out)) {
				break
			}
			if err := visit(phrase, out.List); err != nil {
				return err
			}
		}
		if records.failed {
			return fmt.Errorf("%s: %w", t.path, ErrDamaged)
		}
	}
	return nil
}

func (t *Table) readEntries(data []byte, sourceLength int, out *Entries) (ok bool) {
	for c := (cursor{data: data}); len(c.data) > 0; {
		var e Entry
		out.words, e.Target = c.appendWords(out.words, t.Target.Len())
		out.floats = c.appendFloats(out.floats, t.Scores)
		e.Scores = out.floats[len(out.floats)-t.Scores:]
		row := c.below(len(t.rows))
		e.Count = uint32(c.number())
		if t.version > 1 {
			e.TargetCount = uint32(c.number())
		}
		if len(t.Domains) > 0 {
			e.Domains = c.number()
			c.require(e.Domains>>len(t.Domains) == 0)
		}
		first, n := len(out.links), len(e.Target)
		for range c.below(sourceLength*n + 1) {
			link := c.below(sourceLength * n)
			out.links = append(out.links, Link{uint16(link / n), uint16(link % n)})
		}
		if c.failed {
			return false
		}
		e.Reordering, e.Links = t.rows[row], out.links[first:]
		out.List = append(out.List, e)
	}
	return true
}

func hasPrefix(phrase, prefix []int32) bool {
	return len(phrase) >= len(prefix) && slices.Equal(phrase[:len(prefix)], prefix)
}
