package synthetic

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/text"
)

func generate(t *testing.T, name string) []corpus.Pair {
	t.Helper()
	pairs, err := Generate(name)
	if err != nil {
		t.Fatal(err)
	}
	return pairs
}

func TestSetsAreDisjointAndMadeOfTheirDomains(t *testing.T) {
	seen := map[string]bool{}
	for name, size := range map[string]int{"train": 6000, "dev": 200, "test": 300} {
		pairs, everyday, medical := generate(t, name), generate(t, "everyday-"+name), generate(t, "medical-"+name)
		if len(pairs) != size || len(everyday) != size/2 || len(medical) != size/2 {
			t.Fatalf("%s has %d, %d and %d pairs", name, len(pairs), len(everyday), len(medical))
		}
		for i, pair := range pairs {
			if seen[pair.Source] || pair != [][]corpus.Pair{everyday, medical}[i%2][i/2] {
				t.Fatalf("%s:%d is repeated or not in its domain's set: %v", name, i+1, pair)
			}
			seen[pair.Source] = true
		}
	}
	if _, err := Generate("medical"); err == nil || !strings.Contains(err.Error(), "medical-train") {
		t.Errorf("an unknown name: %v", err)
	}
}

// The demo's scores depend on the exact text.
func TestTextIsFixed(t *testing.T) {
	sum := sha256.Sum256(fmt.Append(nil, generate(t, "train"), generate(t, "dev"), generate(t, "test")))
	if got := fmt.Sprintf("%x", sum[:8]); got != "2511baee8d98b32c" {
		t.Errorf("the hash is %s", got)
	}
}

func TestTextIsTidyAndLongTailed(t *testing.T) {
	counts := map[string]int{}
	for _, pair := range generate(t, "train") {
		for lang, line := range map[string]string{SourceLang: pair.Source, TargetLang: pair.Target} {
			tokenizer := text.NewTokenizer(lang)
			if strings.ContainsAny(line, "_|/+") || strings.Contains(line, ",,") || tokenizer.Detokenize(tokenizer.Tokenize(line)) != line {
				t.Fatal(line)
			}
		}
		for _, word := range text.Fields(pair.Source) {
			counts[strings.Trim(word, ".,?")]++
		}
	}
	rare := 0
	for _, count := range counts {
		if count <= 2 {
			rare++
		}
	}
	if len(counts) < 2000 || rare < len(counts)/5 {
		t.Errorf("%d German words, of which %d are rare", len(counts), rare)
	}
}

func TestGermanDeclension(t *testing.T) {
	list := nouns([][]string{{"m", "Mann", "Männer", ""}, {"w+", "Kunde", "-n", ""}, {"n", "Kind", "-er", ""}})
	for i, want := range []string{
		"ein alter Mann, einen alten Mann, einem alten Mann, eines alten Mannes",
		"ein alter Kunde, einen alten Kunden, einem alten Kunden, eines alten Kunden",
		"ein altes Kind, ein altes Kind, einem alten Kind, eines alten Kindes",
		"eine alte Kundin, eine alte Kundin, einer alten Kundin, einer alten Kundin",
	} {
		var got []string
		for c := range genitive + 1 {
			article, ending := einWord("ein", c, list[i].gender)
			got = append(got, join(article, "alt"+ending, list[i].decline(c, list[i].gender)))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("got %q, want %s", got, want)
		}
	}
	if got := list[0].decline(dative, plural); got != "Männern" {
		t.Error(got)
	}
}

func TestEnglishConjugation(t *testing.T) {
	for entry, want := range map[string]englishVerb{
		"carry_out":           {"carry out", "carries out", "carried out", "carried out"},
		"catch/caught":        {"catch", "catches", "caught", "caught"},
		"take_off/took/taken": {"take off", "takes off", "took off", "taken off"},
	} {
		if got := conjugate(entry); got != want {
			t.Errorf("%s: %v", entry, got)
		}
	}
}

func TestWordOrder(t *testing.T) {
	c := clause{subject: nounPhrase{both: both{de: "er"}}, finite: "macht", particle: "auf", middle: "die Tür"}
	got := []string{c.second(), c.inverted(), c.final()}
	if !slices.Equal(got, []string{"er macht die Tür auf", "macht er die Tür auf", "er die Tür aufmacht"}) {
		t.Error(got)
	}
}
