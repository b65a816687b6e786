// Package stem reduces words to their Snowball stems (Porter 2001, "Snowball: A language for
// stemming algorithms").
package stem

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/arabic"
	"github.com/blevesearch/snowballstem/danish"
	"github.com/blevesearch/snowballstem/dutch"
	"github.com/blevesearch/snowballstem/finnish"
	"github.com/blevesearch/snowballstem/german"
	"github.com/blevesearch/snowballstem/irish"
	"github.com/blevesearch/snowballstem/italian"
	"github.com/blevesearch/snowballstem/portuguese"
	"github.com/blevesearch/snowballstem/romanian"
	"github.com/blevesearch/snowballstem/tamil"
	"github.com/blevesearch/snowballstem/turkish"
	"github.com/kljensen/snowball/english"
	"github.com/kljensen/snowball/french"
	"github.com/kljensen/snowball/hungarian"
	"github.com/kljensen/snowball/norwegian"
	"github.com/kljensen/snowball/russian"
	"github.com/kljensen/snowball/spanish"
	"github.com/kljensen/snowball/swedish"
)

// maxWord is the length in bytes past which a token is no word, and is only lower-cased.
const maxWord = 256

// stemmer is the algorithm of one language.
type stemmer struct {
	code string // ISO 639-1
	stem func(word string, stopWordsToo bool) string
}

func stemmers() []stemmer {
	return []stemmer{
		{"ar", generated(arabic.Stem)}, {"da", generated(danish.Stem)}, {"de", generated(german.Stem)},
		{"en", english.Stem}, {"es", spanish.Stem}, {"fi", generated(finnish.Stem)}, {"fr", french.Stem},
		{"ga", generated(irish.Stem)}, {"hu", hungarian.Stem}, {"it", generated(italian.Stem)},
		{"nb", norwegian.Stem}, {"nl", generated(dutch.Stem)}, {"no", norwegian.Stem},
		{"pt", generated(portuguese.Stem)}, {"ro", generated(romanian.Stem)}, {"ru", russian.Stem},
		{"sv", swedish.Stem}, {"ta", generated(tamil.Stem)}, {"tr", generated(turkish.Stem)},
	}
}

// generated adapts the output of the Snowball compiler.
func generated(stem func(*snowballstem.Env) bool) func(string, bool) string {
	return func(word string, _ bool) string {
		env := snowballstem.NewEnv(word)
		stem(env)
		return env.Current()
	}
}

// Languages returns the codes that New accepts, in order.
func Languages() []string {
	var codes []string
	for _, s := range stemmers() {
		codes = append(codes, s.code)
	}
	return codes
}

// New returns the stemmer of a language, given as an ISO 639-1 code with or without a region, as in
// "pt-BR". The stemmer lower-cases, never turns a word into the empty string, and is safe for concurrent use.
func New(lang string) (func(word string) string, error) {
	code, _, _ := strings.Cut(strings.ReplaceAll(strings.ToLower(lang), "_", "-"), "-")
	for _, s := range stemmers() {
		if s.code == code {
			return s.apply, nil
		}
	}
	return nil, fmt.Errorf("no stemmer for language %q: there are %s", lang, strings.Join(Languages(), ", "))
}

func (s stemmer) apply(word string) string {
	word = strings.ToLower(word)
	if len(word) > maxWord {
		return word
	}
	if stem := s.stem(word, true); stem != "" && utf8.ValidString(stem) {
		return stem
	}
	return word
}
