package lm

// batchSize is the number of look-ups whose cache misses are overlapped.
const batchSize = 256

// A lane numbers the look-ups of a batch.
type lane = uint8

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
// them it is faster, because it prefetches memory. It does not allocate.
func (m *Model) ScoreBatch(queries []Query) {
	var b batch
	for len(queries) > 0 {
		some := queries[:min(len(queries), batchSize)]
		for i, q := range some {
			b.setState(i, q.State)
			b.words[i] = q.Word
		}
		m.score(&b, len(some))
		for i := range some {
			some[i].State, some[i].Result = b.state(i), b.results[i]
		}
		queries = queries[len(some):]
	}
}

// A batch holds queries by lane.
type batch struct {
	nodes, lengths [batchSize]uint32 // the states
	words          [batchSize]Word
	results        [batchSize]Result

	found [batchSize]uint32 // the node of the state's words and the word, or noNode
	keys  [batchSize]uint64 // for the hashed layout
	sizes [batchSize]uint32 // for the compact layout
}

func (b *batch) state(i int) State       { return State{b.nodes[i], b.lengths[i]} }
func (b *batch) setState(i int, s State) { b.nodes[i], b.lengths[i] = s.node, s.length }

// A laneList is filled without branching: write at its length, and add 0 or 1 to that.
type laneList [batchSize]lane

func everyLane() (all laneList) {
	for i := range all {
		all[i] = lane(i)
	}
	return all
}

// score is [Model.Score] for the first size lanes. It goes through the orders from the top, so that
// each loop works on one level, and it sorts lanes into lists instead of branching on what it finds.
func (m *Model) score(b *batch, size int) {
	var open, hits, shortened laneList
	var opened, short uint64
	starts := b.lengths
	clear(b.results[:size])
	for n := m.Order(); n > 0; n-- {
		below, l := &m.levels[n-1], &m.levels[n]
		for i := 0; i < size && opened < batchSize; i++ {
			open[opened] = lane(i)
			opened += one(starts[lane(i)] == uint32(n-1))
		}
		lanes := open[:opened]
		switch {
		case n == 1:
			for _, i := range lanes {
				b.found[i] = uint32(b.words[i])
			}
		case m.layout == Hashed:
			l.probeAll(b, lanes)
		default:
			l.searchAll(b, lanes, below)
		}

		var hit uint64
		opened = 0
		for _, i := range lanes {
			hits[lane(hit)], open[lane(opened)] = i, i
			missed := one(b.found[i] == noNode)
			hit, opened = hit+1-missed, opened+missed
		}
		for _, i := range open[:opened] {
			b.results[i].Score += below.backoff.value(below.get(b.nodes[i], below.backoff.field))
			b.nodes[i] = below.suffixOf(b.nodes[i])
		}
		if n > 1 {
			m.levels[n-2].prefetch(&b.nodes, open[:opened], 1)
		}
		wasShort := short
		for _, i := range hits[:hit] {
			node := b.found[i]
			b.results[i] = Result{b.results[i].Score + l.prob.value(l.get(node, l.prob.field)), int32(n)}
			drop := uint32(1 - l.get(node, l.extends))
			b.nodes[i], b.lengths[i] = node^(node^l.suffixOf(node))&-drop, uint32(n)-drop
			shortened[lane(short)] = i
			short += uint64(drop)
		}
		below.prefetch(&b.nodes, shortened[wasShort:short], 1)
	}
	for _, i := range shortened[:short] {
		b.setState(int(i), m.minimal(b.state(int(i))))
	}
}

// one turns a condition into 0 or 1, which compiles without a branch.
func one(condition bool) uint64 {
	if condition {
		return 1
	}
	return 0
}
