package eval

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Published scores rest on Python's notions of white space and lower case, not on Go's.

func isSpace(r rune) bool { return unicode.IsSpace(r) || 0x1c <= r && r <= 0x1f }

// TrimEnd removes the trailing white space that every metric ignores.
func TrimEnd(line string) string { return strings.TrimRightFunc(line, isSpace) }

// clean trims the end of a line and, if asked, puts it in lower case.
func clean(line string, lowercase bool) string {
	line = TrimEnd(line)
	if lowercase {
		return lower(line)
	}
	return line
}

// lower applies Unicode's full lower-case mapping, which goes beyond strings.ToLower for two letters.
func lower(line string) string {
	if !strings.Contains(line, "Σ") && !strings.Contains(line, "İ") {
		return strings.ToLower(line)
	}
	var out strings.Builder
	for i, r := range line {
		switch {
		case r == 'İ':
			out.WriteString("i\u0307")
		case r == 'Σ' && endsWord(line[:i], line[i+len("Σ"):]):
			out.WriteRune('ς')
		default:
			out.WriteRune(unicode.ToLower(r))
		}
	}
	return out.String()
}

// endsWord is Unicode's Final_Sigma condition on the text around a letter.
func endsWord(before, after string) bool {
	before = strings.TrimRightFunc(before, isCaseIgnorable)
	after = strings.TrimLeftFunc(after, isCaseIgnorable)
	last, _ := utf8.DecodeLastRuneInString(before)
	next, _ := utf8.DecodeRuneInString(after)
	return isCased(last) && !isCased(next)
}

func isCased(r rune) bool {
	return unicode.In(r, unicode.Lu, unicode.Ll, unicode.Lt, unicode.Other_Lowercase, unicode.Other_Uppercase)
}

func isCaseIgnorable(r rune) bool {
	const withinWords = "'.:\u00b7\u0387\u055f\u05f4\u2018\u2019\u2024\u2027\ufe13\ufe52\ufe55\uff07\uff0e\uff1a"
	return strings.ContainsRune(withinWords, r) || unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf, unicode.Lm, unicode.Sk)
}

// spans is a set of characters, as ascending pairs of the first and last of a range.
type spans [][2]rune

func (s spans) contains(r rune) bool {
	for _, span := range s {
		if r <= span[1] {
			return r >= span[0]
		}
	}
	return false
}
