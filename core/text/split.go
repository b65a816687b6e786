package text

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Sentences splits a line of raw text into its sentences, without the spaces between them.
func (t *Tokenizer) Sentences(line string) []string {
	var sentences []string
	from, done := prefixLen(line, isBlank), 0 // the current sentence is line[from:done]
	var stop rune                             // the mark that may have ended it
	for start, end := t.nextToken(line, 0); start < end; start, end = t.nextToken(line, end) {
		token := line[start:end]
		r := firstRune(token)
		closing := isMark(token, isTerminal) || unicode.In(r, unicode.Pe) ||
			isQuote(r) && (start == done && !unicode.Is(unicode.Ps, r) || t.spacedMarks && r == '»')
		if stop != 0 && !closing {
			if (start > done || isWideMark(stop)) && !unicode.IsLower(r) && r != ',' {
				sentences, from = append(sentences, line[from:done]), start
			}
			stop = 0
		}
		if isMark(token, isTerminal) {
			stop = r
		}
		done = end
	}
	if from < done {
		sentences = append(sentences, line[from:done])
	}
	return sentences
}

// Split returns line alone if its size is within limit. Otherwise it returns the line's sentences,
// and cuts any that is still too large near its middle: at a clause mark, else at a space, else
// between characters. Only spaces at the cuts are lost. The decoder measures size in its own unit.
func (t *Tokenizer) Split(line string, limit int, size func(part string) int) []string {
	if size(line) <= limit {
		return []string{line}
	}
	var parts []string
	var add func(part string)
	add = func(part string) {
		if part = strings.TrimFunc(part, isBlank); part == "" {
			return
		}
		if _, n := utf8.DecodeRuneInString(part); n == len(part) || size(part) <= limit {
			parts = append(parts, part)
			return
		}
		at := bestCut(part)
		add(part[:at])
		add(part[at:])
	}
	for _, sentence := range t.Sentences(line) {
		add(sentence)
	}
	if parts == nil {
		return []string{""}
	}
	return parts
}

// bestCut returns an offset inside s, which has two characters or more. It keeps clear of both ends,
// so that repeated cutting takes O(n log n) time.
func bestCut(s string) int {
	best, bestScore := 0, -len(s)*8
	var prev rune
	for i, r := range s {
		rank := 0
		switch {
		case i < len(s)/8 || i > len(s)-len(s)/8:
		case isBlank(r) && strings.ContainsRune(";:–—؛", prev), prev == '；' || prev == '：':
			rank = 3
		case isBlank(r) && (prev == ',' || prev == '،'), prev == '，' || prev == '、':
			rank = 2
		case isBlank(r):
			rank = 1
		}
		if score := rank*len(s) - max(i, len(s)-i); i > 0 && score > bestScore {
			best, bestScore = i, score
		}
		prev = r
	}
	return best
}
