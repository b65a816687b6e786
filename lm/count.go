package lm

import (
	"cmp"
	"context"
	"slices"
)

// A row is one of a pile's records during sorting.
type row struct {
	record uint32 // its position in the pile
	entry  uint32 // its n-gram of the order last counted
}

// A layer holds the n-grams of one order while they are counted.
type layer struct {
	histories []history
	entries   []entry
	rows      []row    // sorted like the entries
	spans     []uint32 // the number of rows of each history
}

// A counter turns a shard's records into entries.
//
// The rows start in the order of their last word. Each further order sorts the rows of each history
// by the word before it, which keeps equal n-grams together.
type counter struct {
	store   *spill
	opts    *Options
	tallies []tally // by order

	records     []Word // [record][order]
	keys, spare []uint64
}

func (c *counter) word(r row, column int) Word { return c.records[int(r.record)*c.opts.Order+column] }

// sort appends rows to sorted in the order of a column, keeping the order of equals.
func (c *counter) sort(sorted, rows []row, column int) []row {
	if len(rows) == 1 {
		return append(sorted, rows[0])
	}
	c.keys = c.keys[:0]
	for i, r := range rows {
		c.keys = append(c.keys, uint64(c.word(r, column))<<32|uint64(i))
	}
	c.keys, c.spare = sortHigh(c.keys, c.spare)
	for _, key := range c.keys {
		sorted = append(sorted, rows[uint32(key)])
	}
	return sorted
}

// count counts a shard, and returns its bigrams.
func (c *counter) count(ctx context.Context, s *shard, words int) ([]entry, error) {
	var bigrams layer
	if s.size > c.opts.sortable() && s.words == 1 {
		if err := c.countInParts(ctx, s, words, &bigrams); err != nil {
			return nil, err
		}
	} else {
		var unigrams layer
		if err := c.load(s.pile, &unigrams); err != nil {
			return nil, err
		}
		c.extend(2, &unigrams, &bigrams)
		s.parts = append(s.parts, c.countPart(&bigrams, &unigrams))
	}
	s.bigrams = c.finish(2, &bigrams)
	return bigrams.entries, nil
}

// load makes a pile's records the rows of one history, with their last words for entries.
func (c *counter) load(p pile, into *layer) error {
	c.records, c.keys = slices.Grow(c.records[:0], p.size*c.opts.Order), slices.Grow(c.keys[:0], p.size)
	for i := range p.records {
		c.records = append(c.records, p.records[i].take(c.store)...)
	}
	rows := make([]row, p.size)
	for i := range rows {
		rows[i] = row{uint32(i), uint32(c.records[i*c.opts.Order])}
	}
	into.rows, into.spans = c.sort(slices.Grow(into.rows[:0], p.size), rows, 0), []uint32{uint32(p.size)}
	return c.store.err()
}

// extend counts the n-grams of order n into l, and completes the adjusted counts of those below.
func (c *counter) extend(n int, below, l *layer) {
	histories, entries, spans := l.histories[:0], l.entries[:0], l.spans[:0]
	rows, rest := slices.Grow(l.rows[:0], len(below.rows)), below.rows
	for h, size := range below.spans {
		group := rest[:size]
		if rest = rest[size:]; n > 2 && below.histories[h].first == Begin {
			continue
		}
		start := len(rows)
		rows = c.sort(rows, group, n-1)
		for i := start; i < len(rows); i++ {
			r := &rows[i]
			first := c.word(*r, n-1)
			fresh := i == start || first != histories[len(histories)-1].first
			if fresh {
				histories, spans = append(histories, history{first: first, suffix: uint32(h)}), append(spans, 0)
			}
			if fresh || r.entry != entries[len(entries)-1].suffix {
				entries = append(entries, entry{word: c.word(*r, 0), suffix: r.entry})
				histories[len(histories)-1].size++
				if n > 2 {
					below.entries[r.entry].adjusted++
				}
			}
			e := &entries[len(entries)-1]
			if e.count++; n == c.opts.Order || first == Begin {
				e.adjusted++
			}
			spans[len(spans)-1]++
			r.entry = uint32(len(entries) - 1)
		}
	}
	*l = layer{histories, entries, rows, spans}
}

// countPart counts and stores the orders above some bigrams. It overwrites spare.
func (c *counter) countPart(bigrams, spare *layer) (part []shardOrder) {
	below, l := bigrams, spare
	for n := 3; n <= c.opts.Order; n++ {
		c.extend(n, below, l)
		if n == 3 {
			below = &layer{rows: bigrams.rows}
		} else {
			part = append(part, c.finish(n-1, below))
		}
		if below, l = l, below; n == c.opts.Order {
			part = append(part, c.finish(n, below))
		}
	}
	return part
}

// finish tallies and stores a layer whose adjusted counts are complete.
func (c *counter) finish(n int, l *layer) shardOrder {
	for _, e := range l.entries {
		if c.tallies[n].add(e.adjusted); c.opts.keeps(n, e.count) {
			c.tallies[n].kept++
		}
	}
	return shardOrder{histories: put(c.store, l.histories), entries: put(c.store, l.entries)}
}

// countInParts counts the shard of one word without holding all its records. Its bigrams, no more
// than there are words, are counted directly.
func (c *counter) countInParts(ctx context.Context, s *shard, words int, bigrams *layer) error {
	order := c.opts.Order
	after, before := make([]uint32, words), make([]uint32, words)
	var middle Word
	for i := range s.records {
		for record := range slices.Chunk(s.records[i].get(c.store), order) {
			if after[record[0]]++; order > 2 {
				before[record[2]]++
			}
			middle = record[1]
		}
	}
	extended := order > 2 && middle != Begin
	entryOf := after
	for w, count := range after {
		if count > 0 {
			entryOf[w] = uint32(len(bigrams.entries))
			bigrams.entries = append(bigrams.entries, entry{Word(w), uint32(w), count, count * uint32(one(!extended))})
		}
	}
	bigrams.histories = []history{{first: middle, size: uint32(len(bigrams.entries))}}

	d := newDealer(c.store, order, before, c.opts.sortable(), c.opts.share()/4)
	for i := range s.records {
		if records := s.records[i].take(c.store); extended && c.store.err() == nil {
			for record := range slices.Chunk(records, order) {
				copy(d.next(record[2]), record)
			}
		}
	}
	if !extended || c.store.err() != nil {
		return c.store.err()
	}
	var spare layer
	for _, p := range d.finish() {
		if err := cmp.Or(c.load(p, bigrams), ctx.Err()); err != nil {
			return err
		}
		for i, r := range bigrams.rows {
			bigrams.rows[i].entry = entryOf[r.entry]
		}
		s.parts = append(s.parts, c.countPart(bigrams, &spare))
	}
	return nil
}
