package text

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// JoinSentences leaves out empty sentences, and puts a space after each of the others but the last,
// unless it ends in a mark such as "。", which carries its own.
func JoinSentences(sentences ...string) string {
	var line strings.Builder
	gap := ""
	for _, s := range sentences {
		if s == "" {
			continue
		}
		line.WriteString(gap + s)
		last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(s, "”’"))
		kind := width.LookupRune(last).Kind()
		if gap = " "; unicode.IsPunct(last) && (kind == width.EastAsianWide || kind == width.EastAsianFullwidth) {
			gap = ""
		}
	}
	return line.String()
}
