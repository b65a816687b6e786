package text

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Tokenizer splits raw text into words and punctuation, and joins them again.
// It is safe for concurrent use.
type Tokenizer struct {
	language
	abbreviation map[string]bool // false for one that counts only before a number
}

// NewTokenizer returns the tokeniser for a language code such as "de" or "pt-BR".
// A language without rules of its own gets general ones.
func NewTokenizer(lang string) *Tokenizer {
	t := &Tokenizer{language: languageOf(lang), abbreviation: map[string]bool{}}
	for _, word := range Fields(t.beforeNumbers) {
		t.abbreviation[word], t.abbreviation[capitalize(word)] = false, false
	}
	for _, word := range Fields(anyAbbreviations + " " + t.abbreviations) {
		t.abbreviation[word], t.abbreviation[capitalize(word)] = true, true
	}
	return t
}

// Tokenize returns the tokens of line, which are substrings of it: nothing is escaped or normalised,
// and only spaces and control characters are left out. Fields would split none of them.
func (t *Tokenizer) Tokenize(line string) []string {
	return t.AppendTokens(make([]string, 0, len(line)/4+1), line)
}

// AppendTokens appends the tokens of line to dst.
func (t *Tokenizer) AppendTokens(dst []string, line string) []string {
	for start, end := t.nextToken(line, 0); start < end; start, end = t.nextToken(line, end) {
		dst = append(dst, line[start:end])
	}
	return dst
}

// nextToken returns the bounds of the first token at or after i; they are equal if there is none.
func (t *Tokenizer) nextToken(line string, i int) (start, end int) {
	start = i + prefixLen(line[i:], isBlank)
	for end = start; end < len(line) && isASCIILetter(line[end]); {
		end++
	}
	if end == len(line) || line[end] == ' ' {
		return start, end
	}
	s := line[start:]
	r, size := utf8.DecodeRuneInString(s)
	afterSpace := start > i || i == 0
	switch {
	case isWordRune(r) || r == '-':
		if n := addressLen(s); n > 0 {
			return start, start + n
		}
		return start, start + t.wordLen(s, 0)
	case afterSpace && (r == '.' || r == '@' || r == '#' || r == '_') && isWordRune(firstRune(s[size:])): // .5, @name
		return start, start + t.wordLen(s, size)
	case !afterSpace && t.apostrophe == splitClitic && isWordRune(lastRune(line[:start])) && cliticLen(s) > 0:
		return start, start + cliticLen(s)
	case r == '.' || r == '_' || r == '*' || r == '=':
		return start, start + prefixLen(s, func(next rune) bool { return next == r })
	case isKatakana(r):
		return start, start + prefixLen(s, isKatakana)
	}
	return start, start + symbolLen(s)
}

// wordLen returns the length of the word that starts s, whose first n bytes are known to belong to it.
func (t *Tokenizer) wordLen(s string, n int) int {
	var prev rune
	for n < len(s) {
		r, size := utf8.DecodeRuneInString(s[n:])
		if !isWordRune(r) && r != '-' {
			next := firstRune(s[n+size:])
			if !isWordRune(next) || !joins(prev, r, next) {
				if r == '.' && next != '.' && t.keepsDot(s[:n], s[n+1:]) {
					n++
				}
				return n
			}
			if isApostrophe(r) && t.apostrophe == splitClitic && cliticLen(s[n:]) > 0 {
				return n
			}
			if isApostrophe(r) && t.apostrophe == splitElision && unicode.IsLetter(prev) && unicode.IsLetter(next) {
				return n + size
			}
		}
		prev, n = r, n+size
	}
	return n
}

// joins reports whether r stays inside a word between prev and next, which is a letter or digit.
func joins(prev, r, next rune) bool {
	switch r {
	case '.', '_', '\'', '’', '·', '‐', '‑', softHyphen, joiner, nonJoiner:
		return true
	case ',', ':':
		return unicode.IsDigit(prev) && unicode.IsDigit(next)
	case '&':
		return unicode.IsUpper(prev) && unicode.IsUpper(next)
	}
	return false
}

