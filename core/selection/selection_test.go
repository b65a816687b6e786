package selection

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/core/corpus"
)

const scores = "score\treason\tsuspect\n0.9\t\t\n0.5\n0.99\tduplicate\t\n0.5\t\t\n0.1\t\tmisaligned\n"

func newJob(t testing.TB, scores string, rule Rule) Job {
	dir := t.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	for name, content := range map[string]string{"s": "a\nb\nc\nd\ne\n", "t": "A A\nB B B\nC\nD\nE\t<E>\n", "scores": scores} {
		if err := os.WriteFile(in(name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Job{rule, corpus.Parallel{Source: in("s"), Target: in("t")}, in("scores"),
		corpus.Parallel{Source: in("kept.s"), Target: in("kept.t")}, in("rejected"), in("summary")}
}

func TestRules(t *testing.T) {
	for rule, want := range map[Rule]string{
		Default(): "abd", {Threshold, 0}: "abde", {Threshold, 1}: "",
		{Share, 0}: "", {Share, 0.4}: "ab", {Share, 1}: "abde",
		{Words, 1}: "", {Words, 4}: "a", {Words, 5}: "ab", {Words, 7}: "abd", {Words, 100}: "abde",
	} {
		job := newJob(t, scores, rule)
		if _, err := Select(t.Context(), job); err != nil {
			t.Fatal(err)
		}
		kept, _ := corpus.ReadLines(job.Kept.Source)
		rejected, _ := corpus.ReadLines(job.Rejected)
		summary, err := ReadSummary(job.Summary)
		if strings.Join(kept, "") != want || len(rejected) != 5-len(want) || err != nil || summary.Kept != int64(len(want)) {
			t.Errorf("%v keeps %q, want %q; rejected %q, summary %+v, %v", rule, kept, want, rejected, summary, err)
		}
	}
}

func TestReasons(t *testing.T) {
	job := newJob(t, scores, Rule{Threshold, 0.6})
	summary, err := Select(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	if r := summary.Reasons; len(r) != 3 || r[0].Name != LowScore || r[0].Pairs != 2 || r[1].Name != "duplicate" {
		t.Errorf("reasons %+v", r)
	}
	rejected, _ := corpus.ReadLines(job.Rejected)
	if want := `{"line":5,"reason":"misaligned","score":0.1,"source":"e","target":"E\t<E>"}`; rejected[3] != want {
		t.Errorf("got %s, want %s", rejected[3], want)
	}
}

func TestRefusals(t *testing.T) {
	for content, want := range map[string]string{
		"":                            ":1: want a header",
		"score\treason\n1\nNaN\n":     ":3: the score is not",
		"score\treason\n1\n\n1\n":     ":3: a blank line",
		"score\treason\n1\n":          "scores for 1 pairs",
		scores + "0.5\t\tone extra\n": "more scores",
	} {
		job := newJob(t, content, Default())
		if _, err := Select(t.Context(), job); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
		if _, err := os.Stat(job.Kept.Source); err == nil {
			t.Errorf("%q: a failure left output", content)
		}
	}
}

func FuzzScores(f *testing.F) {
	f.Add(scores)
	f.Fuzz(func(t *testing.T, content string) {
		if s, err := Select(t.Context(), newJob(t, content, Rule{Share, 0.4})); err == nil && (s.Pairs != 5 || s.Kept > 2) {
			t.Errorf("summary %+v", s)
		}
	})
}
