package langid

import (
	"cmp"
	"slices"
)

const (
	seedLines    = 800 // of a side are named by the library, one by one
	rounds       = 3
	minGroup     = 4    // lines, below which nothing can be learned of a language
	sameLanguage = 0.75 // of the words that a language knows of its own text, it knows of another topic's
)

type line struct {
	text    string
	words   []word
	buckets []uint16
	half    int
}

func parseLines(texts []string) (lines []*line) {
	var words []word
	var buckets []uint16
	for _, text := range texts {
		if words, buckets = appendWords(words[:0], text), buckets[:0]; len(words) > 0 {
			for _, w := range words {
				w.buckets(func(bucket int) { buckets = append(buckets, uint16(bucket)) })
			}
			lines = append(lines, &line{text, slices.Clone(words), slices.Clone(buckets), half(words)})
		}
	}
	return lines
}

// A group is lines that seem to be in one language.
type group struct {
	name       name
	confidence float64 // of the library in that name
	lines      []*line
}

func (g *group) rename() {
	var texts []string
	for i := 0; i < len(g.lines); i += 1 + len(g.lines)/200 {
		texts = append(texts, g.lines[i].text)
	}
	g.name, g.confidence = nameLines(texts)
}

// join adds g to the group of its name.
func join(groups []*group, g group) []*group {
	i := slices.IndexFunc(groups, func(other *group) bool { return other.name == g.name })
	if i < 0 {
		return append(groups, &g)
	}
	if len(g.lines) > len(groups[i].lines) {
		groups[i].confidence = g.confidence
	}
	groups[i].lines = append(groups[i].lines, g.lines...)
	return groups
}

// largest keeps the n largest groups, in that order.
func largest(groups []*group, n int) []*group {
	slices.SortStableFunc(groups, func(a, b *group) int { return cmp.Compare(len(b.lines), len(a.lines)) })
	return groups[:min(n, len(groups))]
}

func linesOf(groups []*group) (classes [][]*line) {
	for _, g := range groups {
		classes = append(classes, g.lines)
	}
	return classes
}

// cluster divides lines by language. The library's guesses for single lines start a hard EM, which moves each line
// to the group that describes it best. After each round the library names whole groups, and namesakes merge.
func cluster(lines []*line) (groups []*group) {
	for i := 0; i < len(lines); i += 1 + len(lines)/seedLines {
		if n, confidence := detect(lines[i].text); n != nameless {
			groups = join(groups, group{n, confidence, []*line{lines[i]}})
		}
	}
	for round := 0; round < rounds && len(groups) > 0 && len(lines) >= minLearned; round++ {
		groups = largest(groups, maxClasses)
		moved := make([]group, len(groups))
		reader := learnBayes(linesOf(groups)).newReader()
		for _, l := range lines {
			var against [maxClasses]float32
			for _, w := range l.words {
				for c, amount := range reader.weigh(w, l.half).against[:len(groups)] {
					against[c] += amount
				}
			}
			best := slices.Index(against[:], slices.Min(against[:len(groups)]))
			moved[best].lines = append(moved[best].lines, l)
		}
		groups = nil
		for _, g := range moved {
			if g.rename(); len(g.lines) >= minGroup && g.name != nameless {
				groups = join(groups, g)
			}
		}
	}
	return largest(groups, maxClasses)
}

// divide returns the lines of a side that are in its language, and the groups of the others.
func divide(side Side) (own *group, others []*group) {
	lines := parseLines(side.Lines)
	others = cluster(lines)
	own = &group{name: known(side.Language), lines: parseLines(side.Trusted)}
	if len(own.lines) >= minLearned {
		own.rename()
	} else if len(others) > 0 {
		own.name = ownName(side.Language, others)
	}
	isOwn := func(g *group) bool { return g.name == own.name }
	for range 2 { // by name, and then by vocabulary, since the library has several names for some languages
		others = slices.DeleteFunc(others, func(g *group) bool {
			if !isOwn(g) {
				return false
			}
			own.lines = append(own.lines, g.lines...)
			return true
		})
		isOwn = newVocabulary(own.lines).covers
	}
	return own, others
}

// ownName returns what the library calls the language that a side should be in. Groups are the largest first.
func ownName(code string, groups []*group) name {
	named := known(code)
	if i := slices.IndexFunc(groups, func(g *group) bool { return g.name == named }); i >= 0 && 20*len(groups[i].lines) > len(groups[0].lines) {
		return named
	}
	// The library lacks the language, or mistakes it. That is then a large group of which it is not sure.
	weight := func(g *group) float64 { return float64(len(g.lines)) * (1 - 0.7*g.confidence) }
	best := slices.MaxFunc(groups, func(a, b *group) int { return cmp.Compare(weight(a), weight(b)) })
	if named != nameless && (len(best.lines) < minLearned || best.confidence >= minConfidence && !akin(code, best.name)) {
		return named
	}
	return best.name
}

// A vocabulary holds the relative frequencies of words.
type vocabulary struct {
	counts map[uint64]float64
	total  float64
}

func newVocabulary(lines []*line) vocabulary {
	v := vocabulary{counts: map[uint64]float64{}}
	for _, l := range lines {
		for _, w := range l.words {
			v.counts[w.key]++
		}
		v.total += float64(len(l.words))
	}
	return v
}

// covers reports whether a group's words are nearly as familiar as those of new text in the language would be.
// A word that is far commoner in the group is not familiar, since a few of its lines may have strayed.
func (v vocabulary) covers(g *group) bool {
	other := newVocabulary(g.lines)
	repeated, familiar := 0.0, 0.0
	for _, count := range v.counts {
		if count > 1 {
			repeated += count
		}
	}
	for key, count := range other.counts {
		if 20*v.counts[key]*other.total > (count-1)*v.total {
			familiar += count
		}
	}
	return len(v.counts) > 0 && familiar/other.total > sameLanguage*max(0.6, repeated/v.total)
}
