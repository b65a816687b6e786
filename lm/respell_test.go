package lm

import (
	"strings"
	"testing"
)

func TestRespellKeepsScoresAndTokensApart(t *testing.T) {
	const arpa = "\\data\\\nngram 1=5\n\\1-grams:\n-1 <s>\n-2 </s>\n-3 a\n-4 A\n-5 B\n\\end\\\n"
	m, err := ReadARPA(t.Context(), strings.NewReader(arpa), "arpa")
	if err != nil {
		t.Fatal(err)
	}
	defer m.Close()
	lower, err := m.Respell(strings.ToLower)
	if err != nil {
		t.Fatal(err)
	}
	for token, want := range map[string]float32{"a": -4, "a_": -3, "b": -5, "B": missingUnknown} {
		if got, _ := lower.Score(lower.NullState(), lower.Word(token)); got != want {
			t.Errorf("%s: got %g, want %g", token, got, want)
		}
	}
}
