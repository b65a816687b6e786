package sdk

import (
	"cmp"
	"context"
	"math"
	"os"
	"testing"

	"github.com/tandem-mt/tandem/core/protocol"
)

type fixedMetric struct {
	Value float64 `toml:"value"`
	seen  *Evaluation
}

func (m fixedMetric) Score(_ context.Context, e Evaluation) (Score, error) {
	*m.seen = e
	return Score{Score: math.Sqrt(m.Value)}, nil
}

func TestScoreStep(t *testing.T) {
	var seen Evaluation
	service := NewService(NewMetric("root", "", fixedMetric{seen: &seen}))
	task := protocol.Task{Kind: protocol.Metric, Component: "root", Options: protocol.Values{"value": 9.0}, Dir: t.TempDir(),
		Inputs: map[string]Input{
			protocol.Test:   {Target: textFile(t, "r\n\n"), References: []string{textFile(t, "s\nt\n")}},
			protocol.Output: {Path: textFile(t, "\no\n")},
		}}
	must(t, service.Run(t.Context(), task, protocol.Monitor{}))
	equal(t, seen, Evaluation{References: [][]string{{"r", ""}, {"s", "t"}}, Output: []string{"", "o"}, Log: seen.Log})
	score, err := protocol.ReadScore(task.Dir)
	must(t, err)
	equal(t, score, Score{Name: "root", Score: 3})

	task.Options["value"] = -1.0
	wantError(t, service.Run(t.Context(), task, protocol.Monitor{}), "metric root returned a number that is not finite")
	task.Inputs[protocol.Baseline] = Input{Path: textFile(t, "b\n")}
	wantError(t, service.Run(t.Context(), task, protocol.Monitor{}), "has 2 lines and "+task.Inputs[protocol.Baseline].Path+" has 1")
}

type lopsidedNoise struct{}

func (lopsidedNoise) Add(_ context.Context, _ *Job, out NoisyCorpus) error {
	return cmp.Or(os.WriteFile(out.Source, []byte("a\nb\n"), 0o666), os.WriteFile(out.Target, []byte("a\n"), 0o666),
		os.WriteFile(out.Labels, []byte("clean\n"), 0o666))
}

func TestNoiseMustStayParallel(t *testing.T) {
	task := protocol.Task{Kind: protocol.Noise, Component: "lopsided", Dir: t.TempDir()}
	err := NewService(NewNoise("lopsided", "", lopsidedNoise{})).Run(t.Context(), task, protocol.Monitor{})
	wantError(t, err, "noise lopsided wrote 2 source lines, 1 target lines and 1 labels")
}
