package smt

import (
	"slices"
	"strings"

	"github.com/tandem-mt/tandem/core/text"
)

// readTokenized takes a line as Moses does, and returns its pieces with the function that writes target
// tokens in the same way. A word that is copied comes out as it came in, escaped or not.
func (m *Model) readTokenized(line string) (pieces [][]string, finish func([]string) string) {
	spell := text.Escape
	if m.settings.Unescaped {
		spell = func(word string) string { return word }
	}
	words, spellings := text.Fields(line), map[string]string{}
	for i, word := range words {
		if words[i] = text.Unescape(word); spell(words[i]) != word {
			spellings[words[i]] = word
		}
	}
	for len(words) > maxPiece {
		end := cutTokens(words[:maxPiece])
		pieces, words = append(pieces, words[:end]), words[end:]
	}
	return append(pieces, words), func(target []string) string {
		target = slices.Clone(target)
		for i, word := range target {
			if target[i] = spellings[word]; target[i] == "" {
				target[i] = spell(word)
			}
		}
		return strings.Join(target, " ")
	}
}

// cutTokens returns the position after the last sentence end among some tokens, else after the last
// punctuation, else after all.
func cutTokens(words []string) int {
	endsSentence := func(word string) bool { return strings.Trim(word, ".!?。！？") == "" }
	for _, isCut := range []func(string) bool{endsSentence, isPunctuation} {
		for i, word := range slices.Backward(words) {
			if isCut(word) {
				return i + 1
			}
		}
	}
	return len(words)
}
