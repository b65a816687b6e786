package synthetic

import (
	"cmp"
	"math/rand/v2"
	"strings"
)

// grammar draws sentences of one domain. It uses integers alone, so that platforms agree.
type grammar struct {
	*lexicon
	random *rand.Rand
}

// both is some words in German and in English.
type both struct{ de, en string }

func (g *grammar) chance(percent int) bool { return g.random.IntN(100) < percent }

// zipf picks an item with a probability that is inverse to its rank.
func zipf[T any](g *grammar, items []T) T {
	for {
		if i := g.random.IntN(len(items)); g.random.IntN(i+1) == 0 {
			return items[i]
		}
	}
}

// synonym picks one of an entry's English words, mostly the first.
func (g *grammar) synonym(entry string) string {
	first, second, ok := strings.Cut(entry, "|")
	if ok && g.chance(25) {
		return second
	}
	return first
}

func (g *grammar) phrase(use string) both {
	w := zipf(g, g.phrases[use])
	return both{w.de, g.synonym(w.en)}
}

// role is what a clause asks of a noun phrase.
type role struct {
	nounCase
	definite, singular bool
	negated            bool // an indefinite phrase takes "kein"
}

type nounPhrase struct {
	both
	class    string // none for a pronoun
	gender   gender
	definite bool
	third    bool // third person singular
}

func (g *grammar) nounPhrase(className string, r role) nounPhrase {
	class := g.classes[className]
	n := zipf(g, class.nouns)
	p := nounPhrase{class: className, gender: n.gender, definite: r.definite || n.plural == "" || g.chance(65), third: true}
	if n.plural != "" && !r.singular && g.chance(25) {
		p.gender, p.third = plural, false
	}
	determiner, ending, owner := g.determiner(p, r, class.owned)
	p.both = both{n.decline(r.nounCase, p.gender), englishNoun(g.synonym(n.english), !p.third)}
	if r.nounCase != genitive && g.chance(30) {
		a := zipf(g, class.adjectives)
		p.both = both{join(cmp.Or(a.extra, strings.TrimSuffix(a.de, "e"))+ending, p.de), join(g.synonym(a.en), p.en)}
	}
	if determiner.en == "a" {
		determiner.en = indefiniteArticle(p.en)
	}
	p.both = both{join(determiner.de, p.de, owner), join(determiner.en, p.en)}
	return p
}

// determiner also returns the ending of a German adjective, and a genitive that follows the noun.
func (g *grammar) determiner(p nounPhrase, r role, owned bool) (_ both, ending, owner string) {
	ein := func(stem, english string) (both, string, string) {
		determiner, ending := einWord(stem, r.nounCase, p.gender)
		return both{determiner, english}, ending, ""
	}
	article, weak := definiteArticle(r.nounCase, p.gender), weakEnding(r.nounCase, p.gender)
	switch {
	case !p.definite && r.negated:
		return ein("kein", choose(p.third, "a", "any"))
	case !p.definite && p.third:
		return ein("ein", "a")
	case !p.definite && g.chance(70):
		return g.phrase("number"), strongEnding(r.nounCase, plural), ""
	case !p.definite:
		return both{}, strongEnding(r.nounCase, plural), ""
	case owned && g.chance(20):
		possessive := zipf(g, []both{{"mein", "my"}, {"sein", "his"}, {"unser", "our"}})
		return ein(possessive.de, possessive.en)
	case owned && g.chance(15):
		o := g.nounPhrase(choose(g.classes["patient"] != nil, "patient", "person"), role{nounCase: genitive, definite: true, singular: true})
		return both{article, o.en + "'s"}, weak, o.de
	case g.chance(10):
		return both{"dies" + strongEnding(r.nounCase, p.gender), choose(p.third, "this", "these")}, weak, ""
	}
	return both{article, "the"}, weak, ""
}

func isHuman(className string) bool { return className == "person" || className == "patient" }

func (g *grammar) subject(className string) nounPhrase {
	if isHuman(className) && g.chance(20) {
		return zipf(g, []nounPhrase{
			{both: both{"er", "he"}, third: true}, {both: both{"wir", "we"}}, {both: both{"sie", "she"}, third: true}, {both: both{"sie", "they"}},
		})
	}
	return g.nounPhrase(className, role{definite: g.chance(50)})
}

func (g *grammar) place() both {
	preposition := zipf(g, g.places)
	p := g.nounPhrase(preposition.extra, role{nounCase: dative, definite: g.chance(60), singular: true})
	return both{withPreposition(preposition.de, p.de), join(g.synonym(preposition.en), p.en)}
}

func choose(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}
