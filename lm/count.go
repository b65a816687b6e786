package lm

// A shard holds the n-grams of order 2 and above whose last word but one lies in some range.
type shard struct {
	size    int           // tokens
	records []chunk[Word] // until counted: for each token, itself and the words before it, latest first
	orders  []shardOrder  // from bigrams up
}

// A shardOrder holds the n-grams of one order, sorted by their reversed context and then by word.
type shardOrder struct {
	histories chunk[history]
	entries   chunk[entry]   // until smoothed
	outcomes  chunk[outcome] // once smoothed: those that survive pruning
	backoffs  chunk[float32] // once smoothed: of the histories that survive pruning
	spans     chunk[span]    // once smoothed: how many of backoffs end in each word
}

// A history is the context of a run of n-grams.
type history struct {
	first  Word
	suffix uint32 // the history one order down that lacks the first word
	size   uint32 // n-grams
}

// An entry is the last word of an n-gram, with its counts.
type entry struct {
	word     Word
	suffix   uint32 // the entry one order down that lacks the first word; a bigram's is its word
	count    uint32 // occurrences
	adjusted uint32 // distinct words before it; count at the top order or after Begin
}

// workingBytes is about the memory that count needs.
func (s *shard) workingBytes(order int) int { return s.size * (4*order + 80) }

// A row is one of a shard's records during sorting.
type row struct {
	record uint32 // its position in the shard
	entry  uint32 // its n-gram of the order last counted
}

// A sorter orders rows by one column of their records at a time.
type sorter struct {
	records     []Word // [record][order]
	order       int
	keys, spare []uint64
}

func (s *sorter) word(r row, column int) Word { return s.records[int(r.record)*s.order+column] }

// sort appends rows to sorted in the order of a column, keeping the order of equals.
func (s *sorter) sort(sorted, rows []row, column int) []row {
	if len(rows) == 1 {
		return append(sorted, rows[0])
	}
	s.keys = s.keys[:0]
	for i, r := range rows {
		s.keys = append(s.keys, uint64(s.word(r, column))<<32|uint64(i))
	}
	s.keys, s.spare = sortHigh(s.keys, s.spare)
	for _, key := range s.keys {
		sorted = append(sorted, rows[uint32(key)])
	}
	return sorted
}

// count turns the shard's records into entries, and returns a tally for each order and the bigrams.
//
// The rows start in the order of their last word. Each further order sorts the rows of each history
// by the word before it, which keeps equal n-grams together.
func (s *shard) count(store *spill, opts *Options) (tallies []tally, bigrams []entry, err error) {
	by := sorter{records: make([]Word, 0, s.size*opts.Order), order: opts.Order, keys: make([]uint64, 0, s.size)}
	for i := range s.records {
		by.records = append(by.records, s.records[i].take(store)...)
	}
	if err := store.err(); err != nil {
		return nil, nil, err
	}
	rows, next := make([]row, s.size), make([]row, 0, s.size)
	for i := range rows {
		rows[i] = row{uint32(i), uint32(by.records[i*opts.Order])}
	}
	rows, next = by.sort(next, rows, 0), rows

	tallies = make([]tally, opts.Order+1)
	finish := func(n int, histories []history, entries []entry) {
		for _, e := range entries {
			if tallies[n].add(e.adjusted); opts.keeps(n, e.count) {
				tallies[n].kept++
			}
		}
		s.orders = append(s.orders, shardOrder{histories: put(store, histories), entries: put(store, entries)})
		if n == 2 {
			bigrams = append(bigrams, entries...)
		}
	}
	var shorter, histories []history
	var lower, entries []entry
	spans, nextSpans := []uint32{uint32(s.size)}, []uint32(nil) // the rows of each shorter history
	for n := 2; n <= opts.Order; n++ {
		histories, entries, next, nextSpans = histories[:0], entries[:0], next[:0], nextSpans[:0]
		rest := rows
		for h, size := range spans {
			group := rest[:size]
			rest = rest[size:]
			if n > 2 && shorter[h].first == Begin {
				continue
			}
			start := len(next)
			next = by.sort(next, group, n-1)
			for i := start; i < len(next); i++ {
				r := &next[i]
				first := by.word(*r, n-1)
				fresh := i == start || first != histories[len(histories)-1].first
				if fresh {
					histories, nextSpans = append(histories, history{first: first, suffix: uint32(h)}), append(nextSpans, 0)
				}
				if fresh || r.entry != entries[len(entries)-1].suffix {
					entries = append(entries, entry{word: by.word(*r, 0), suffix: r.entry})
					histories[len(histories)-1].size++
					if n > 2 {
						lower[r.entry].adjusted++
					}
				}
				e := &entries[len(entries)-1]
				if e.count++; n == opts.Order || first == Begin {
					e.adjusted++
				}
				nextSpans[len(nextSpans)-1]++
				r.entry = uint32(len(entries) - 1)
			}
		}
		if n > 2 {
			finish(n-1, shorter, lower)
		}
		shorter, histories, lower, entries = histories, shorter, entries, lower
		spans, nextSpans, rows, next = nextSpans, spans, next, rows
	}
	finish(opts.Order, shorter, lower)
	return tallies, bigrams, nil
}
