package lm

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/tandem-mt/tandem/core/text"
)

func TestLinesSplitAsEverywhereElse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		line := rapid.StringMatching(`([ab!é\x01\x1f\x{a0}]{0,14}[ \t\r\x00]{0,2}){0,9}`).Draw(t, "line")
		var known []string
		var want []Word
		for i, token := range text.Fields(line) {
			if i < 5 && !slices.Contains(known, token) {
				known = append(known, token)
			}
			if at := slices.Index(known, token); at >= 0 {
				want = append(want, Word(markers+at))
			} else {
				want = append(want, Unknown)
			}
		}
		if got := must(newVocabulary(known)).appendWords(nil, line); !slices.Equal(got, want) {
			t.Fatalf("words %v, want %v", got, want)
		}
	})
}
