package smt

import (
	"regexp"
	"strings"

	"github.com/tandem-mt/tandem/core/text"
)

// markup matches tags without attributes, entities, and runs such as "|||".
var markup = regexp.MustCompile(`</?[A-Za-z][\w:-]*/?>|&#?\w+;|\|\|+|@@+`)

// tokenize splits a line as the tokeniser does, but keeps markup whole. In pieces it would be
// translated and reordered: the "s" of "<s>" is a word in many languages.
func tokenize(tokenizer *text.Tokenizer, line string) []string {
	words := tokenizer.Tokenize(line)
	if !strings.ContainsAny(line, "<&|@") {
		return words
	}
	matches, joined := markup.FindAllStringIndex(line, -1), words[:0]
	first, end := 0, 0 // where the last joined token starts and ends
	for _, word := range words {
		start := end + strings.Index(line[end:], word)
		for len(matches) > 0 && matches[0][1] <= start {
			matches = matches[1:]
		}
		if len(matches) > 0 && matches[0][0] < start {
			joined = joined[:len(joined)-1]
		} else {
			first = start
		}
		end = start + len(word)
		joined = append(joined, line[first:end])
	}
	return joined
}

// isBracket reports whether a token is a bracket or markup. These have few examples in most corpora,
// so a model would move them at almost no cost.
func isBracket(word string) bool {
	return strings.ContainsAny(word, "()[]{}<>|（）【】")
}

// isPunctuation reports whether a token is a bracket, markup or a mark that ends a clause.
func isPunctuation(word string) bool {
	return isBracket(word) || strings.Trim(word, ",.!?:;，。！？：；、") == ""
}
