package marian

import (
	"errors"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/internal/fixture"
)

// peerResult is what testdata/peer.py makes of a pair.
type peerResult struct {
	Logits      [][]float64
	LogProb     float64
	Greedy      string
	CTranslate2 *float64 // its LogProb
}

// TestAgainstTransformers starts Python once for both directions, since its imports take most of the time.
func TestAgainstTransformers(t *testing.T) {
	python, work, models := fixture.Peer(t, "python3"), t.TempDir(), toyModels()
	var pairs strings.Builder
	for _, pair := range toyText() {
		pairs.WriteString(pair.Source + "\t" + pair.Target + "\n")
	}
	write(work, "pairs.tsv", pairs.String())
	for name, c := range models {
		dir := filepath.Join(work, "export", name)
		check(os.MkdirAll(dir, 0o777))
		check(Export(c, dir))
	}
	output, err := exec.Command(python, "testdata/peer.py", work).CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 77 {
		t.Skipf("needs a python3 with transformers, torch and sentencepiece: %s", output)
	} else if err != nil {
		t.Fatalf("%v: %s", err, output)
	}

	imports := must(filepath.Glob(filepath.Join(work, "import", "*.json")))
	if len(imports) < 15 {
		t.Fatalf("transformers wrote %d checkpoints", len(imports))
	}
	for _, path := range imports {
		dir := strings.TrimSuffix(path, ".json")
		t.Run("import/"+filepath.Base(dir), func(t *testing.T) {
			c, err := Import(dir)
			if err != nil {
				t.Fatal(err)
			}
			compareLogits(t, c, compareOutput(t, c, path, 0))
		})
	}
	for name, c := range models {
		// The first pair has a language tag, which MarianTokenizer cuts off and learned subwords do not.
		t.Run("export/"+name, func(t *testing.T) { compareOutput(t, c, filepath.Join(work, "export", name+".json"), 1) })
	}
}

// compareOutput checks the greedy translations and the scores of the toy pairs, from the given one on.
func compareOutput(t *testing.T, c Checkpoint, path string, first int) (results []peerResult) {
	check(readJSON(path, &results))
	lines, scores := greedy(c), logProbs(c)
	for i := first; i < len(lines); i++ {
		want := results[i]
		if lines[i] != strings.Join(strings.Fields(want.Greedy), " ") {
			t.Errorf("pair %d: translated as %q, and by transformers as %q", i, lines[i], want.Greedy)
		}
		if !near(scores[i], want.LogProb) {
			t.Errorf("pair %d: log-probability %v, and in transformers %v", i, scores[i], want.LogProb)
		}
		if want.CTranslate2 != nil && !near(scores[i], *want.CTranslate2) {
			t.Errorf("pair %d: log-probability %v, and in CTranslate2 %v", i, scores[i], *want.CTranslate2)
		}
	}
	t.Logf("%q", lines)
	return results
}

func compareLogits(t *testing.T, c Checkpoint, results []peerResult) {
	v, worst := c.Vocabularies, 0.0
	end, _ := v.Target.ID(unknownPiece) // first in the checkpoint, unless </s> is
	if end == 1 {
		end = 0
	}
	for i, pair := range toyPairs() {
		got := must(c.Logits(v.Source.NewEncoder().Encode(nil, pair.Source), v.Target.NewEncoder().Encode(nil, pair.Target)))
		for _, row := range results[i].Logits {
			row[0], row[end] = row[end], row[0]
		}
		want := slices.Concat(results[i].Logits...)
		if len(got) != len(want) {
			t.Fatalf("pair %d: %d logits, and in transformers %d", i, len(got), len(want))
		}
		for j := range want {
			worst = max(worst, math.Abs(float64(got[j])-want[j]))
		}
	}
	if t.Logf("logits differ by up to %.1e", worst); !near(worst, 0) {
		t.Fail()
	}
}
