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

// These characters, emoji among them, are newer than Go's Unicode 15.0 tables. sacreBLEU's intl
// tokeniser knows them through Python's regex package.
var (
	recentNumbers = spans{
		{0x10d40, 0x10d49}, {0x116d0, 0x116e3}, {0x11bf0, 0x11bf9}, {0x11de0, 0x11de9}, {0x1246f, 0x1246f},
		{0x12475, 0x1247f}, {0x12550, 0x12686}, {0x16130, 0x16139}, {0x16d70, 0x16d79}, {0x16ff4, 0x16ff6},
		{0x1ccf0, 0x1ccf9}, {0x1e5f1, 0x1e5fa},
	}
	recentPunctuation = spans{
		{0x1b4e, 0x1b4f}, {0x1b7f, 0x1b7f}, {0x2e60, 0x2e63}, {0x10d6e, 0x10d6e}, {0x10ed0, 0x10ed0},
		{0x113d4, 0x113d5}, {0x113d7, 0x113d8}, {0x11be1, 0x11be1}, {0x16d6d, 0x16d6f}, {0x1e5ff, 0x1e5ff},
	}
	recentSymbols = spans{
		{0x20c1, 0x20c4}, {0x2427, 0x2429}, {0x2b96, 0x2b96}, {0x2ffc, 0x2fff}, {0x31e4, 0x31e5}, {0x31ef, 0x31ef},
		{0xfbc3, 0xfbd2}, {0xfd90, 0xfd91}, {0xfdc8, 0xfdce}, {0x10d8e, 0x10d8f}, {0x10ec9, 0x10eca},
		{0x10ed1, 0x10ed8}, {0x1cc00, 0x1ccef}, {0x1ccfa, 0x1ccfc}, {0x1cd00, 0x1ceb3}, {0x1ceba, 0x1ced0},
		{0x1ced2, 0x1ced4}, {0x1cedd, 0x1cefd}, {0x1d1eb, 0x1d1ff}, {0x1d253, 0x1d25a}, {0x1d25d, 0x1d25e},
		{0x1d260, 0x1d27f}, {0x1db00, 0x1db1c}, {0x1f1ae, 0x1f1ae}, {0x1f6d8, 0x1f6d9}, {0x1f777, 0x1f77a},
		{0x1f7da, 0x1f7db}, {0x1f7f1, 0x1f7ff}, {0x1f8b2, 0x1f8bb}, {0x1f8c0, 0x1f8c1}, {0x1f8d0, 0x1f8d8},
		{0x1fa54, 0x1fa57}, {0x1fa89, 0x1fa8f}, {0x1fabe, 0x1fabe}, {0x1fac6, 0x1fac6}, {0x1fac8, 0x1fac8},
		{0x1facc, 0x1facd}, {0x1fadc, 0x1fadd}, {0x1fadf, 0x1fadf}, {0x1fae9, 0x1faeb}, {0x1faef, 0x1faef},
		{0x1faf9, 0x1fafa}, {0x1fbcb, 0x1fbef}, {0x1fbfa, 0x1fbfa},
	}
)
