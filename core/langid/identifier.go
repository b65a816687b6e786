package langid

import (
	"context"
	"math"
	"slices"

	"github.com/tandem-mt/tandem/core/parallel"
)

const (
	minLearned = 40   // lines of a language; with fewer, the library alone judges
	ownBonus   = 3.0  // nats of doubt in favour of the language that a side should be in
	minPrior   = 3e-3 // of a language on a side
	usurped    = 0.9  // of a side's lines in one other language, above which that is presumed unless the side's own is learned
	strange    = -3.0 // standard deviations of fit, below which the library is asked
	askedWords = 3.0  // on fewer the library is not worth asking; unaided, it needs twice as many
)

// Side is a sample of one side of a parallel corpus.
type Side struct {
	Language string   // the code of the language that it should be in; any language will do
	Lines    []string // of which half may be in other languages
	Trusted  []string // known to be in the language; optional
}

// An Identifier tells whether the sides of a pair are in the languages of its corpus. It learns those, and any
// other that is common in the corpus, with a library (whatlanggo) to name them. The library also judges the few
// lines that fit nothing learned. No line is judged by what was learned from it.
type Identifier struct {
	bayes *bayes // the source's language, the target's, and then others
	names []name
	codes []string
	sides [2]expectation
}

// expectation describes the lines of a side.
type expectation struct {
	priors          [maxClasses]float32 // natural logarithms
	learned         bool
	usurper         int     // the class of most lines if next to none is in the side's language, or else -1
	mean, deviation float64 // of the fit of a word in the side's language
}

// NewIdentifier learns from some thousands of lines of each side.
func NewIdentifier(ctx context.Context, threads int, source, target Side) (*Identifier, error) {
	sides := [2]Side{source, target}
	var own [2]*group
	var others [2][]*group
	err := parallel.For(ctx, threads, 2, func(_, s int) error {
		own[s], others[s] = divide(sides[s])
		return nil
	})
	if err != nil {
		return nil, err
	}
	for s := range sides {
		for _, g := range others[s] {
			if g.name == own[1-s].name && g.confidence < minConfidence && !newVocabulary(own[1-s].lines).covers(g) {
				g.name = nameless // a language that the library lacks, and takes for the other side's
			}
		}
	}
	var rest []*group
	for _, g := range slices.Concat(others[:]...) {
		// A small group that the library is unsure of is mostly names and codes.
		genuine := g.confidence >= minConfidence || 15*len(g.lines) > len(source.Lines)
		if genuine && g.name != own[0].name && g.name != own[1].name && len(g.lines) >= minGroup {
			rest = join(rest, *g)
		}
	}
	groups := append(own[:], largest(rest, maxClasses-2)...)
	id := &Identifier{}
	for _, g := range groups {
		id.names, id.codes = append(id.names, g.name), append(id.codes, codeOf(g.name))
	}
	id.codes[0], id.codes[1] = source.Language, target.Language
	classes := linesOf(groups)
	for s := range sides {
		id.sides[s] = id.expect(s, own[s], others[s])
		for _, g := range others[s] {
			if g.name == own[1-s].name {
				classes[1-s] = append(slices.Clip(classes[1-s]), g.lines...)
			}
		}
	}
	id.bayes = learnBayes(classes)
	for s := range sides {
		id.sides[s].measure(id.bayes.newReader(), s, classes[s])
	}
	return id, nil
}

// expect counts the classes on a side.
func (id *Identifier) expect(side int, own *group, others []*group) expectation {
	e := expectation{usurper: -1}
	var counts [maxClasses]float64
	counts[side] = float64(len(own.lines))
	total := 1 + counts[side]
	for _, g := range others {
		if c := slices.Index(id.names, g.name); c >= 0 {
			counts[c] += float64(len(g.lines))
			total += float64(len(g.lines))
		}
	}
	for c, count := range counts {
		e.priors[c] = float32(math.Log(max(minPrior, count/total)))
		if count >= minLearned && count > usurped*total && c != side {
			e.usurper = c
		}
	}
	e.priors[side] += ownBonus
	return e
}

