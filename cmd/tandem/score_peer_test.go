package main

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/tandem-mt/tandem/internal/fixture"
)

// awkwardText makes lines that probe the tokenisers, and edits them into plausible translations.
type awkwardText struct{ *rand.Rand }

func (a awkwardText) word() (word string) {
	pieces := strings.Split("a|b|the|The|cat|s|'s|'S|1|42|٣|½|.|.|,|...|-|--|'|\"|(|)|!|?|$|€|/|_|&|&amp;|&quot;|&lt;|&gt;|amp;|lt;|<skipped>|"+
		"Σ|ΟΔΟΣ|İ|ß|ẞ|ǅ|é|\u0301|’|“|…|—|中|文|。|，|（|の|カ|・|𠀀|😀|\U0001fae9|\u00a0|\u0085|\u001c|\u2028|\u3000|\u200b|\ufeff|\t|\r| ", "|")
	for range 1 + a.IntN(2)*a.IntN(4) {
		if r := rune(a.IntN(0x300 << a.IntN(8))); a.IntN(8) == 0 && unicode.IsGraphic(r) {
			word += string(r)
		} else {
			word += pieces[a.IntN(len(pieces))]
		}
	}
	return word
}

// edit replaces, drops, inserts and moves words.
func (a awkwardText) edit(words []string) []string {
	words = slices.Clone(words)
	for range a.IntN(2 + len(words)/4) {
		from := a.IntN(len(words) + 1)
		to := min(len(words), from+a.IntN(2<<a.IntN(6)))
		phrase := slices.Clone(words[from:to])
		if words = slices.Delete(words, from, to); a.IntN(3) == 0 {
			phrase = []string{a.word()}
		}
		words = slices.Insert(words, a.IntN(len(words)+1), phrase...)
	}
	return words
}

// write makes parallel files. A few lines are long enough to meet the bounds of TER's search.
func (a awkwardText) write(t *testing.T, lines int, paths ...string) {
	texts := make([]string, len(paths))
	for line := range lines {
		words := make([]string, a.IntN(12))
		if line%50 == 49 {
			words = make([]string, 30+a.IntN(30))
		}
		for i := range words {
			words[i] = a.word()
		}
		for i := range texts {
			if line == 0 {
				texts[i] = "No byte order mark. "
			}
			texts[i] += strings.Join(a.edit(words), " ") + "\n"
		}
	}
	for i, path := range paths {
		if err := os.WriteFile(path, []byte(texts[i]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// TestScoreAgainstSacreBLEU compares all that the two programs print for random Unicode text.
func TestScoreAgainstSacreBLEU(t *testing.T) {
	peer := fixture.Peer(t, "sacrebleu")
	t.Chdir(t.TempDir())
	awkwardText{rand.New(rand.NewPCG(1, 2))}.write(t, 150, "a", "b", "hyp", "new_1")
	prose := regexp.MustCompile(`(?s)(trials\n-+\n).*(\n-+\nMetric signatures)`) // each explains its tests in its own words
	for _, command := range []string{
		"a b -i hyp -sl -w 7",
		"a -i hyp -sl -w 7 -tok intl -lc -s floor -sv 0.3",
		"a -i hyp -sl -w 7 -l en-zh -s add-k -sh",
		"a b -i hyp -sl -w 7 -m chrf -cw 2 --chrf-lowercase",
		"a b -i hyp -sl -w 7 -m chrf --chrf-whitespace --chrf-eps-smoothing --chrf-beta 3 -b",
		"a b -i hyp -sl -w 7 -m ter",
		"a -i hyp -sl -w 7 -m ter --ter-normalized --ter-case-sensitive",
		"a -i hyp -sl -w 7 -m ter --ter-normalized --ter-asian-support --ter-no-punct",
		"a -i hyp -m chrf bleu --tok char -ci -cin 99 -w 2",
		"a -i hyp -m chrf bleu -tok none -f text -w 0",
		"a -i hyp new_1 -m chrf bleu -w 5",
		"a -i hyp new_1 -m chrf bleu -f text -pbs -pbsn 201",
		"a -i hyp new_1 b -f latex -par -parn 1100",
		"a -i hyp new_1 -m ter -par -w 3 -f text",
	} {
		t.Run(command, func(t *testing.T) {
			args := strings.Fields(command)
			printed, err := exec.Command(peer, args...).Output()
			if err != nil {
				t.Fatal(err)
			}
			want := strings.Split(prose.ReplaceAllString(string(printed), "$1$2"), "\n")
			got := strings.Split(prose.ReplaceAllString(runScore(t, "", args...), "$1$2"), "\n")
			if len(got) != len(want) {
				t.Fatalf("%d lines, want %d", len(got), len(want))
			}
			for i := range want {
				if got[i] != want[i] {
					t.Errorf("line %d:\ngot  %s\nwant %s", i+1, got[i], want[i])
				}
			}
		})
	}
}
