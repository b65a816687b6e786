package text

import "testing"

func FuzzEscape(f *testing.F) {
	f.Add(`&amp;lt; <s> ||| [it's] "x" &#124;`)
	f.Fuzz(func(t *testing.T, s string) {
		if got := Unescape(Escape(s)); got != s {
			t.Errorf("%q became %q", s, got)
		}
	})
}
