package main

import (
	"encoding/json"
	"io"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/eval"
	"github.com/tandem-mt/tandem/internal/fixture"
)

// runScore returns what tandem score prints, with the version that sacreBLEU would sign.
func runScore(t *testing.T, stdin string, args ...string) string {
	t.Helper()
	var out strings.Builder
	cmd := scoreCommands()[0]
	cmd.SetArgs(args)
	cmd.SetIn(strings.NewReader(stdin))
	cmd.SetOut(&out)
	cmd.SetErr(io.Discard)
	if err := cmd.ExecuteContext(t.Context()); err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(out.String(), eval.Version, "2.6.0")
}

type recordedScore struct {
	Score, Mean, CI float64
	PValue          float64 `json:"p_value"`
}

type recordedResult struct {
	recordedScore
	Name, Signature, Text string
	Scores                []float64
	Systems               []recordedScore
}

// TestScoreRecordedCases replays command lines whose results under sacreBLEU 2.6.0 are on file.
func TestScoreRecordedCases(t *testing.T) {
	t.Chdir(fixture.Shared(t, "reference/metrics"))
	recorded, err := os.ReadFile("expected.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	cases := 0
	for line := range strings.Lines(string(recorded)) {
		var c struct {
			ID, Kind string
			Args     []string
			Results  []recordedResult
		}
		decodeScores(t, line, &c)
		cases++
		t.Run(c.ID, func(t *testing.T) {
			precise := runScore(t, "", append(c.Args, "-w", "12")...)
			switch c.Kind {
			case "sentence":
				checkSentenceScores(t, precise, c.Results[0])
			case "paired-bs", "paired-ar":
				checkPairedScores(t, precise, runScore(t, "", append(c.Args, "-f", "text")...), c.Results)
			default:
				checkCorpusScores(t, precise, runScore(t, "", append(c.Args, "-f", "text")...), c.Results)
			}
		})
	}
	if cases != 107 {
		t.Errorf("%d cases, want 107", cases)
	}
}

func decodeScores(t *testing.T, text string, into any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), into); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
}

// check allows for sacreBLEU's resampling in single precision.
func (want recordedScore) check(t *testing.T, name string, got recordedScore) {
	t.Helper()
	if math.Abs(got.Score-want.Score) > 1e-9 || got.PValue != want.PValue ||
		math.Abs(got.Mean-want.Mean) > 1e-4 || math.Abs(got.CI-want.CI) > 1e-4 {
		t.Errorf("%s: got %+v, want %+v", name, got, want)
	}
}

func checkCorpusScores(t *testing.T, precise, text string, results []recordedResult) {
	var got []struct {
		Score float64
		Mean  float64 `json:"confidence_mean"`
		CI    float64 `json:"confidence_var"`
	}
	if len(results) == 1 {
		precise = "[" + precise + "]"
	}
	decodeScores(t, precise, &got)
	for i, want := range results {
		want.check(t, want.Name, recordedScore{Score: got[i].Score, Mean: got[i].Mean, CI: got[i].CI})
		if line := strings.TrimSpace(strings.Split(text, "\n")[i]); line != want.Text {
			t.Errorf("got  %s\nwant %s", line, want.Text)
		}
	}
}

func checkSentenceScores(t *testing.T, precise string, want recordedResult) {
	lines := strings.Split(strings.TrimSpace(precise), "\n")
	if len(lines) != len(want.Scores) {
		t.Fatalf("%d lines, want %d", len(lines), len(want.Scores))
	}
	for i, line := range lines {
		rest := strings.TrimPrefix(line, want.Name+"|"+want.Signature+" = ")
		score, err := strconv.ParseFloat(strings.Fields(rest)[0], 64)
		if err != nil || math.Abs(score-want.Scores[i]) > 1e-9 {
			t.Fatalf("line %d: got %s, want %s = %v", i+1, line, want.Signature, want.Scores[i])
		}
	}
}

func checkPairedScores(t *testing.T, precise, text string, results []recordedResult) {
	var systems []map[string]json.RawMessage
	decodeScores(t, precise, &systems)
	for _, result := range results {
		for i, want := range result.Systems {
			var got recordedScore
			decodeScores(t, string(systems[i][result.Name]), &got)
			want.check(t, result.Name, got)
		}
		if !strings.Contains(text, " "+result.Signature+"\n") {
			t.Errorf("no signature %s in\n%s", result.Signature, text)
		}
	}
}

func TestScoreReadsTextAsItIsSaved(t *testing.T) {
	t.Chdir(t.TempDir())
	for encoding, reference := range map[string]string{"utf-8": "\ufeffsch\u00f6n ist es hier\r\n", "latin-1": "sch\xf6n ist es hier"} {
		if err := os.WriteFile("ref", []byte(reference), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := runScore(t, strings.Trim(reference, "\ufeff\r\n"), "ref", "-b", "-e", encoding); got != "100.0\n" {
			t.Errorf("%s: got %q", encoding, got)
		}
	}
}
