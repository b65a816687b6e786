package builtin

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/plugins/sdk"
)

// TestMain lets the test binary double as the plugin of a loss.
func TestMain(m *testing.M) {
	if slices.Equal(os.Args[1:], []string{"serve"}) {
		sdk.Serve(sdk.NewLoss("outside", "", &outsideLoss{}))
	}
	os.Exit(m.Run())
}

// outsideLoss is NLL, divided by 1 + Fade times the number of earlier chunks.
type outsideLoss struct {
	Fade   float64 `toml:"fade"`
	chunks int
}

func (*outsideLoss) Needs() sdk.Needs { return sdk.Needs{} }

func (l *outsideLoss) Compute(_ context.Context, c *sdk.Chunk) error {
	scale := float32(1 / (1 + l.Fade*float64(l.chunks)))
	l.chunks++
	for i, logProb := range c.LogProb {
		if c.Loss[i] = -scale * logProb; c.Logits == nil {
			c.DLogProb[i] = -scale
			continue
		}
		row := c.Logits[i*c.Vocabulary:][:c.Vocabulary]
		normaliser := row[c.Token[i]] - logProb
		for v := range row {
			row[v] = scale * float32(math.Exp(float64(row[v]-normaliser)))
		}
		row[c.Token[i]] -= scale
	}
	return nil
}

func (l *outsideLoss) State() ([]byte, error) { return fmt.Append(nil, l.chunks), nil }

func (l *outsideLoss) Restore(state []byte) (err error) {
	l.chunks, err = strconv.Atoi(string(state))
	return err
}

func outside(logits bool, fade float64) protocol.LossUse {
	self, _ := os.Executable()
	return protocol.LossUse{Kind: "outside", Weight: 1, Needs: sdk.Needs{Logits: logits}, Options: protocol.Values{"fade": fade},
		Program: protocol.Program{Name: "outside", Command: []string{self, "serve"}}}
}

// toyTrainer returns what trains a small model in a folder, with label smoothing, sentence weights and accumulation.
func toyTrainer(t *testing.T) func(ctx context.Context, dir string, loss protocol.LossUse, monitor protocol.Monitor) error {
	var sources, targets, weights []string
	for i := range 24 {
		sources, targets = append(sources, fmt.Sprint("Hund ", i, i%5)), append(targets, fmt.Sprint(strings.Repeat("dog ", 1+i%3), i, i%5))
		weights = append(weights, fmt.Sprint(0.25+float64(i%4)))
	}
	text := sdk.Input{Source: textFile(t, sources...), Target: textFile(t, targets...)}
	inputs := map[string]sdk.Input{sdk.Train: text, weightsKey: {Path: textFile(t, weights...)}}
	planned, err := plan(t, protocol.Engine, "nmt", protocol.Values{"preset": "micro", "width": 16, "epochs": 4, "batch_sentences": 8, "accumulate": 3,
		"label_smoothing": 0.2, "learning_rate": 0.01, "warmup": 1, "precision": "fp32"}, slices.Sorted(maps.Keys(inputs))...)
	must(t, err)
	run := func(ctx context.Context, step protocol.Step, dir string, losses map[string][]protocol.LossUse, monitor protocol.Monitor) error {
		return sdk.NewService(Components()...).Run(ctx, protocol.Task{Kind: protocol.Engine, Component: "nmt", Languages: germanEnglish,
			Operation: step.Operation, Options: step.Options, Inputs: inputs, Losses: losses, Dir: dir, Threads: 1}, monitor)
	}
	inputs[subwordsStep] = sdk.Input{Path: t.TempDir()}
	must(t, run(t.Context(), planned.Steps[0], inputs[subwordsStep].Path, nil, protocol.Monitor{}))
	return func(ctx context.Context, dir string, loss protocol.LossUse, monitor protocol.Monitor) error {
		return run(ctx, planned.Steps[1], dir, map[string][]protocol.LossUse{"loss": {loss}}, monitor)
	}
}

func TestNLLInAnotherProcessGivesTheSameCurve(t *testing.T) {
	train := toyTrainer(t)
	curve := func(loss protocol.LossUse) (losses []float64) {
		dir := t.TempDir()
		must(t, train(t.Context(), dir, loss, protocol.Monitor{}))
		for _, row := range readLines(t, dir, "curve.tsv")[1:] {
			value, err := strconv.ParseFloat(strings.Split(row, "\t")[2], 64)
			must(t, err)
			losses = append(losses, value)
		}
		return losses
	}
	want := curve(protocol.LossUse{Kind: "nll", Weight: 1, Native: true})
	if len(want) != 4 || want[3] > want[0]-1 {
		t.Fatalf("the built-in loss learns too little to tell: %v", want)
	}
	for _, c := range []struct {
		loss protocol.LossUse
		same bool
	}{{outside(false, 0), true}, {outside(true, 0), true}, {outside(false, 0.01), false}} {
		got := curve(c.loss)
		if slices.EqualFunc(got, want, func(x, y float64) bool { return math.Abs(x-y) < 1.5e-4 }) != c.same {
			t.Errorf("%+v, %v: the curve is %v, and the built-in one %v", c.loss.Needs, c.loss.Options, got, want)
		}
	}
}

func TestALossInAnotherProcessResumesFromItsState(t *testing.T) {
	train, loss, whole, broken := toyTrainer(t), outside(false, 0.1), t.TempDir(), t.TempDir()
	must(t, train(t.Context(), whole, loss, protocol.Monitor{}))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var updates []int64
	monitor := protocol.Monitor{Progress: func(stage string, done, _ int64) {
		if stage == "updates" {
			if updates = append(updates, done); done == 8 {
				cancel()
			}
		}
	}}
	if err := train(ctx, broken, loss, monitor); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	updates = nil
	must(t, train(t.Context(), broken, loss, monitor))
	if updates[0] < 4 {
		t.Errorf("it began anew, with the updates %v", updates)
	}
	want, wantErr := os.ReadFile(filepath.Join(whole, "weights.safetensors"))
	got, err := os.ReadFile(filepath.Join(broken, "weights.safetensors"))
	if must(t, errors.Join(wantErr, err)); !slices.Equal(got, want) {
		t.Error("the resumed training has other weights")
	}
}
