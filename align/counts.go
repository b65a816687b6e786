package align

import (
	"maps"
	"slices"
	"sync"
)

// Expected counts are whole multiples of 1/one. Their sums are exact, so the order in which threads
// add them does not matter.
const (
	one      = 1 << 20
	minCount = 1e-4 // a posterior below this is not counted
)

// Counters are locked in shards, and a worker hands over its increments for one shard at a time:
// the cache misses of plain additions overlap, and those of atomic ones do not.
const (
	shards     = 32
	shardRun   = 1024 // neighbouring counters in one shard
	shardBatch = 512  // increments handed over at a time
)

// counts is the expected counts of one round that all workers share.
type counts struct {
	directions int    // 1 if the cells of both directions have the same counts, else 2
	start      []int  // by source word: the index of its row's counters, which are [slot][direction]
	nullStart  [2]int // by direction: the index of the empty word's counters, which are by generated word
	low        []uint32
	shards     [shards]struct {
		sync.Mutex
		high map[int]int64 // by index: the part of a counter that has overflowed low
	}
}

type increment struct {
	index int
	count uint32
}

// pending holds the increments that one worker has not yet handed over, by shard.
type pending [shards][]increment

// reset prepares c for the rows of t.
func (c *counts) reset(t *table) {
	c.start = resize(c.start, len(t.rows))
	n := 0
	for word, r := range t.rows {
		c.start[word] = n
		n += len(r.cells) * c.directions
	}
	for d := range 2 {
		c.nullStart[d] = n
		n += len(t.null[d])
	}
	if n > cap(c.low) {
		c.low = make([]uint32, n)
	}
	c.low = c.low[:n]
	clear(c.low)
	for shard := range c.shards {
		c.shards[shard].high = map[int]int64{}
	}
}

func shardOf(index int) uint { return uint(index) / shardRun % shards }

func (c *counts) add(p *pending, index int, posterior float32) {
	shard := shardOf(index)
	if p[shard] = append(p[shard], increment{index, uint32(posterior * one)}); len(p[shard]) == shardBatch {
		c.flush(p, shard)
	}
}

func (c *counts) flush(p *pending, shard uint) {
	s, low := &c.shards[shard], c.low
	s.Lock()
	for _, inc := range p[shard] {
		if low[inc.index] += inc.count; low[inc.index] < inc.count {
			s.high[inc.index] += 1 << 32
		}
	}
	s.Unlock()
	p[shard] = p[shard][:0]
}

// moveTo replaces the probabilities of t with their counts.
func (c *counts) moveTo(t *table, workers []*worker) {
	var overflowed []int
	for shard := range uint(shards) {
		for _, w := range workers {
			c.flush(&w.pending, shard)
		}
		overflowed = slices.AppendSeq(overflowed, maps.Keys(c.shards[shard].high))
	}
	slices.Sort(overflowed)
	index := 0
	next := func() float32 {
		count := int64(c.low[index])
		if len(overflowed) > 0 && overflowed[0] == index {
			count, overflowed = count+c.shards[shardOf(index)].high[index], overflowed[1:]
		}
		index++
		return float32(count) / one
	}
	for _, r := range t.rows {
		for slot := range r.cells {
			count := next()
			r.cells[slot].p = [2]float32{count, count}
			if c.directions == 2 {
				r.cells[slot].p[reverse] = next()
			}
		}
	}
	for _, null := range t.null {
		for word := range null {
			null[word] = next()
		}
	}
}
