package conformance

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tandem-mt/tandem/core/protocol"
)

func languages() protocol.Languages { return protocol.Languages{Source: "de", Target: "en"} }

type pair struct{ source, target string }

// sample makes up n different pairs, from one to a dozen words long.
func sample(n int, seed uint64) (pairs []pair) {
	slots := [][]pair{
		{{"Der Hund", "The dog"}, {"Eine Frau", "A woman"}, {"Das Kind", "The child"}, {"Ein alter Mann", "An old man"}, {"Jürgen", "Jürgen"}},
		{{"sieht", "sees"}, {"sucht", "looks for"}, {"kauft", "buys"}, {"malt", "paints"}, {"trägt", "carries"}},
		{{"einen Ball", "a ball"}, {"3 Äpfel", "3 apples"}, {"das große Haus", "the big house"}, {"12 Bücher", "12 books"}},
		{{"im Park", "in the park"}, {"am Fluss", "by the river"}, {"auf der Straße", "in the street"}, {"mit Freunden", "with friends"}},
		{{"und lacht", "and laughs"}, {"und singt", "and sings"}, {"für 5 Euro", "for 5 euros"}},
	}
	random := rand.New(rand.NewPCG(seed, 0))
	for len(pairs) < n {
		var source, target []string
		for _, slot := range slots[:1+random.IntN(len(slots))] {
			words := slot[random.IntN(len(slot))]
			source, target = append(source, words.source), append(target, words.target)
		}
		if p := (pair{strings.Join(source, " ") + ".", strings.Join(target, " ") + "."}); !slices.Contains(pairs, p) {
			pairs = append(pairs, p)
		}
	}
	return pairs
}

// noisySample also has pairs that are wrong, and text that breaks careless code.
func noisySample() []pair {
	pairs := sample(120, 1)
	for i := 3; i < len(pairs); i += 7 {
		pairs[i].target = []string{pairs[i].source, pairs[i-1].target, fmt.Sprint(i), strings.Repeat(pairs[i].target+" ", 6) + "Yes."}[i%4]
	}
	return append(pairs, pair{"", "Nothing."}, pair{"Nichts.", ""}, pair{"a\tb \"c\" ||| <s> &amp;", "a\tb \"c\" ||| <s> &amp;!"},
		pair{"Zeile\u2028und\u0085Seite\f 😀", "line\u2028and\u0085page\f 😀"})
}

// pick returns the items at some indices.
func pick[T any](items []T, indices []int) []T {
	picked := make([]T, len(indices))
	for i, index := range indices {
		picked[i] = items[index]
	}
	return picked
}

func shuffle(n int) []int { return rand.New(rand.NewPCG(1, 1)).Perm(n) }

func sides(pairs []pair) (source, target []string) {
	for _, p := range pairs {
		source, target = append(source, p.source), append(target, p.target)
	}
	return source, target
}

func (r *run) writeLines(lines []string) (string, error) {
	dir, err := os.MkdirTemp(r.dir, "")
	path := filepath.Join(dir, "text")
	if err == nil {
		err = os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o666)
	}
	return path, err
}

func (r *run) writeCorpus(pairs []pair) (protocol.Input, error) {
	sources, targets := sides(pairs)
	source, sourceErr := r.writeLines(sources)
	target, targetErr := r.writeLines(targets)
	return protocol.Input{Source: source, Target: target, Languages: languages()}, cmp.Or(sourceErr, targetErr)
}

func readLines(path string) (lines []string, _ error) {
	data, err := os.ReadFile(path)
	for line := range strings.Lines(string(data)) {
		lines = append(lines, strings.TrimSuffix(line, "\n"))
	}
	return lines, err
}
