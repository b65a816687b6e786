package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/tandem-mt/tandem/plugins/sdk"
)

// waiter is an engine that notes how it was started, saves a checkpoint, and waits for the file "open"
// in its working directory. Its model copies its input.
type waiter struct {
	Label string `toml:"label" help:"tells variants apart"`
	GPUs  int    `toml:"gpus" help:"to ask for"`
	Stuck bool   `toml:"stuck" help:"save no checkpoint"`
	Fail  bool   `toml:"fail" help:"fail once the wait is over"`
}

// sighting is a line of the file "journal": an attempt at training.
type sighting struct {
	Label, Checkpoint, Temp, GPUs string
	PID, Threads                  int
}

func serveWaiter() { sdk.Serve(sdk.NewEngine("waiter", "waits", waiter{})) }

func (w waiter) Plan(sdk.Setup) ([]sdk.Step, error) {
	return []sdk.Step{{Name: "wait", Options: []string{sdk.AllOptions}, Inputs: []string{sdk.Train}, Resources: sdk.Resources{GPUs: w.GPUs}}}, nil
}

func (w waiter) Train(ctx context.Context, job *sdk.Job) error {
	scratch, err := job.Scratch()
	if err != nil {
		return err
	}
	saved, _ := os.ReadFile(filepath.Join(scratch, "checkpoint"))
	if !w.Stuck {
		err = os.WriteFile(filepath.Join(scratch, "checkpoint"), append(saved, '+'), 0o666)
	}
	temp, tempErr := filepath.EvalSymlinks(os.TempDir())
	journal, openErr := os.OpenFile("journal", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err := errors.Join(err, tempErr, openErr); err != nil {
		return err
	}
	job.Log.Warn("now waiting")
	err = json.NewEncoder(journal).Encode(sighting{w.Label, string(saved), temp, os.Getenv("CUDA_VISIBLE_DEVICES"), os.Getpid(), job.MaxThreads()})
	if err := cmp.Or(err, journal.Close()); err != nil {
		return err
	}
	for _, err := os.Stat("open"); err != nil; _, err = os.Stat("open") {
		if time.Sleep(20 * time.Millisecond); ctx.Err() != nil {
			return ctx.Err()
		}
	}
	if w.Fail {
		return errors.New("it was told to fail")
	}
	return os.WriteFile(job.Path("weights"), []byte(w.Label), 0o666)
}

func (w waiter) Open(context.Context, sdk.Model) (sdk.Translator, error) { return w, nil }

func (waiter) Translate(_ context.Context, lines []string) (lists [][]sdk.Hypothesis, _ error) {
	for _, line := range lines {
		lists = append(lists, []sdk.Hypothesis{{Text: line}})
	}
	return lists, nil
}
