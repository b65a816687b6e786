package synthetic

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// gender is a column of the German declension tables, in which the plural is one.
type gender int

const (
	masculine gender = iota
	feminine
	neuter
	plural
)

type nounCase int

const (
	nominative nounCase = iota
	accusative
	dative
	genitive
)

func definiteArticle(c nounCase, g gender) string {
	return [4][4]string{{"der", "die", "das", "die"}, {"den", "die", "das", "die"}, {"dem", "der", "dem", "den"}, {"des", "der", "des", "der"}}[c][g]
}

// strongEnding is that of "dieser", and of a plural adjective without an article.
func strongEnding(c nounCase, g gender) string {
	return [4][4]string{{"er", "e", "es", "e"}, {"en", "e", "es", "e"}, {"em", "er", "em", "en"}, {"es", "er", "es", "er"}}[c][g]
}

// weakEnding is that of an adjective after a determiner that has an ending.
func weakEnding(c nounCase, g gender) string {
	if g != plural && (c == nominative || c == accusative && g != masculine) {
		return "e"
	}
	return "en"
}

// einWord declines "ein", "kein" or a possessive, and gives the ending of an adjective after it.
func einWord(stem string, c nounCase, g gender) (determiner, adjectiveEnding string) {
	if g == masculine && c == nominative || g == neuter && c <= accusative {
		return stem, strongEnding(c, g)
	}
	return stem + strongEnding(c, g), weakEnding(c, g)
}

func (n noun) decline(c nounCase, g gender) string {
	switch {
	case g == plural && c == dative && !hasSuffix(n.plural, "n", "s", "a"):
		return n.plural + "n"
	case g == plural, n.weak && c != nominative:
		return n.plural
	case c != genitive || g == feminine:
		return n.singular
	case hasSuffix(n.singular, "t", "nd", "nn"): // only people are put in the genitive
		return n.singular + "es"
	}
	return n.singular + "s"
}

// withPreposition puts a preposition before a noun phrase, and contracts it with the article.
func withPreposition(preposition, phrase string) string {
	article, rest, _ := strings.Cut(phrase, " ")
	if short, ok := map[string]string{"in dem": "im", "in das": "ins", "an dem": "am", "zu dem": "zum", "zu der": "zur"}[preposition+" "+article]; ok {
		return short + " " + rest
	}
	return join(preposition, phrase)
}

func endsInConsonantY(word string) bool {
	return hasSuffix(word, "y") && !hasSuffix(word, "ay", "ey", "oy", "uy")
}

// withS gives the regular English plural or third person.
func withS(word string) string {
	switch {
	case endsInConsonantY(word):
		return word[:len(word)-1] + "ies"
	case hasSuffix(word, "s", "x", "ch", "sh"):
		return word + "es"
	}
	return word + "s"
}

// englishNoun inflects an entry such as "dog" or "man/men".
func englishNoun(entry string, many bool) string {
	singular, irregular, ok := strings.Cut(entry, "/")
	switch {
	case !many:
		return singular
	case ok:
		return irregular
	}
	return withS(singular)
}

type englishVerb struct{ base, third, past, participle string }

// conjugate expands an entry such as "open", "buy/bought" or "take_off/took/taken".
func conjugate(entry string) englishVerb {
	forms := strings.Split(entry, "/")
	head, particle, _ := strings.Cut(forms[0], "_")
	third, past := withS(head), strings.TrimSuffix(head, "e")+"ed"
	switch {
	case head == "have":
		third = "has"
	case head == "go":
		third = "goes"
	case endsInConsonantY(head):
		past = head[:len(head)-1] + "ied"
	}
	forms = append(forms[1:], past)
	participle := forms[max(0, len(forms)-2)]
	return englishVerb{join(head, particle), join(third, particle), join(forms[0], particle), join(participle, particle)}
}

func indefiniteArticle(before string) string {
	if hasPrefix(before, "a", "e", "i", "o", "u", "X") && !hasPrefix(before, "us", "ur") || hasPrefix(before, "urg") {
		return "an"
	}
	return "a"
}

func hasSuffix(word string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(s string) bool { return strings.HasSuffix(word, s) })
}

func hasPrefix(word string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(s string) bool { return strings.HasPrefix(word, s) })
}

// join puts spaces between the parts that are not empty.
func join(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), " ")
}

// finish turns the words of a sentence into text.
func finish(sentence, mark string) string {
	sentence = strings.NewReplacer("_", " ", ", ,", ",", ",,", ",", " ,", ",").Replace(sentence)
	r, size := utf8.DecodeRuneInString(sentence)
	return string(unicode.ToUpper(r)) + strings.TrimSuffix(sentence[size:], ",") + mark
}
