package stem_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tandem-mt/tandem/core/stem"
)

func ExampleNew() {
	german, _ := stem.New("de")
	fmt.Println(german("Häuser"), german("Hauses"))
	// Output: haus haus
}

func TestStems(t *testing.T) {
	for _, c := range []struct{ lang, word, want string }{
		{"en", "Running", "run"}, {"en-GB", "having", "have"}, {"fr", "continuellement", "continuel"},
		{"es", "canciones", "cancion"}, {"ru", "книгами", "книг"}, {"sv", "flickorna", "flick"},
		{"pt_BR", "meninas", "menin"}, {"it", "abbandonata", "abbandon"}, {"nl", "boeken", "boek"},
		{"tr", "kitaplar", "kitap"}, {"fi", "talossa", "talo"}, {"en", "'", "'"},
	} {
		stemmer, err := stem.New(c.lang)
		if err != nil {
			t.Fatal(err)
		}
		if got := stemmer(c.word); got != c.want {
			t.Errorf("%s: stem of %q is %q, want %q", c.lang, c.word, got, c.want)
		}
	}
}

func TestUnknownLanguage(t *testing.T) {
	if _, err := stem.New("sw"); err == nil || !strings.Contains(err.Error(), "de, en") {
		t.Errorf("got %v, want an error that lists the languages", err)
	}
}

func FuzzStem(f *testing.F) {
	for _, word := range []string{"", "'s", "'s'", "ß", "ies", "été", "ért", "ся", "وال", "\xff", "yy", "gué"} {
		f.Add(word)
	}
	f.Fuzz(func(t *testing.T, word string) {
		for _, lang := range stem.Languages() {
			stemmer, _ := stem.New(lang)
			if got := stemmer(word); (got == "") != (word == "") || !utf8.ValidString(got) {
				t.Errorf("%s: stem of %q is %q", lang, word, got)
			}
		}
	})
}
