package phrase

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/text"
	"github.com/tandem-mt/tandem/internal/fixture"
)

func referenceLines(t *testing.T, name string) []string {
	t.Helper()
	lines, err := corpus.ReadLines(fixture.Shared(t, "reference/smt/"+name+".gz"))
	if err != nil {
		t.Fatal(err)
	}
	return lines
}

func referenceCorpus(t *testing.T) *Corpus {
	pairs, links := referenceLines(t, "align/pairs.de-en"), referenceLines(t, "align/atools.grow-diag-final-and")
	c := NewCorpus(text.NewVocab(), text.NewVocab())
	for i := range 1000 {
		f, e, _ := strings.Cut(pairs[i], " ||| ")
		addPair(t, c, f, e, links[i])
	}
	return c
}

// checkScores compares logs with probabilities that were printed with few digits.
func checkScores(t *testing.T, line string, got []float32, column string, tolerance float64) {
	t.Helper()
	want := text.Fields(column)
	if len(got) != len(want) {
		t.Fatalf("%s: got %d scores", line, len(got))
	}
	for i, field := range want {
		p, err := strconv.ParseFloat(field, 64)
		if err != nil || math.Abs(math.Log(p)-float64(got[i])) > tolerance {
			t.Fatalf("%s: score %d is %g", line, i, math.Exp(float64(got[i])))
		}
	}
}

func TestTablesMatchMoses(t *testing.T) {
	c := referenceCorpus(t)
	for name, goodTuring := range map[string]bool{"phrase-table": false, "phrase-table.good-turing": true} {
		table, pairs := build(t, c, Options{MaxLength: 5, GoodTuring: goodTuring, Reordering: []Reordering{WordMSD, HierMSLR}})
		lines := referenceLines(t, "phrases/"+name)
		if pairs != len(lines) {
			t.Errorf("%s: got %d pairs, want %d", name, pairs, len(lines))
		}
		for _, line := range lines {
			columns := strings.Split(line, " ||| ")
			e := find(t, table, columns[0], columns[1])
			checkScores(t, line, e.Scores, columns[2], 5e-4) // Moses rounds word probabilities to 7 decimals
			var links []string
			for _, l := range e.Links {
				links = append(links, fmt.Sprintf("%d-%d", l.Source, l.Target))
			}
			counts := text.Fields(columns[4])
			if strings.Join(links, " ") != columns[3] || counts[0] != fmt.Sprint(e.TargetCount) || counts[2] != fmt.Sprint(e.Count) {
				t.Fatalf("%s: got links %v and count %d", line, links, e.Count)
			}
		}
		for model, span := range map[string][2]int{"wbe-msd": {0, 6}, "hier-mslr": {6, 14}} {
			for _, line := range referenceLines(t, "phrases/reordering-table."+model+"-bidirectional-fe") {
				columns := strings.Split(line, " ||| ")
				checkScores(t, line, find(t, table, columns[0], columns[1]).Reordering[span[0]:span[1]], columns[2], 1e-5)
			}
		}
	}
}

func TestLexiconMatchesMoses(t *testing.T) {
	c := referenceCorpus(t)
	l, vocabs := new(lexicon), [2]*text.Vocab{c.Source, c.Target}
	l.add(c)
	for name, s := range map[string]side{"lex.e2f": source, "lex.f2e": target} {
		lines, rows := referenceLines(t, "phrases/"+name), len(l.pairs)
		for _, count := range slices.Concat(l.unaligned[:]...) {
			rows += int(min(count, 1))
		}
		if rows != len(lines) {
			t.Errorf("%s: got %d word pairs, want %d", name, rows, len(lines))
		}
		for _, line := range lines {
			fields := text.Fields(line)
			word, ok := vocabs[s].ID(fields[0])
			given, _ := vocabs[1-s].ID(fields[1]) // NULL is in no vocabulary
			want, _ := strconv.ParseFloat(fields[2], 64)
			var got float64
			if ok {
				got = l.probability(s, word, given)
			} else { // no phrase score uses the probability of NULL
				got = float64(l.unaligned[1-s][given]) / float64(l.totals[1-s][given])
			}
			if math.Abs(got-want) > 1e-7 {
				t.Fatalf("%s: %s: got %g", name, line, got)
			}
		}
	}
}
