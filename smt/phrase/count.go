package phrase

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math"
	"math/bits"
	"slices"

	"github.com/tandem-mt/tandem/smt/internal/disksort"
)

// Two kinds of record are sorted. Phrases are keys of disksort, and numbers are varints.
//
//	occurrence = target, source, for each source word a bit set of its links,
//	             a byte of orientations for each estimated Reordering, a byte for the domain
//	pair       = source, target, count, target count, domain mask, both lexical weights as float32,
//	             for each target word a bit set of its links, (cell of orientationCounts, count)…

func (c *Corpus) appendOccurrence(b []byte, in *instance) []byte {
	b = disksort.AppendKey(disksort.AppendKey(b, c.phrase(in, target)), c.phrase(in, source))
	for f := range uint32(in.length[source]) {
		links := 0
		for _, position := range c.aligned(in.start[source] + f) {
			links |= 1 << (position - in.start[target])
		}
		b = appendNumber(b, links)
	}
	return append(b, byte(in.orientation[WordMSD]), byte(in.orientation[HierMSLR]), byte(c.Domain))
}

// groups yields the stretches of a batch whose records have the same key at an offset, with that key.
func groups(batch disksort.Batch, offset int) iter.Seq2[[]byte, disksort.Batch] {
	return func(yield func([]byte, disksort.Batch) bool) {
		for len(batch) > 0 {
			first, _, rest := batch.Next()
			key := disksort.Key(first[offset:])
			for len(rest) > 0 {
				record, _, after := rest.Next()
				if !bytes.HasPrefix(record[offset:], key) {
					break
				}
				rest = after
			}
			if !yield(key, batch[:len(batch)-len(rest)]) {
				return
			}
			batch = rest
		}
	}
}

// A counter sums up the occurrences of phrase pairs.
type counter struct {
	lexicon            *lexicon
	counts             countsOfCounts
	pairs, occurrences int

	f, e     []int32
	variants []variant
}

// A variant is one alignment that a phrase pair was seen with.
type variant struct {
	links [2]matrix // by side
	count int
}

// sum turns all occurrences of some target phrases into the records of their pairs.
func (c *counter) sum(batch disksort.Batch, emit func(pair []byte) error) error {
	var b []byte
	for targetKey, group := range groups(batch, 0) {
		targetCount := 0
		for rest := group; len(rest) > 0; {
			_, repeats, after := rest.Next()
			targetCount, rest = targetCount+repeats, after
		}
		c.e, c.occurrences = disksort.AppendIDs(c.e[:0], targetKey), c.occurrences+targetCount
		for sourceKey, pair := range groups(group, len(targetKey)) {
			c.f = disksort.AppendIDs(c.f[:0], sourceKey)
			b = c.appendSums(append(append(b[:0], sourceKey...), targetKey...), pair, targetCount)
			if err := emit(b); err != nil {
				return err
			}
		}
	}
	return nil
}

// appendSums completes a pair's record, of which b holds the two phrases.
func (c *counter) appendSums(b []byte, pair disksort.Batch, targetCount int) []byte {
	var seen orientationCounts
	var domains uint64
	count := 0
	for c.variants = c.variants[:0]; len(pair) > 0; {
		record, repeats, rest := pair.Next()
		fields := cursor{data: record[len(b):]}
		c.addVariant(&fields, repeats)
		seen.add(WordMSD, orientations(fields.data[0]), repeats)
		seen.add(HierMSLR, orientations(fields.data[1]), repeats)
		domains, count, pair = domains|1<<fields.data[2], count+repeats, rest
	}
	if c.pairs++; count < len(c.counts) {
		c.counts[count]++
	}
	bySource, byTarget := c.commonest(source), c.commonest(target)
	b = binary.AppendUvarint(appendNumber(appendNumber(b, count), targetCount), domains)
	b = appendFloats(b, []float32{
		float32(math.Log(c.lexicon.weight(source, c.f, c.e, bySource))), float32(math.Log(c.lexicon.weight(target, c.e, c.f, byTarget))),
	})
	for _, links := range byTarget[:len(c.e)] {
		b = appendNumber(b, int(links))
	}
	for cell, n := range seen {
		if n > 0 {
			b = appendNumber(append(b, byte(cell)), n)
		}
	}
	return b
}

// addVariant reads the links of an occurrence. Those with equal links are sorted together.
func (c *counter) addVariant(fields *cursor, repeats int) {
	var links [2]matrix
	for f := range c.f {
		links[source][f] = uint16(fields.number())
		for rest := links[source][f]; rest != 0; rest &= rest - 1 {
			links[target][bits.TrailingZeros16(rest)] |= 1 << f
		}
	}
	if last := len(c.variants) - 1; last >= 0 && slices.Equal(c.variants[last].links[source][:], links[source][:]) {
		c.variants[last].count += repeats
	} else {
		c.variants = append(c.variants, variant{links, repeats})
	}
}

// commonest returns the most frequent alignment as one side sees it; among equals, the greatest.
func (c *counter) commonest(by side) *matrix {
	best := &c.variants[0]
	for i := 1; i < len(c.variants); i++ {
		if v := &c.variants[i]; v.count > best.count || v.count == best.count && v.links[by].compare(&best.links[by]) > 0 {
			best = v
		}
	}
	return &best.links[by]
}
