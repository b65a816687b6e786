package filter

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tandem-mt/tandem/core/corpus"
)

// rule makes a check of a function without state that returns a reason, or "".
func rule(reason func(*pair) string) func() check {
	return func() check { return func(p *pair, v *Verdict) { v.reject(reason(p)) } }
}

func (v *Verdict) reject(reason string) {
	if reason != "" {
		v.Score, v.Reason = 0, reason
	}
}

// Length rejects pairs with a side that is empty, too short or too long.
type Length struct {
	Min int `toml:"min" min:"0" help:"fewest words on a side"`
	Max int `toml:"max" min:"1" max:"1000" help:"most words on a side"`
}

// DefaultLength returns the defaults.
func DefaultLength() Length { return Length{Min: 1, Max: 100} }

// Validate checks that some length is allowed.
func (l Length) Validate() error {
	if l.Min > l.Max {
		return fmt.Errorf("min is %d, above max, which is %d", l.Min, l.Max)
	}
	return nil
}

// Learn implements [Kind].
func (l Length) Learn(context.Context, Job) (*Filter, error) {
	return newFilter(nil, nil, rule(l.reason)), l.Validate()
}

func (l Length) reason(p *pair) string {
	switch {
	case len(p[source].tokens) == 0 || len(p[target].tokens) == 0:
		return Empty
	case math.Ceil(min(p[source].words, p[target].words)) < float64(l.Min):
		return TooShort
	case max(p[source].words, p[target].words) > float64(l.Max) || max(len(p[source].tokens), len(p[target].tokens)) > maxTokens:
		return TooLong
	}
	return ""
}

// readable rejects what no model can judge.
func readable(p *pair) string { return Length{Max: maxTokens}.reason(p) }

// Ratio rejects pairs whose sides differ too much in length.
type Ratio struct {
	Max float64 `toml:"max" min:"1" help:"how many times longer than usual a side may be, in characters, given the other"`
}

// DefaultRatio returns the defaults.
func DefaultRatio() Ratio { return Ratio{Max: 3} }

// Learn implements [Kind].
func (r Ratio) Learn(ctx context.Context, job Job) (*Filter, error) {
	pairs, err := sample(ctx, job.Corpus, smallSample)
	return newFilter(nil, nil, r.check(pairs)), err
}

func (r Ratio) check(pairs []corpus.Pair) func() check {
	usual := usualRatio(pairs)
	return rule(func(p *pair) string {
		const slack = 8 // characters, since the ratios of short lines vary widely
		a, b := usual.lengths(p)
		if max(a, b)+slack > r.Max*(min(a, b)+slack) {
			return BadRatio
		}
		return ""
	})
}

// ratio is the number of target characters to a source character.
type ratio float64

// usualRatio returns the median among the pairs that are not copies.
func usualRatio(pairs []corpus.Pair) ratio {
	var ratios []ratio
	var p pair
	for _, raw := range head(pairs, smallSample) {
		if p.parse(raw); p[source].wordBag != p[target].wordBag && p[source].letters > 0 && p[target].letters > 0 {
			ratios = append(ratios, ratio(p[target].characters)/ratio(p[source].characters))
		}
	}
	if len(ratios) == 0 {
		return 1
	}
	slices.Sort(ratios)
	return ratios[len(ratios)/2]
}

// lengths returns those of both sides, in characters of the language that needs more.
func (r ratio) lengths(p *pair) (a, b float64) {
	return float64(p[source].characters) * float64(max(1, r)), float64(p[target].characters) * float64(max(1, 1/r))
}

// Overlap rejects pairs whose sides have nearly the same words.
type Overlap struct {
	Max float64 `toml:"max" min:"0" max:"1" help:"reject if each side has at least this share of its words on the other"`
}

// DefaultOverlap returns the defaults.
func DefaultOverlap() Overlap { return Overlap{Max: 0.9} }

// Learn implements [Kind].
func (o Overlap) Learn(context.Context, Job) (*Filter, error) {
	return newFilter(nil, nil, o.newCheck), nil
}

