package langid

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/abadojack/whatlanggo"
	"golang.org/x/text/language"
)

// A name is what the library calls a text. It has one for text in a language that it lacks, too:
// that of the nearest it knows.
type name = whatlanggo.Lang

const nameless name = -1

const (
	libraryRunes  = 400 // the library reads no more of a text
	passageBytes  = 300 // on so much text it is seldom wrong
	maxPassages   = 9
	minConfidence = 0.8
)

func codeOf(n name) string { return cmp.Or(n.Iso6391(), n.Iso6393(), "und") }

// known returns the name of a language code such as "de", "deu" or "de-AT", or nameless if the library lacks it.
func known(code string) name {
	base, _ := language.Make(code).Base()
	if tag := language.Make(code); tag != language.Und {
		for n := range whatlanggo.Langs {
			if codeOf(n) == base.String() {
				return n
			}
		}
	}
	return nameless
}

// akin reports whether readers of one language understand the other, as with Serbian and Croatian.
func akin(code string, n name) bool {
	a, b := language.Make(code), language.Make(codeOf(n))
	return language.Comprehends(a, b) != language.No || language.Comprehends(b, a) != language.No
}

// detect names a text, with a confidence up to 1. If names are given, it chooses among them.
func detect(text string, among ...name) (name, float64) {
	runes := 0
	for i := range text {
		if runes++; runes > libraryRunes {
			text = text[:i]
			break
		}
	}
	options := whatlanggo.Options{Whitelist: map[name]bool{}}
	for _, n := range among {
		options.Whitelist[n] = true
	}
	info := whatlanggo.DetectWithOptions(text, options)
	switch {
	case info.Confidence <= 0: // a tie, which the library breaks at random
		return nameless, 0
	case info.Lang == whatlanggo.Cmn && strings.ContainsFunc(text, func(r rune) bool { return unicode.Is(unicode.Hiragana, r) }):
		return whatlanggo.Jpn, 1 // the library goes by the commonest script
	}
	return info.Lang, info.Confidence
}

// nameLines names lines of one language by a vote among passages joined from them.
func nameLines(lines []string) (best name, confidence float64) {
	best = nameless
	votes, passages := map[name]float64{}, 0.0
	for len(lines) > 0 && passages < maxPassages {
		passage := ""
		for ; len(lines) > 0 && len(passage) < passageBytes; lines = lines[1:] {
			passage += lines[0] + " "
		}
		n, sure := detect(passage)
		if votes[n] += sure; votes[n] > votes[best] {
			best = n
		}
		passages++
	}
	return best, votes[best] / max(1, passages)
}
