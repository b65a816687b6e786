package lm

import (
	"strings"
	"testing"
)

const sampleARPA = `\data\
ngram 1=4
ngram 2=2

\1-grams:
-2	<unk>
-99	<s>	-0.5
-1	</s>
-0.25	a	-0.125

\2-grams:
-0.75	<s> a
-0.5	a </s>

\end\
`

func TestARPADialects(t *testing.T) {
	want := tableOf(sampleARPA)
	for name, arpa := range map[string]string{
		"CRLF and BOM":     "\ufeff" + strings.ReplaceAll(sampleARPA, "\n", "\r\n"),
		"no final newline": strings.TrimSpace(sampleARPA),
		"spaces":           strings.NewReplacer("\t", "  ", "\n", " \n", "=", "=   ").Replace(sampleARPA),
		"preamble":         "made by hand\n\n" + sampleARPA,
		"no blank lines":   strings.ReplaceAll(sampleARPA, "\n\n", "\n"),
		"capital unknown":  strings.Replace(sampleARPA, "<unk>", "<UNK>", 1),
		"top back-off":     strings.Replace(sampleARPA, "<s> a", "<s> a\t0", 1),
	} {
		t.Run(name, func(t *testing.T) { requireSameTables(t, tableOf(arpaOf(t, modelOf(t, arpa))), want, 0) })
	}
	closed := modelOf(t, strings.NewReplacer("1=4", "1=3", "-2\t<unk>\n", "").Replace(sampleARPA))
	if score, _ := closed.Score(closed.NullState(), closed.Word("new")); score != missingUnknown {
		t.Errorf("without <unk> an unknown word scores %v", score)
	}
}

func TestARPAErrors(t *testing.T) {
	for _, c := range []struct{ old, changed, want string }{
		{`\data\`, "", "is not a language model"},
		{"ngram 2=2", "ngram 3=2", `:3: expected "ngram 2=COUNT"`},
		{"ngram 2=2", "ngram 2=4000000000", "over the limit"},
		{"ngram 2=2", "ngram 2=1", ":13: there are more 2-grams"},
		{"ngram 2=2", "ngram 2=3", "there are 2 2-grams, not 3"},
		{"-1\t</s>", "-1\tb", "the 1-grams lack </s>"},
		{"-0.25\ta", "-0.25\t<s>", `:9: the word "<s>" is listed twice`},
		{"a </s>", "<s> a", ":13: the n-gram is listed twice"},
		{"a </s>", "b </s>", `:13: the word "b" is not among`},
		{"a </s>", "a", ":13: expected a log probability"},
		{"-0.75", "0.75", `:12: "0.75" is not a log probability`},
		{"-0.75", "NaN", "is not a log probability"},
		{"-0.125", "-0,125", `:9: "-0,125" is not a back-off weight`},
		{`\2-grams:`, `\3-grams:`, `:11: expected \2-grams:`},
		{`\end\`, "", "truncated"},
		{`\end\`, "\\end\\\n" + sampleARPA, `:16: found "\\data\\" after \end\`},
	} {
		_, err := ReadARPA(t.Context(), strings.NewReader(strings.Replace(sampleARPA, c.old, c.changed, 1)), "test.arpa")
		if err == nil || !strings.Contains(err.Error(), c.want) || !strings.HasPrefix(err.Error(), "test.arpa") {
			t.Errorf("with %q: error %v, want %q", c.changed, err, c.want)
		}
	}
}

func FuzzReadARPA(f *testing.F) {
	f.Add(sampleARPA)
	f.Add(arpaOf(f, trained(f, 4, zipfText(5, 3, 6))))
	f.Fuzz(func(t *testing.T, arpa string) {
		if m, err := ReadARPA(t.Context(), strings.NewReader(arpa), "test.arpa"); err == nil {
			for _, variant := range variants(t, closing(t, m)) {
				exercise(variant)
			}
		}
	})
}