func (o Overlap) newCheck() check {
	var set keySet
	return func(p *pair, v *Verdict) {
		if p[source].wordBag == p[target].wordBag && p[source].letters > 0 ||
			overlaps(&set, &p[source], &p[target], o.Max) && overlaps(&set, &p[target], &p[source], o.Max) {
			v.reject(Untranslated)
		}
	}
}

// overlaps reports whether s has words, and at least a share of them are in other.
func overlaps(set *keySet, s, other *sentence, share float64) bool {
	set.reset(len(other.tokens))
	for i := range other.tokens {
		set.add(other.tokens[i].key)
	}
	words, shared := 0.0, 0.0
	for i := range s.tokens {
		if t := &s.tokens[i]; t.isWord() {
			words, shared = words+1, shared+indicator(set.has(t.key))
		}
	}
	return words > 0 && shared >= share*words
}

func indicator(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// Markup rejects pairs with a side that is not language, such as markup, code, figures or random bytes,
// and pairs whose tags do not match.
type Markup struct {
	Letters float64 `toml:"letters" min:"0" max:"1" help:"least share of letters, outside tags, among the characters of a side"`
	Tags    string  `toml:"tags" choices:"match,none,any" help:"HTML and XML tags must be the same on both sides, must be absent, or may be any"`
}

// DefaultMarkup returns the defaults.
func DefaultMarkup() Markup { return Markup{Letters: 0.25, Tags: "match"} }

// Learn implements [Kind].
func (m Markup) Learn(context.Context, Job) (*Filter, error) {
	return newFilter(nil, nil, rule(m.reason)), nil
}

func (m Markup) reason(p *pair) string {
	for side := range p {
		if s := &p[side]; float64(s.letters) < m.Letters*float64(s.characters) || s.odd >= 4 && 9*s.odd > s.characters {
			return NonLinguistic
		}
	}
	if a, b := p[source].tagBag, p[target].tagBag; m.Tags == "match" && a != b || m.Tags == "none" && a|b != 0 {
		return BadMarkup
	}
	return ""
}

// Numbers rejects pairs whose numbers disagree. A number that one side spells out is no disagreement:
// each side must have a number that the other lacks.
type Numbers struct {
	Strict bool `toml:"strict" help:"reject also if only one side has a number that the other lacks"`
}

// Learn implements [Kind].
func (n Numbers) Learn(context.Context, Job) (*Filter, error) {
	return newFilter(nil, nil, n.newCheck), nil
}

func (n Numbers) newCheck() check {
	var set keySet
	return func(p *pair, v *Verdict) {
		if p[source].numberBag == p[target].numberBag {
			return
		}
		if a, b := unmatched(&set, p, source, number), unmatched(&set, p, target, number); min(a, b) > 0 || n.Strict && a+b > 0 {
			v.reject(BadNumbers)
		}
	}
}

// unmatched counts a side's tokens of one shape that the other side lacks.
func unmatched(set *keySet, p *pair, side int, of shape) (n float64) {
	other := p[1-side].tokens
	set.reset(len(other))
	for i := range other {
		if other[i].shape == of {
			set.add(other[i].key)
		}
	}
	for i := range p[side].tokens {
		t := &p[side].tokens[i]
		n += indicator(t.shape == of && !set.has(t.key))
	}
	return n
}

// Rules applies the rules of length, markup, overlap, language, script, ratio, numbers and duplicates,
// each with its defaults.
type Rules struct{}

// Learn implements [Kind].
func (Rules) Learn(ctx context.Context, job Job) (*Filter, error) {
	pairs, err := sample(ctx, job.Corpus, smallSample)
	if err != nil {
		return nil, err
	}
	language, err := learnLanguages(ctx, job, pairs, nil)
	if err != nil {
		return nil, err
	}
	script, err := DefaultScript().check(job, pairs)
	return newFilter(new(DefaultDuplicates()), nil, rule(DefaultLength().reason), rule(DefaultMarkup().reason),
		DefaultOverlap().newCheck, language, script, DefaultRatio().check(pairs), Numbers{}.newCheck), err
}
