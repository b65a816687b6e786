package filter

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/language"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/langid"
)

// Language rejects pairs with a side in the wrong language.
type Language struct {
	Clean corpus.Parallel // shows what the languages look like; optional
}

// Learn implements [Kind].
func (l Language) Learn(ctx context.Context, job Job) (*Filter, error) {
	pairs, clean, err := samples(ctx, job, l.Clean, smallSample)
	if err != nil {
		return nil, err
	}
	check, err := learnLanguages(ctx, job, pairs, clean)
	return newFilter(nil, nil, check), err
}

// learnLanguages returns a check that also scores the pairs that it passes, by its doubt.
func learnLanguages(ctx context.Context, job Job, pairs, clean []corpus.Pair) (func() check, error) {
	var sides [2]langid.Side
	for side, code := range [2]string{job.SourceLang, job.TargetLang} {
		sides[side] = langid.Side{Language: code, Lines: linesOf(head(pairs, smallSample), side), Trusted: linesOf(head(clean, smallSample/2), side)}
	}
	id, err := langid.NewIdentifier(ctx, job.Threads, sides[source], sides[target])
	return func() check {
		checker := id.NewChecker()
		return func(p *pair, v *Verdict) {
			sides := checker.Check(p[source].text, p[target].text)
			v.Score = probability(min(sides[source].Odds, sides[target].Odds))
			switch [2]string{sides[source].Language, sides[target].Language} {
			case [2]string{job.SourceLang, job.TargetLang}:
			case [2]string{job.SourceLang, job.SourceLang}:
				v.Reason = BothSource
			case [2]string{job.TargetLang, job.TargetLang}:
				v.Reason = BothTarget
			case [2]string{job.TargetLang, job.SourceLang}:
				v.Reason = Swapped
			default:
				v.Reason = ThirdLanguage
			}
		}
	}, err
}

// Script rejects pairs with a side that is mostly in the wrong writing system.
type Script struct {
	Source []string `toml:"source" help:"Unicode scripts of the source, such as Latin or Han; by default those of its language"`
	Target []string `toml:"target" help:"Unicode scripts of the target"`
	Min    float64  `toml:"min" min:"0" max:"1" help:"least share of a side's words in its scripts"`
}

// DefaultScript returns the defaults.
func DefaultScript() Script { return Script{Min: 0.5} }

// Validate checks the names of the scripts.
func (s Script) Validate() error {
	for _, name := range slices.Concat(s.Source, s.Target) {
		if unicode.Scripts[name] == nil {
			return fmt.Errorf("%q is not the name of a Unicode script, as Latin, Cyrillic, Arabic and Han are", name)
		}
	}
	return nil
}

// Learn implements [Kind].
func (s Script) Learn(ctx context.Context, job Job) (*Filter, error) {
	pairs, err := sample(ctx, job.Corpus, smallSample)
	if err != nil {
		return nil, err
	}
	check, err := s.check(job, pairs)
	return newFilter(nil, nil, check), err
}

func (s Script) check(job Job, pairs []corpus.Pair) (func() check, error) {
	var tables [2][]*unicode.RangeTable
	var latin [2]bool
	for side, names := range [2][]string{s.Source, s.Target} {
		if len(names) == 0 {
			names = scriptsOf([2]string{job.SourceLang, job.TargetLang}[side], linesOf(head(pairs, 1000), side))
		}
		for _, name := range names {
			tables[side] = append(tables[side], unicode.Scripts[name])
		}
		latin[side] = slices.Contains(names, "Latin")
	}
	return rule(func(p *pair) string {
		for side := range p {
			words, right := 0.0, 0.0
			for i := range p[side].tokens {
				if t := &p[side].tokens[i]; t.isWord() {
					r, _ := decode(t.text)
					words, right = words+1, right+indicator(r < utf8.RuneSelf && latin[side] || r >= utf8.RuneSelf && unicode.In(r, tables[side]...))
				}
			}
			if right < s.Min*words {
				return WrongScript
			}
		}
		return ""
	}), s.Validate()
}

// scriptsOf returns the scripts that a language is usually written in or, if the lines have none of those or the
// language is not known, the commonest of the lines.
func scriptsOf(code string, lines []string) []string {
	counts, total := map[rune]int{}, 0
	for _, line := range lines {
		for _, r := range line {
			if unicode.IsLetter(r) {
				counts[r]++
				total++
			}
		}
	}
	count := func(name string) (n int) {
		for r, count := range counts {
			if unicode.Is(unicode.Scripts[name], r) {
				n += count
			}
		}
		return n
	}
	tag := language.Make(code)
	script, _ := tag.Script()
	usual := map[string][]string{
		"Latn": {"Latin"}, "Cyrl": {"Cyrillic"}, "Grek": {"Greek"}, "Arab": {"Arabic"}, "Hebr": {"Hebrew"}, "Deva": {"Devanagari"},
		"Hans": {"Han"}, "Hant": {"Han"}, "Jpan": {"Hiragana", "Katakana", "Han", "Common"}, "Kore": {"Hangul", "Han"},
	}[script.String()]
	if tag != language.Und && slices.ContainsFunc(usual, func(name string) bool { return 20*count(name) >= total }) {
		return usual
	}
	// Stray text is most often in Latin letters, so those must outnumber any others by far.
	weight := func(name string) int { return count(name) * int(5-4*indicator(name == "Latin")) }
	return []string{slices.MaxFunc(slices.Sorted(maps.Keys(unicode.Scripts)), func(a, b string) int { return cmp.Compare(weight(a), weight(b)) })}
}