func (e *expectation) measure(r *reader, class int, lines []*line) {
	var n, sum, squares float64
	for _, l := range lines {
		for _, w := range l.words {
			fit := float64(r.weigh(w, l.half).fit[class])
			n, sum, squares = n+1, sum+fit, squares+fit*fit
		}
	}
	if e.learned = len(lines) >= minLearned; e.learned {
		e.mean, e.deviation = sum/n, math.Sqrt(max(0.01, squares/n-sum*sum/n/n))
	}
}

// A Verdict is the language of one side of a pair.
type Verdict struct {
	// Odds is the natural logarithm of the odds that the side is in its language.
	Odds float64
	// Language is the code of the likeliest one: as given for those of the corpus, and else the library's guess.
	Language string
}

// A Checker applies an Identifier. It is not safe for concurrent use: make one for each goroutine.
type Checker struct {
	*Identifier
	reader *reader
	words  [2][]word
}

// NewChecker returns a Checker.
func (id *Identifier) NewChecker() *Checker {
	return &Checker{Identifier: id, reader: id.bayes.newReader()}
}

// keySet holds the words of a line, with a few false members.
type keySet [64]uint64

func (s *keySet) add(key uint64)      { s[key>>58] |= 1 << (key >> 52 & 63) }
func (s *keySet) has(key uint64) bool { return s[key>>58]>>(key>>52&63)&1 != 0 }

// Check judges both sides of a pair. Words that may be names count less: those with a capital,
// and those that stand on both sides.
func (c *Checker) Check(source, target string) [2]Verdict {
	var sets [2]keySet
	for s, text := range [2]string{source, target} {
		c.words[s] = appendWords(c.words[s][:0], text)
		for _, w := range c.words[s] {
			sets[s].add(w.key)
		}
	}
	return [2]Verdict{c.check(0, source, &sets[1]), c.check(1, target, &sets[0])}
}

func (c *Checker) check(side int, text string, opposite *keySet) Verdict {
	expected, half := &c.sides[side], half(c.words[side])
	scores := expected.priors
	var fit, weights float64
	for i, w := range c.words[side] {
		weight := float32(1)
		if w.capital {
			weight = 0.5
		}
		if opposite.has(w.key) {
			if weight -= 0.5; i == 0 {
				continue
			}
		}
		e := c.reader.weigh(w, half)
		for class, amount := range e.against[:len(c.names)] {
			scores[class] -= weight * amount
		}
		fit += float64(weight) * (float64(e.fit[side]) - expected.mean)
		weights += float64(weight)
	}
	verdict := Verdict{ownBonus, c.codes[side]}
	if expected.learned {
		verdict = c.compare(side, &scores)
	} else if expected.usurper >= 0 {
		if best, confidence := detect(text, c.names[side], c.names[expected.usurper]); best != c.names[side] || confidence < minConfidence {
			return Verdict{-ownBonus, c.codes[expected.usurper]}
		}
	}
	odd := expected.learned && weights >= askedWords && fit < strange*expected.deviation*math.Sqrt(weights)
	if verdict.Odds > 0 && (odd || !expected.learned && weights >= 2*askedWords) {
		return c.ask(side, text, verdict)
	}
	return verdict
}

// compare weighs a side's own language against its best rival.
func (c *Checker) compare(side int, scores *[maxClasses]float32) Verdict {
	verdict := Verdict{wordCap * maxWords, c.codes[side]}
	for class, name := range c.names {
		odds := float64(scores[side] - scores[class])
		if name != c.names[side] && odds < verdict.Odds && (class > 1 || c.sides[class].learned) {
			if verdict.Odds = odds; odds < 0 {
				verdict.Language = c.codes[class]
			}
		}
	}
	return verdict
}

// ask has the library judge a line, and returns otherwise unless it is sure of another language than the side's.
func (c *Checker) ask(side int, text string, otherwise Verdict) Verdict {
	own := c.names[side]
	best, lead := detect(text)
	if best == own || best == nameless || own == nameless || !c.sides[side].learned && lead < minConfidence {
		return otherwise
	}
	if again, confidence := detect(text, best, own); again == own || confidence < minConfidence {
		return otherwise
	}
	if best == c.names[1-side] {
		return Verdict{-ownBonus, c.codes[1-side]}
	}
	return Verdict{-ownBonus, codeOf(best)}
}
