package lm

// lanes is the number of look-ups whose cache misses are overlapped. A uint8 numbers them.
const lanes = 256

// A Query asks for the score of a word.
type Query struct {
	State  State // the state before the word, which is replaced by the state after it
	Word   Word
	Result Result
}

// A Result is the answer to a Query.
type Result struct {
	Score  float32 // log10 probability
	Length int32   // of the longest n-gram that matched
}

// ScoreBatch answers independent queries, with the same scores as [Model.Score]. Given dozens of
// them it is several times as fast, because it prefetches memory. It does not allocate.
func (m *Model) ScoreBatch(queries []Query) {
	for ; len(queries) > lanes; queries = queries[lanes:] {
		m.scoreLanes(queries[:lanes])
	}
	m.scoreLanes(queries)
}

// A lookup is the search for one query's n-gram.
type lookup struct {
	key        uint64 // hashed
	node, size uint32 // the first candidate; compact: the number of candidates
}

func (m *Model) scoreLanes(queries []Query) {
	var lookups [lanes]lookup
	var open [lanes]uint8 // the queries that still have a context to try
	count, unigrams := 0, &m.levels[1]
	for i := range queries {
		q := &queries[i]
		q.Result = Result{}
		if q.State.length > 0 {
			open[count] = uint8(i)
			count++
		}
		prefetch(unigrams.address(uint32(q.Word)))
	}
	for count > 0 {
		round := open[:count]
		if count = 0; m.layout == Hashed {
			m.startHashed(queries, round, &lookups)
		} else {
			m.searchCompact(queries, round, &lookups)
		}
		for _, i := range round {
			q, look := &queries[i], &lookups[i]
			s := q.State
			l, node, found := &m.levels[s.length+1], look.node, false
			if m.layout == Hashed {
				node, found = l.probe(look.key, node)
			} else {
				found = look.size > 0 && l.get(node, l.key) == uint64(q.Word)
			}
			if found {
				q.State, q.Result.Length = State{node, s.length + 1}, int32(s.length+1)
				prefetch(m.levels[s.length].address(l.suffixOf(node)))
				continue
			}
			l = &m.levels[s.length]
			q.Result.Score += l.float(s.node, &l.backoff)
			q.State = State{l.suffixOf(s.node), s.length - 1}
			if open[count] = i; s.length > 1 {
				count++
			}
		}
	}
	for i := range queries {
		q := &queries[i]
		if q.Result.Length == 0 {
			q.State, q.Result.Length = State{uint32(q.Word), 1}, 1
		}
		l := &m.levels[q.State.length]
		q.Result.Score += l.float(q.State.node, &l.prob)
		q.State = m.minimal(q.State)
	}
}

// startHashed finds each look-up's home slot.
func (m *Model) startHashed(queries []Query, round []uint8, lookups *[lanes]lookup) {
	for _, i := range round {
		q, look := &queries[i], &lookups[i]
		l := &m.levels[q.State.length+1]
		look.key = l.hashKey(q.State.node, q.Word)
		look.node = l.home(look.key)
		prefetch(l.address(look.node))
		prefetch(m.levels[q.State.length].address(q.State.node))
	}
}

// searchCompact narrows each look-up to at most one candidate, by binary searches in step.
func (m *Model) searchCompact(queries []Query, round []uint8, lookups *[lanes]lookup) {
	for _, i := range round {
		s := queries[i].State
		m.levels[s.length].prefetchChildren(s.node)
	}
	var wide [lanes]uint8
	count := 0
	for _, i := range round {
		s := queries[i].State
		l := &m.levels[s.length+1]
		first, end := m.levels[s.length].children(s.node, l)
		lookups[i].node, lookups[i].size = first, end-first
		prefetch(l.address(first + (end-first)/2))
		if wide[count] = i; end-first > 1 {
			count++
		}
	}
	for count > 0 {
		searches := wide[:count]
		count = 0
		for _, i := range searches {
			q, look := &queries[i], &lookups[i]
			l := &m.levels[q.State.length+1]
			look.node, look.size = l.narrow(look.node, look.size, q.Word), look.size-look.size/2
			prefetch(l.address(look.node + look.size/2))
			if wide[count] = i; look.size > 1 {
				count++
			}
		}
	}
}
