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

	path     string
	version  uint32
	mapped   mmap.MMap
	rows     [][]float32
	resident residency

	data   []byte
	pages  []page  // and a last one, which marks the ends
	firsts []int32 // the first source phrases of the pages, end to end
}

// A page ends where the next one starts.
type page struct {
	start int    // in data
	first uint32 // in firsts
	sum   uint32
}

func (t *Table) first(page int) []int32 { return t.firsts[t.pages[page].first:t.pages[page+1].first] }

// records returns the content of a page, or a cursor that has failed if the page is damaged.
func (t *Table) records(page int) cursor {
	start, end := t.pages[page].start, t.pages[page+1].start
	t.resident.touch(start, end)
	c := cursor{data: t.data[start:end]}
	c.require(crc32.ChecksumIEEE(c.data) == t.pages[page].sum)
	return c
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
	t.resident.watch(mapped)
	return t, nil
}

// Close unmaps the table. Entries that were looked up stay valid.
func (t *Table) Close() error {
	t.pages = []page{{}}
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
	index := cursor{data: data[start:end]}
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
	t.data, t.pages = data, make([]page, index.length()+1)
	t.pages[0].start, t.firsts = headerSize, make([]int32, 0, 4*len(t.pages))
	for i := 1; i < len(t.pages); i++ {
		p, next := &t.pages[i-1], &t.pages[i]
		next.start, p.sum = p.start+index.below(int(start)-p.start+1), index.uint32()
		t.firsts, _ = index.appendWords(t.firsts, t.Source.Len())
		next.first = uint32(len(t.firsts))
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
	next := sort.Search(len(t.pages)-1, func(i int) bool { return slices.Compare(t.first(i), source) > 0 })
	if next > 0 {
		records := t.records(next - 1)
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
	return next < len(t.pages)-1 && hasPrefix(t.first(next), source), nil
}

// Each calls visit with every source phrase, in order, and its translations. Both are then reused.
func (t *Table) Each(visit func(source []int32, entries []Entry) error) error {
	var out Entries
	var buffer [MaxLength]int32
	for page := range len(t.pages) - 1 {
		records := t.records(page)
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
