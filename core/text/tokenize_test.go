package text

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/internal/fixture"
)

func ExampleTokenizer() {
	english := NewTokenizer("en")
	tokens := english.Tokenize(`Dr. Lee's answer: "It costs $1,200."`)
	fmt.Println(strings.Join(tokens, " "))
	fmt.Println(english.Detokenize(tokens))
	// Output:
	// Dr. Lee 's answer : " It costs $ 1,200 . "
	// Dr. Lee's answer: "It costs $1,200."
}

func TestTokenizeAndBack(t *testing.T) {
	for _, c := range [][3]string{
		{"en", "", ""},
		{"en", "Don't, O'Brien: it’s the boys' 'den'.", "Don 't , O'Brien : it ’s the boys ' ' den ' ."},
		{"en", "No. 5 said No. J. Doe left the U.S. Then... what?!", "No. 5 said No . J. Doe left the U.S. Then ... what ? !"},
		{"en", "At 10:30 AT&T fell .5% (2.5%-3%) to -4°C in 2001–2003.", "At 10:30 AT&T fell .5 % ( 2.5 % -3 % ) to -4 ° C in 2001 – 2003 ."},
		{"en", "See (https://x.org/a_(b)?q=1&r=2), www.x.org/a or a.b+c@x.org.", "See ( https://x.org/a_(b)?q=1&r=2 ) , www.x.org/a or a.b+c@x.org ."},
		{"en", `Not now," he said, “and/or never.”`, `Not now , " he said , “ and / or never . ”`},
		{"en-GB", "@ann likes #tags 👩🏽‍🚀 🇩🇪 🇫🇷", "@ann likes #tags 👩🏽‍🚀 🇩🇪 🇫🇷"},
		{"de", "Am 3. Mai kam z.B. Prof. Roth bzw. Karl II. Sie blieb bis 2020. Gut.", "Am 3. Mai kam z.B. Prof. Roth bzw. Karl II. Sie blieb bis 2020 . Gut ."},
		{"de_DE", "„Geht's ‚so‘?“, fragte der »Tatort«-Star für 3,50 €.", "„ Geht's ‚ so ‘ ? “ , fragte der » Tatort « -Star für 3,50 € ."},
		{"de", "Ein- und Aus\u00adgang Nr. 3.", "Ein- und Aus\u00adgang Nr. 3 ."},
		{"fr", "« L'homme qu’il voit », dit M. Roy : 5 % !", "« L' homme qu’ il voit » , dit M. Roy : 5 % !"},
		{"es", "¿Qué dijo la Sra. Gil? «¡Sí!»", "¿ Qué dijo la Sra. Gil ? « ¡ Sí ! »"},
		{"zh", "他说：“我有3个iPhone。”", "他 说 ： “ 我 有 3 个 iPhone 。 ”"},
		{"ja", "コーヒーを飲む。", "コーヒー を 飲 む 。"},
		{"hi", "यह किताब है।", "यह किताब है ।"},
		{"ko", "안녕 하세요.", "안녕 하세요 ."},
	} {
		tokenizer := NewTokenizer(c[0])
		if got := strings.Join(tokenizer.Tokenize(c[1]), " "); got != c[2] {
			t.Errorf("got  %s\nwant %s", got, c[2])
		}
		if got := tokenizer.Detokenize(Fields(c[2])); got != c[1] {
			t.Errorf("got  %s\nwant %s", got, c[1])
		}
	}
}

func TestNothingIsEscaped(t *testing.T) {
	got := NewTokenizer("en").Tokenize("a|||b\u00a0<s>\t[&amp;]\u2028@@")
	if want := Fields("a | | | b < s > [ & amp ; ] @ @"); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestRealTextComesBack(t *testing.T) {
	for _, set := range []string{"multi30k/val", "general/dev"} {
		for _, lang := range []string{"de", "en"} {
			lines, err := corpus.ReadLines(fixture.Shared(t, "data/"+set+"."+lang+".gz"))
			if err != nil {
				t.Fatal(err)
			}
			tokenizer, same := NewTokenizer(lang), 0
			for _, line := range lines {
				if tokenizer.Detokenize(tokenizer.Tokenize(line)) == line {
					same++
				}
			}
			if same*100 < len(lines)*98 {
				t.Errorf("%s.%s: %d of %d lines", set, lang, same, len(lines))
			}
		}
	}
}

func TestSentences(t *testing.T) {
	for _, c := range [][2]string{
		{"en", `Dr. Lee left. |"Why?" he asked. |He said "Go." |(So it goes.) |The end`},
		{"de", "Am 3. Mai kam er. |„Gut!“, sagte sie. |„Ja.“ |Nein?!"},
		{"fr", "« Oui. » |Il part ! |Bon."},
		{"zh", "他说：“好。”|我走了！|好"},
	} {
		want := strings.Split(strings.ReplaceAll(c[1], " |", "|"), "|")
		if got := NewTokenizer(c[0]).Sentences(strings.ReplaceAll(c[1], "|", "")); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestSplit(t *testing.T) {
	for line, want := range map[string]string{
		"Hi. You.":               "Hi. You.",
		"Hi. You. A b c d.":      "Hi.|You.|A b c d.",
		"a b, c d e f; g h, i j": "a b,|c d e f;|g h, i j",
		"a b c d e f g h":        "a b c d|e f g h",
	} {
		if got := strings.Join(NewTokenizer("en").Split(line, 4, CountFields), "|"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func FuzzNoCharacterIsLost(f *testing.F) {
	f.Add("en", `It's "a.b@c.de", at http://x.y/(z)... No. 5`, uint8(7))
	f.Add("fr", "« L'été\u00a0! » 語。👩🏽‍🚀", uint8(0))
	f.Fuzz(func(t *testing.T, lang, line string, limit uint8) {
		if !utf8.ValidString(line) {
			return
		}
		visible := func(parts ...string) string {
			return strings.Join(strings.FieldsFunc(strings.Join(parts, ""), isBlank), "")
		}
		tokenizer := NewTokenizer(lang)
		tokens := tokenizer.Tokenize(line)
		if strings.Join(tokens, "") != visible(line) || !slices.Equal(Fields(strings.Join(tokens, " ")), tokens) {
			t.Errorf("tokens %q", tokens)
		}
		if joined := tokenizer.Detokenize(tokens); visible(joined) != visible(line) {
			t.Errorf("detokenised as %q", joined)
		}
		parts := tokenizer.Split(line, int(limit)+1, utf8.RuneCountInString)
		tooLong := func(part string) bool { return utf8.RuneCountInString(part) > int(limit)+1 }
		if len(parts) == 0 || visible(parts...) != visible(line) || slices.ContainsFunc(parts, tooLong) {
			t.Errorf("split into %q", parts)
		}
	})
}
