package filter

import (
	"cmp"
	"context"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/tandem-mt/tandem/core/corpus"
)

// Duplicates keeps one of each set of equal pairs: the first, or with [Default], the most fluent of those that pass.
type Duplicates struct {
	Near    bool `toml:"near" help:"also pairs that differ only in case, punctuation, spacing or word order"`
	Numbers bool `toml:"numbers" help:"near duplicates must have the same numbers"`
}

// DefaultDuplicates returns the defaults.
func DefaultDuplicates() Duplicates { return Duplicates{Near: true, Numbers: true} }

// Learn implements [Kind].
func (d Duplicates) Learn(context.Context, Job) (*Filter, error) { return newFilter(&d, nil), nil }

// pairKeys stand for a pair. Among a billion pairs, two that differ share a class with a chance of 3%.
type pairKeys struct {
	class uint64 // the same for duplicates
	exact uint32 // tells near duplicates from exact ones
}

func exactKey(p corpus.Pair) uint64 {
	return scramble(xxhash.Sum64String(p.Source)) + xxhash.Sum64String(p.Target)
}

func (d *Duplicates) keys(p *pair) pairKeys {
	exact := exactKey(corpus.Pair{Source: p[source].text, Target: p[target].text})
	if !d.Near || p[source].letters+p[target].letters == 0 || max(len(p[source].tokens), len(p[target].tokens)) > maxTokens {
		return pairKeys{exact, uint32(exact)}
	}
	class := scramble(p[source].wordBag) + p[target].wordBag
	if d.Numbers {
		class += scramble(scramble(p[source].numberBag) + p[target].numberBag)
	}
	return pairKeys{class, uint32(exact)}
}

type repeat uint8

const (
	unique repeat = iota
	exactRepeat
	nearRepeat
)

func (r repeat) reason() string { return [...]string{"", Duplicate, NearDuplicate}[r] }

type indexEntry struct {
	class uint64
	exact uint32
	rank  float32 // the highest of a class is kept
	line  int
}

// duplicateIndex collects the keys of all pairs, in parts by class, which keeps sorting and growing cheap.
type duplicateIndex struct {
	parts [256][]indexEntry
	lines int
}

func (x *duplicateIndex) add(v *Verdict) {
	e := indexEntry{v.keys.class, v.keys.exact, float32(indicator(v.Score >= 0.5) + v.order), x.lines}
	if v.Reason != "" {
		e.rank = -1
	}
	x.parts[byte(e.class)] = append(x.parts[byte(e.class)], e)
	x.lines++
}

// resolve says of each line whether it repeats the one of its class that is kept.
func (x *duplicateIndex) resolve() []repeat {
	repeats := make([]repeat, x.lines)
	for _, part := range x.parts {
		slices.SortFunc(part, func(a, b indexEntry) int {
			if a.class != b.class {
				return cmp.Compare(a.class, b.class)
			}
			return cmp.Or(cmp.Compare(b.rank, a.rank), cmp.Compare(a.line, b.line))
		})
		seen := map[uint32]bool{} // the exact keys of a class
		for i := 1; i < len(part); i++ {
			e, before := part[i], part[i-1]
			if e.class != before.class {
				if len(seen) > 0 {
					seen = map[uint32]bool{}
				}
				continue
			}
			if seen[before.exact], repeats[e.line] = true, nearRepeat; seen[e.exact] {
				repeats[e.line] = exactRepeat
			}
		}
	}
	return repeats
}
