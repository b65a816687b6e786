package text

import "strings"

var (
	escaper = strings.NewReplacer("&", "&amp;", "|", "&#124;", "<", "&lt;", ">", "&gt;", "'", "&apos;", `"`, "&quot;", "[", "&#91;", "]", "&#93;")

	unescaper = strings.NewReplacer("&amp;", "&", "&#124;", "|", "&lt;", "<", "&gt;", ">", "&apos;", "'", "&quot;", `"`, "&#91;", "[", "&#93;", "]")
)

// Escape writes the characters that Moses reserves, & | < > ' " [ ], as its tokeniser does.
func Escape(s string) string { return escaper.Replace(s) }

// Unescape is the inverse of [Escape].
func Unescape(s string) string {
	if !strings.Contains(s, "&") {
		return s
	}
	return unescaper.Replace(s)
}
