package smt

import (
	"slices"
	"strings"

	"github.com/tandem-mt/tandem/core/text"
)

// readTokenized takes a line as Moses does, and returns its pieces with the function that writes target
// tokens in the same way. A word that is copied comes out as it came in, escaped or not.
func readTokenized(line string) (pieces [][]string, finish func([]string) string) {
	words, spellings := text.Fields(line), map[string]string{}
	for i, word := range words {
		if words[i] = text.Unescape(word); text.Escape(words[i]) != word {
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
				target[i] = text.Escape(word)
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
