package noise

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/text"
)

// The kinds of noise, which are also the labels of the added pairs.
const (
	Misaligned          = "misaligned"
	MisorderedSource    = "misordered-source"
	MisorderedTarget    = "misordered-target"
	WrongLanguageSource = "wrong-language-source"
	WrongLanguageTarget = "wrong-language-target"
	UntranslatedSource  = "untranslated-source"
	UntranslatedTarget  = "untranslated-target"
	Short2              = "short-2"
	Short5              = "short-5"
	RawCrawl            = "raw-crawl"
)

// Clean is the label of the pairs of the clean corpus.
const Clean = "clean"

// Kinds lists the kinds of noise.
func Kinds() []string {
	return []string{Misaligned, MisorderedSource, MisorderedTarget, WrongLanguageSource, WrongLanguageTarget,
		UntranslatedSource, UntranslatedTarget, Short2, Short5, RawCrawl}
}

// NeedsCorpus reports whether a kind draws on a second corpus, not on the clean one.
func NeedsCorpus(kind string) bool {
	return slices.Contains([]string{WrongLanguageSource, WrongLanguageTarget, Short2, Short5, RawCrawl}, kind)
}

// Sides picks, from the languages of the second corpus, those that go on the source and the target
// side. For wrong-language noise, one is the only language there that is neither source nor target.
func Sides(kind, source, target string, languages []string) (sourceSide, targetSide string, err error) {
	third := slices.DeleteFunc(slices.Clone(languages), func(l string) bool { return l == source || l == target })
	switch {
	case kind != WrongLanguageSource && kind != WrongLanguageTarget:
	case len(third) != 1:
		return "", "", fmt.Errorf("%s noise needs a corpus with one language besides %s and %s, not one with %v", kind, source, target, languages)
	case kind == WrongLanguageSource:
		source = third[0]
	default:
		target = third[0]
	}
	if !slices.Contains(languages, source) || !slices.Contains(languages, target) {
		return "", "", fmt.Errorf("%s noise needs a corpus with %s and %s, not one with %v", kind, source, target, languages)
	}
	return source, target, nil
}

// admit returns the form in which a pair enters the pool of a kind, and whether it can serve at all.
func admit(kind string, p corpus.Pair) (_ corpus.Pair, ok bool) {
	shorter, longer := text.CountFields(p.Source), text.CountFields(p.Target)
	shorter, longer = min(shorter, longer), max(shorter, longer)
	switch kind {
	case RawCrawl:
		return p, true
	case Short2:
		return p, shorter > 0 && longer <= 2
	case Short5:
		return p, shorter > 0 && longer <= 5
	case UntranslatedSource:
		p.Source = p.Target
	case UntranslatedTarget:
		p.Target = p.Source
	}
	return p, shorter > 0
}

// Misorder returns the words of line in a random order other than their own, if there is one.
func Misorder(line string, random *rand.Rand) (_ string, ok bool) {
	words := text.Fields(line)
	if !slices.ContainsFunc(words, func(word string) bool { return word != words[0] }) {
		return "", false
	}
	shuffled := slices.Clone(words)
	for slices.Equal(shuffled, words) {
		random.Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	}
	return strings.Join(shuffled, " "), true
}

// draw makes the noisy pair for place i of the pool in the given round, if that place yields one.
func draw(kind string, from *pool, round, i int, random *rand.Rand) (p corpus.Pair, ok bool, err error) {
	if p, err = from.pair(i); err != nil {
		return p, false, err
	}
	ok = true
	switch kind {
	case MisorderedSource:
		p.Source, ok = Misorder(p.Source, random)
	case MisorderedTarget:
		p.Target, ok = Misorder(p.Target, random)
	case Misaligned:
		// The pool is in random order, so taking a later pair's target shuffles that side.
		// A pair that shares a sentence with this one would give a correct translation.
		const maxTries = 32
		for try := range maxTries {
			other, err := from.pair((i + 1 + round + try) % len(from.entries))
			if err != nil || other.Source != p.Source && other.Target != p.Target {
				return corpus.Pair{Source: p.Source, Target: other.Target}, err == nil, err
			}
		}
		ok = false
	}
	return p, ok, nil
}
