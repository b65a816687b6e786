// Package faults tests whole runs with plugins that misbehave, each in a process of its own.
package faults

import (
	"context"
	"fmt"
	"math"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/tandem-mt/tandem/plugins/sdk"
)

// TestMain lets the test binary double as a host, or as a plugin whose components are named for their fault.
func TestMain(m *testing.M) {
	if len(os.Args) != 3 || os.Args[1] != "act" {
		os.Exit(m.Run())
	}
	name := os.Args[2]
	switch name {
	case "host":
		_, err := run(context.Background(), "run.toml")
		panic(err)
	case "broken":
		fmt.Fprintln(os.Stderr, "no module named cheese")
		os.Exit(1)
	case "chatty":
		fmt.Println("loading my model")
	case "early": // once the host has planned with it
		if os.Mkdir("planned", 0o777) != nil {
			fmt.Println("loading my model")
		}
	}
	f := faulty{name}
	sdk.Serve(sdk.NewEngine(name, "", engine{faulty: f}), sdk.NewLoss(name, "", f), sdk.NewFilter(name, "", f), sdk.NewMetric(name, "", f))
}

type faulty struct{ fault string }

// act commits the fault, and returns the results for n items.
func (f faulty) act(n int) []float32 {
	results := make([]float32, n)
	switch f.fault {
	case "crash":
		panic("out of cheese")
	case "hang":
		time.Sleep(time.Hour)
	case "print":
		fmt.Println("out of cheese")
	case "nan":
		results[n-1] = float32(math.NaN())
	case "rows":
		return results[1:]
	case "spawn":
		child := exec.Command("sleep", "3600")
		if child.Start() == nil && os.WriteFile("pids.tmp", fmt.Append(nil, os.Getppid(), os.Getpid(), child.Process.Pid), 0o666) == nil {
			_ = os.Rename("pids.tmp", "pids")
		}
		time.Sleep(time.Hour)
	}
	return results
}

func (f faulty) Check() error {
	if f.fault == "unplanned" {
		panic("out of cheese")
	}
	return nil
}

func (faulty) Needs() sdk.Needs { return sdk.Needs{Logits: true} }

func (f faulty) Compute(_ context.Context, chunk *sdk.Chunk) error {
	chunk.Loss = f.act(chunk.Rows)
	return nil
}

func (f faulty) Judge(_ context.Context, pairs []sdk.Pair) (verdicts []sdk.Verdict, _ error) {
	for _, x := range f.act(len(pairs)) {
		verdicts = append(verdicts, sdk.Verdict{Score: 1 + float64(x)})
	}
	return verdicts, nil
}

func (f faulty) Score(context.Context, sdk.Evaluation) (sdk.Score, error) {
	return sdk.Score{Score: float64(f.act(1)[0])}, nil
}

func (f faulty) Translate(_ context.Context, lines []string) (lists [][]sdk.Hypothesis, _ error) {
	for _, x := range f.act(len(lines)) {
		lists = append(lists, []sdk.Hypothesis{{Text: "text", Score: float64(x)}})
	}
	return lists, nil
}

// engine computes a chunk with each of its losses.
type engine struct {
	Loss sdk.Losses `toml:"loss"`
	faulty
}

func (engine) Plan(sdk.Setup) ([]sdk.Step, error) {
	return []sdk.Step{{Name: "training", Options: []string{"loss"}, Inputs: []string{sdk.Train}, Resources: sdk.Resources{Threads: 1}}}, nil
}

func (e engine) Train(ctx context.Context, _ *sdk.Job) error {
	for _, loss := range e.Loss {
		session, err := loss.Start(ctx, []string{"a", "b"}, nil)
		if err != nil {
			return err
		}
		defer session.Close()
		if _, err := session.Chunk(3); err != nil {
			return err
		} else if err := session.Compute(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (e engine) Open(context.Context, sdk.Model) (sdk.Translator, error) { return e, nil }
