package text

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	softHyphen = '\u00ad'
	nonJoiner  = '\u200c'
	joiner     = '\u200d'
)

func firstRune(s string) rune {
	r, _ := utf8.DecodeRuneInString(s)
	return r
}

func lastRune(s string) rune {
	r, _ := utf8.DecodeLastRuneInString(s)
	return r
}

// isBlank reports whether r separates the words of raw text. It covers all that IsSpace does.
func isBlank(r rune) bool {
	if r < utf8.RuneSelf {
		return r <= ' ' || r == 0x7f
	}
	return unicode.IsSpace(r) || unicode.IsControl(r) || r == '\u200b' || r == '\ufeff'
}

func isASCIILetter(b byte) bool { return b|0x20-'a' < 26 }

// isWordRune reports whether r is a letter, mark or digit of a script that puts spaces between words.
func isWordRune(r rune) bool {
	if r < utf8.RuneSelf {
		return isASCIILetter(byte(r)) || '0' <= r && r <= '9'
	}
	return (unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r)) && !isUnspaced(r)
}

// isUnspaced reports whether r is a Chinese or Japanese letter.
func isUnspaced(r rune) bool {
	return r >= 0x2e80 && (unicode.In(r, unicode.Han, unicode.Hiragana) || isKatakana(r))
}

func isKatakana(r rune) bool { return r == 'ー' || unicode.Is(unicode.Katakana, r) }

// isWideMark reports whether r is full-width punctuation, which carries its own spacing.
func isWideMark(r rune) bool {
	return (0x3001 <= r && r <= 0x30fb || 0xff01 <= r && r <= 0xff65) && (unicode.IsPunct(r) || unicode.IsSymbol(r))
}

func isApostrophe(r rune) bool { return r == '\'' || r == '’' }

func isQuote(r rune) bool {
	return strings.ContainsRune(`"'“”„‘’‚«»‹›「」『』`, r)
}

func isTerminal(r rune) bool { return strings.ContainsRune(".!?。！？؟।۔።", r) }

// isMark reports whether token is one character that satisfies is.
func isMark(token string, is func(rune) bool) bool {
	r, size := utf8.DecodeRuneInString(token)
	return size == len(token) && size > 0 && is(r)
}

// prefixLen returns the length of the longest prefix of s whose characters all satisfy is.
func prefixLen(s string, is func(rune) bool) int {
	for i, r := range s {
		if !is(r) {
			return i
		}
	}
	return len(s)
}

// capitalize puts the first letter of word in title case.
func capitalize(word string) string {
	r, size := utf8.DecodeRuneInString(word)
	if !unicode.IsLower(r) {
		return word
	}
	return string(unicode.ToTitle(r)) + word[size:]
}
