package filter

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/parallel"
	"github.com/tandem-mt/tandem/filter/noise"
)

// The classifier has a head for each fault, which learns to tell real pairs from ones that were given it.
const (
	misorderedSource = iota
	misorderedTarget
	misaligned
	incomplete // one side says more than the other
	altered    // some words or a number differ
	faults
)

// An example is a real pair's features, and those of the noise made from it, which may be nil.
type example struct {
	trusted bool
	real    [faults][]float64
	noise   [faults][]float64
	matched bool // its misaligned target has a fitting length, as those in a crawl have
}

// examples makes one of each pair. The first pairs are trusted.
func (m *models) examples(ctx context.Context, threads int, pairs []corpus.Pair, trusted int) ([]example, error) {
	// A pair takes its wrong target from its own fold and corpus, or that target alone would be familiar.
	type member struct{ index, group, length int }
	members := make([]member, len(pairs))
	var p pair
	for i, raw := range pairs {
		p.parse(raw)
		members[i] = member{i, 2*m.fold(&p) + int(indicator(i < trusted)), p[target].characters}
	}
	slices.SortFunc(members, func(a, b member) int {
		return cmp.Or(cmp.Compare(a.group, b.group), cmp.Compare(a.length, b.length), cmp.Compare(a.index, b.index))
	})
	groups := map[int][]member{}
	places := make([]int, len(pairs))
	for i, member := range members {
		places[i], groups[member.group] = len(groups[member.group]), append(groups[member.group], member)
	}

	examples, readers := make([]example, len(pairs)), make([]*reader, parallel.Threads(threads))
	return examples, parallel.For(ctx, len(readers), len(members), func(worker, i int) error {
		if readers[worker] == nil {
			readers[worker] = m.newReader()
		}
		index, group := members[i].index, groups[members[i].group]
		random := rand.New(rand.NewPCG(exactKey(pairs[index]), 1))
		e := example{trusted: index < trusted, matched: random.IntN(2) == 0}
		partner := random.IntN(len(group))
		if e.matched {
			partner = min(max(places[i]+(1-2*random.IntN(2))*(1+random.IntN(1+len(group)/10)), 0), len(group)-1)
		}
		readers[worker].fill(&e, pairs[index], pairs[group[partner].index], random)
		examples[index] = e
		return nil
	})
}

func (r *reader) fill(e *example, own, other corpus.Pair, random *rand.Rand) {
	var p pair
	p.parse(own)
	fold := r.fold(&p)
	for fault := range misaligned + 1 {
		e.real[fault] = r.appendFeatures(nil, fault, &p, fold)
	}
	e.real[incomplete], e.real[altered] = e.real[misaligned], e.real[misaligned]
	for fault := range faults {
		sides, side, ok := [2]string{own.Source, own.Target}, random.IntN(2), false
		switch fault {
		case misorderedSource, misorderedTarget:
			sides[fault], ok = noise.Misorder(sides[fault], random)
		case misaligned:
			sides[target], ok = other.Target, other.Source != own.Source && other.Target != own.Target
		case incomplete:
			sides[side], ok = resize(sides[side], sideOf(other, side), random)
		case altered:
			sides[side], ok = alter(sides[side], sideOf(other, side), random)
		}
		if p.parse(corpus.Pair{Source: sides[source], Target: sides[target]}); ok && p[source].letters > 0 && p[target].letters > 0 {
			e.noise[fault] = r.appendFeatures(make([]float64, 0, len(e.real[fault])), fault, &p, fold)
		}
	}
}

// resize adds another line to a line, or cuts off some of its end.
func resize(line, other string, random *rand.Rand) (_ string, ok bool) {
	words := strings.Fields(line)
	switch random.IntN(4) {
	case 0:
		return line + " " + other, true
	case 1:
		return other + " " + line, true
	}
	return strings.Join(words[:len(words)*(4+random.IntN(4))/10], " "), len(words) > 4
}

// alter changes a number of a line, or puts words of another line in place of some of its own.
func alter(line, other string, random *rand.Rand) (_ string, ok bool) {
	const digits = "0123456789"
	if i := strings.IndexAny(line, digits); i >= 0 && random.IntN(2) == 0 {
		changed := line[:i] + strconv.Itoa(random.IntN(200)) + strings.TrimLeft(line[i:], digits)
		return changed, changed != line
	}
	words, others := strings.Fields(line), strings.Fields(other)
	n := max(1, len(words)*(3+random.IntN(4))/10)
	start, from := random.IntN(len(words)-n+1), random.IntN(max(1, len(others)-n+1))
	changed := slices.Concat(words[:start], head(others[from:], n), words[start+n:])
	return strings.Join(changed, " "), len(words) > 1 && !slices.Equal(changed, words)
}
