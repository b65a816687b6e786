package text

import (
	"slices"
	"strings"
	"unicode"
)

// glue says on which sides a token touches its neighbours.
type glue uint8

const (
	left glue = 1 << iota
	right
)

// Detokenize joins tokens with the spacing that is usual in the language.
func (t *Tokenizer) Detokenize(tokens []string) string {
	var line strings.Builder
	line.Grow(6 * len(tokens))
	var open quotes
	for _, token := range tokens {
		if token == `"` {
			open.straightLeft++
		}
	}
	prev, before := "", right
	for i, token := range tokens {
		next := ""
		if i+1 < len(tokens) {
			next = tokens[i+1]
		}
		var g glue
		if isMark(token, isQuote) {
			g = t.quoteGlue(&open, prev, firstRune(token), next)
		} else {
			g = t.glueOf(prev, token, next)
		}
		if before&right == 0 && g&left == 0 && !t.touch(lastRune(prev), firstRune(token)) {
			line.WriteByte(' ')
		}
		line.WriteString(token)
		prev, before = token, g
	}
	return line.String()
}

// touch reports whether the script puts no space between two tokens that end in a and start with b.
func (t *Tokenizer) touch(a, b rune) bool {
	return isWideMark(a) || isWideMark(b) || isUnspaced(a) && isUnspaced(b) || t.unspaced && (isUnspaced(a) || isUnspaced(b))
}

func (t *Tokenizer) glueOf(prev, token, next string) glue {
	afterNumber, beforeNumber := unicode.IsDigit(lastRune(prev)), unicode.IsDigit(firstRune(next))
	switch token {
	case ".", ",", "…", ")", "]", "}", "®", "™", "،", "؛", "؟", "।", "۔", "።":
		return left
	case "(", "[", "{", "¿", "¡":
		return right
	case ";", ":", "!", "?":
		return glueIf(!t.spacedMarks || prev == "?" || prev == "!", left)
	case "%", "‰":
		return glueIf(afterNumber && !t.spacedPercent, left) | glueIf(len(next) > 1 && next[0] == '-', right)
	case "/", `\`:
		return left | right
	case "°":
		return glueIf(afterNumber, left) | glueIf(next == "C" || next == "F", right)
	case "–":
		return glueIf(afterNumber && beforeNumber, left|right)
	}
	switch r := firstRune(token); {
	case r == '.' && strings.Trim(token, ".") == "":
		return left
	case len(token) > 1 && r == '-' && (prev == ")" || isMark(prev, isQuote)) && isWordRune(firstRune(token[1:])): // "Tatort"-Star
		return left
	case isMark(token, isCurrency):
		return glueIf(beforeNumber && (!afterNumber || t.apostrophe == splitClitic), right) | glueIf(r == '$' && prev == "US", left)
	case t.apostrophe == splitClitic && cliticLen(token) == len(token):
		return left
	case t.apostrophe == splitElision && isApostrophe(lastRune(token)):
		return right
	}
	return 0
}

func isCurrency(r rune) bool { return !isWordRune(r) && unicode.Is(unicode.Sc, r) }

func glueIf(condition bool, g glue) glue {
	if condition {
		return g
	}
	return 0
}

// quotes tracks the quotation marks of a line: of each family, the mark that is open, or 0.
type quotes struct {
	double, single, angle rune
	straightLeft          int // how many " are still to come
}

// quoteGlue decides whether a quotation mark opens or closes. Its shape tells only in part, and a
// line may hold just one end of a quotation.
func (t *Tokenizer) quoteGlue(q *quotes, prev string, mark rune, next string) glue {
	open := &q.double
	switch mark {
	case '\'', '‘', '’', '‚':
		open = &q.single
	case '«', '»', '‹', '›':
		open = &q.angle
	}
	closes := *open != 0
	switch mark {
	case '„', '‚':
		closes = false
	case '”', '’':
		closes = true
	case '“', '‘':
		closes = *open == '„' || *open == '‚' || t.lowQuotes && closes
	case '«', '‹', '»', '›':
		if t.spacedMarks {
			return 0
		}
		closes = closes && *open != mark || !t.lowQuotes && (mark == '»' || mark == '›')
	case '\'':
		closes = closes || t.apostrophe == splitClitic && strings.HasSuffix(prev, "s") && cliticLen(prev) == 0 // the boys' room
	case '"':
		closes = closes || q.straightLeft%2 == 1 && prev == "," && slices.Contains(t.attributions, next)
		q.straightLeft--
	}
	if closes || prev != "" && (next == "" || next == "," || next == ".") {
		*open = 0
		return left
	}
	*open = mark
	return right
}