// keepsDot reports whether the full stop between word and rest belongs to the word.
// The last one in a line never does, since it ends the sentence too.
func (t *Tokenizer) keepsDot(word, rest string) bool {
	if prefixLen(rest, func(r rune) bool { return isBlank(r) || isQuote(r) }) == len(rest) {
		return false
	}
	next := firstRune(rest[prefixLen(rest, isBlank):])
	if always, listed := t.abbreviation[word]; always || listed && unicode.IsDigit(next) {
		return true
	}
	if unicode.IsLower(next) || next == ',' || next == ';' {
		return true
	}
	dot := strings.LastIndexAny(word, ".-")
	switch tail := word[dot+1:]; {
	case tail == "":
		return false
	case prefixLen(tail, unicode.IsDigit) == len(tail): // 3. Mai, 24.12.
		return t.ordinalDots && len(tail) <= 2
	case dot >= 0 && word[dot] == '.': // U.S., z.B., Ph.D., but not example.com
		return isMark(tail, unicode.IsLetter) || t.abbreviation[tail]
	default: // an initial, II. Weltkrieg, Ex-Prof.
		return dot < 0 && isMark(tail, unicode.IsUpper) || t.ordinalDots && strings.Trim(word, "IVX") == "" ||
			len(tail) > 1 && t.abbreviation[tail]
	}
}

// cliticLen returns the length of an English clitic such as 's at the start of s, or 0.
func cliticLen(s string) int {
	r, size := utf8.DecodeRuneInString(s)
	if !isApostrophe(r) {
		return 0
	}
	n := size + prefixLen(s[size:], isWordRune)
	switch strings.ToLower(s[size:n]) {
	case "s", "t", "d", "m", "re", "ve", "ll":
		if !strings.HasPrefix(s[n:], "-") {
			return n
		}
	}
	return 0
}

// addressLen returns the length of a URL or e-mail address at the start of s, or 0.
func addressLen(s string) int {
	const maxLocalPart = 64
	inName := func(r rune) bool { return isWordRune(r) || r == '.' || r == '-' || r == '_' || r == '+' }
	n := prefixLen(s[:min(len(s), maxLocalPart)], inName)
	switch {
	case strings.HasPrefix(s[n:], "@"):
		host := s[n+1:]
		host = strings.TrimRight(host[:prefixLen(host, inName)], ".-_+")
		if strings.Contains(host, ".") {
			return n + 1 + len(host)
		}
	case strings.HasPrefix(s[n:], "://"), strings.HasPrefix(s, "www.") && isWordRune(firstRune(s[4:])):
		depth := 0
		url := s[:prefixLen(s, func(r rune) bool {
			switch r {
			case '(':
				depth++
			case ')':
				depth--
			}
			return depth >= 0 && (isWordRune(r) || strings.ContainsRune("-._~:/?#@!$&*+,;=%()", r))
		})]
		return len(strings.TrimRight(url, ".,;:!?("))
	}
	return 0
}

// symbolLen returns the length of the first character of s, with the accents, skin tone, second
// flag letter or joined emoji that are drawn as one with it.
func symbolLen(s string) int {
	prev, n := utf8.DecodeRuneInString(s)
	for i, r := range s[n:] {
		skinTone := 0x1f3fb <= r && r <= 0x1f3ff
		flag := i == 0 && unicode.Is(unicode.Regional_Indicator, prev) && unicode.Is(unicode.Regional_Indicator, r)
		joined := r == joiner || prev == joiner && unicode.IsSymbol(r)
		if r < utf8.RuneSelf || !unicode.IsMark(r) && !joined && !skinTone && !flag {
			return n + i
		}
		prev = r
	}
	return len(s)
}
