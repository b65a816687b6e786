package lm

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/internal/fixture"
)

func referenceLines(t *testing.T, name string) []string {
	return must(corpus.ReadLines(fixture.Shared(t, "reference/smt/kenlm/"+name+".gz")))
}

// requireQueryOutput compares a model's scores with what KenLM's query printed for the same lines.
func requireQueryOutput(t *testing.T, m *Model, lines, printed []string) {
	t.Helper()
	var all Total
	for i, line := range lines {
		words := m.AppendSentence(nil, line)
		got := Sum(words, m.ScoreSentences(nil, words, m.BeginState()))
		all.Add(got)
		var score float64
		var oovs int64
		must(fmt.Sscanf(printed[i], "Total: %g OOV: %d", &score, &oovs))
		if !near(got.Score(), score, 1e-4) || got.OOVs != oovs {
			t.Fatalf("line %d: %+v, want %s", i+1, got, printed[i])
		}
	}
	var including, excluding float64
	must(fmt.Sscanf(printed[len(lines)], "Perplexity including OOVs:\t%g", &including))
	must(fmt.Sscanf(printed[len(lines)+1], "Perplexity excluding OOVs:\t%g", &excluding))
	if !near(all.Perplexity(), including, 1e-4) || !near(all.KnownPerplexity(), excluding, 1e-4) {
		t.Errorf("perplexities %v and %v, want %v and %v", all.Perplexity(), all.KnownPerplexity(), including, excluding)
	}
}

func TestAgreesWithLmplz(t *testing.T) {
	train, val := referenceLines(t, "train.en"), referenceLines(t, "val.en")
	for name, opts := range map[string]Options{"3gram": optionsOf(3), "5gram": optionsOf(5), "5gram-prune001": optionsOf(5, 0, 0, 1)} {
		t.Run(name, func(t *testing.T) {
			ours, theirs := arpaOf(t, estimate(t, opts, train)), strings.Join(referenceLines(t, name+".arpa"), "\n")
			requireSameTables(t, tableOf(ours), tableOf(theirs), 2e-6)
			for _, m := range append(variants(t, modelOf(t, theirs)), modelOf(t, ours)) {
				requireQueryOutput(t, m, val, referenceLines(t, name+".val.scores"))
			}
		})
	}
}

func TestWordScoresAgreeWithKenLM(t *testing.T) {
	m, val := trained(t, 5, referenceLines(t, "train.en")), referenceLines(t, "val.en")
	for i, printed := range referenceLines(t, "5gram.val50.words")[:50] {
		columns, words := strings.Split(printed, "\t"), m.AppendSentence(nil, val[i])
		for k, got := range m.ScoreSentences(nil, words, m.BeginState()) {
			var id Word
			var want Result
			must(fmt.Sscan(columns[k][strings.LastIndex(columns[k], "=")+1:], &id, &want.Length, &want.Score))
			if words[k] != id || got.Length != want.Length || !near(float64(got.Score), float64(want.Score), 1e-5) {
				t.Fatalf("line %d: word %d scores %v, want %s", i+1, words[k], got, columns[k])
			}
		}
	}
}

func TestKenLMLoadsOurFiles(t *testing.T) {
	query := fixture.Peer(t, "query")
	a, b := twoDomains(1, 500, 500)
	pruned := estimate(t, optionsOf(5, 1, 1, 2), append(a, "<s> </s> <unk> <s> </s> <unk>"))
	mix := closing(t, must(Interpolate(t.Context(), []*Model{trained(t, 3, a), trained(t, 4, b)}, []float64{1, 2})))
	test := zipfText(9, 100, 80)
	for _, arpa := range []string{arpaOf(t, pruned), arpaOf(t, mix)} {
		path := filepath.Join(t.TempDir(), "model.arpa")
		if err := os.WriteFile(path, []byte(arpa), 0o600); err != nil {
			t.Fatal(err)
		}
		cmd := exec.Command(query, "-v", "sentence", "-v", "summary", path)
		cmd.Stdin = strings.NewReader(strings.Join(test, "\n") + "\n")
		requireQueryOutput(t, modelOf(t, arpa), test, strings.Split(string(must(cmd.Output())), "\n"))
	}
}
