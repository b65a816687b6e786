package phrase

import (
	"context"
	"iter"
	"math/bits"
	"slices"

	"github.com/tandem-mt/tandem/core/parallel"
)

// groupBy sorts instances by their phrase on one side and calls visit, from several goroutines,
// with the instances of each phrase.
func (c *Corpus) groupBy(ctx context.Context, threads int, all []instance, s side, visit func(worker int, group []instance)) error {
	c.sortByWord(all, s, 0)
	buckets := slices.Collect(runs(all))
	return parallel.For(ctx, threads, len(buckets), func(worker, i int) error {
		c.refine(buckets[i], s, 1, func(group []instance) { visit(worker, group) })
		return nil
	})
}

// refine sorts instances whose phrases share their first depth words, and visits each phrase.
func (c *Corpus) refine(group []instance, s side, depth int, visit func([]instance)) {
	if len(group) == 1 {
		visit(group)
		return
	}
	c.sortByWord(group, s, depth)
	for run := range runs(group) {
		if run[0].key == 0 {
			visit(run)
		} else {
			c.refine(run, s, depth+1, visit)
		}
	}
}

// sortByWord sorts by the word at a depth. Phrases that end before it come first, with key 0.
func (c *Corpus) sortByWord(group []instance, s side, depth int) {
	var differing uint32
	for i := range group {
		in := &group[i]
		in.key = 0
		if depth < int(in.length[s]) {
			in.key = uint32(c.words[s][int(in.start[s])+depth]) + 1
		}
		differing |= in.key ^ group[0].key
	}
	sortByKey(group, bits.Len32(differing))
}

// sortByKey is an in-place radix sort of keys that differ only in their lowest width bits.
func sortByKey(group []instance, width int) {
	if width == 0 {
		return
	}
	if len(group) <= 32 {
		for i := 1; i < len(group); i++ {
			in, j := group[i], i
			for ; j > 0 && group[j-1].key > in.key; j-- {
				group[j] = group[j-1]
			}
			group[j] = in
		}
		return
	}
	shift := max(width-8, 0)
	var next, end [256]int
	for i := range group {
		end[uint8(group[i].key>>shift)]++
	}
	for digit := 1; digit < len(end); digit++ {
		next[digit] = end[digit-1]
		end[digit] += end[digit-1]
	}
	start := 0
	for digit := range end {
		for i := next[digit]; i < end[digit]; i = next[digit] {
			home := uint8(group[i].key >> shift)
			group[i], group[next[home]] = group[next[home]], group[i]
			next[home]++
		}
		sortByKey(group[start:end[digit]], shift)
		start = end[digit]
	}
}

// runs yields the stretches of instances with equal keys.
func runs(all []instance) iter.Seq[[]instance] {
	return func(yield func([]instance) bool) {
		for len(all) > 0 {
			n := 1
			for n < len(all) && all[n].key == all[0].key {
				n++
			}
			if !yield(all[:n]) {
				return
			}
			all = all[n:]
		}
	}
}
