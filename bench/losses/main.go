// Losses times an update of continued training under each loss, beside the built-in NLL:
//
//	go run ./bench/losses MODEL PARAPHRASER TRAIN.de TRAIN.en
//
// MODEL is the parent and the teacher. PARAPHRASER has its size and its target vocabulary. The trainings
// take turns, an update each, so that the machine's drift touches all alike.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tandem-mt/tandem/core/launcher"
	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/plugins/builtin"
	"github.com/tandem-mt/tandem/plugins/sdk"
)

// contestant is one training.
type contestant struct {
	name  string
	loss  protocol.LossUse
	clock string // where its plugin keeps the time of its own arithmetic, if that is left out
	turn  chan struct{}

	spent   time.Duration // by that clock
	updates []float64     // seconds
	curve   slog.Value
}

func main() {
	threads := flag.Int("threads", 2, "of each training")
	only := flag.String("only", "", "time only the losses whose names hold this, beside the built-in NLL")
	if flag.Parse(); flag.Arg(0) == "serve" {
		sdk.Serve(sdk.NewLoss("outside", "NLL", &nll{}))
	} else if flag.NArg() != 4 {
		log.Fatal("usage: losses MODEL PARAPHRASER SOURCE TARGET")
	} else if err := compare(flag.Args(), *only, *threads); err != nil {
		log.Fatal(err)
	}
}

func compare(paths []string, only string, threads int) error {
	self, selfErr := os.Executable()
	plugin, pluginErr := launcher.Open(launcher.Spec{Name: "outside", Command: []string{self, "serve"}})
	dir, dirErr := os.MkdirTemp("", "losses")
	if err := errors.Join(selfErr, pluginErr, dirErr); err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	clock := filepath.Join(dir, "clock")
	all := []*contestant{
		{name: "built-in NLL", loss: protocol.LossUse{Kind: "nll", Native: true}},
		{name: "NLL as a plugin, on per-token values", loss: protocol.LossUse{Kind: "outside", Program: plugin.Program}},
		{name: "NLL as a plugin, on whole logits, less its own arithmetic", clock: clock, loss: protocol.LossUse{
			Kind: "outside", Program: plugin.Program, Needs: protocol.Needs{Logits: true}, Options: protocol.Values{"logits": true, "clock": clock}}},
		{name: "regularized", loss: protocol.LossUse{Kind: "regularized", Native: true, Options: protocol.Values{"alpha": 0.1}}},
		{name: "smrt", loss: protocol.LossUse{Kind: "smrt", Native: true, Inputs: []string{"paraphraser"},
			Options: protocol.Values{"probability": 0.5, "sample": true, "top_k": int64(100), "distribution": true}}},
		{name: "l2", loss: protocol.LossUse{Kind: "l2", Native: true, Options: protocol.Values{"lambda": 1e-3}}},
	}
	all = append(all[:1], slices.DeleteFunc(all[1:], func(c *contestant) bool { return !strings.Contains(c.name, only) })...)
	for _, c := range all {
		c.turn, c.loss.Weight = make(chan struct{}, 1), 1
	}
	all[0].turn <- struct{}{}
	trainings, ctx := errgroup.WithContext(context.Background())
	for i, c := range all {
		trainings.Go(func() error {
			return c.train(ctx, paths, filepath.Join(dir, fmt.Sprint(i)), threads, all[(i+1)%len(all)])
		})
	}
	if err := trainings.Wait(); err != nil {
		return err
	}
	fmt.Printf("| loss | ms an update | added | training loss |\n| --- | --- | --- | --- |\n")
	for _, c := range all {
		var ratios []float64
		for i, seconds := range c.updates {
			ratios = append(ratios, seconds/all[0].updates[i])
		}
		fmt.Printf("| %s | %.0f | %+.1f%% | %s |\n", c.name, 1000*median(c.updates), 100*median(ratios)-100, c.curve)
	}
	return nil
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// train runs an epoch, and hands the machine to next after each update.
func (c *contestant) train(ctx context.Context, paths []string, dir string, threads int, next *contestant) error {
	service := sdk.NewService(builtin.Components()...)
	components, err := service.Describe(ctx)
	if err := errors.Join(err, os.Mkdir(dir, 0o777)); err != nil {
		return err
	}
	options, err := components[slices.IndexFunc(components, func(c protocol.Component) bool { return c.Name == "nmt" })].
		Resolve(protocol.Values{"epochs": int64(1), "checkpoint_seconds": 86400.0})
	if err != nil {
		return err
	}
	var start time.Time
	wait := func() {
		select {
		case <-c.turn:
		case <-ctx.Done():
		}
		start = time.Now()
	}
	progress := func(_ string, done, _ int64) {
		took, before := time.Since(start), c.spent
		if text, err := os.ReadFile(c.clock); err == nil {
			c.spent, _ = time.ParseDuration(string(text))
		}
		if done > 2 { // the first ones allocate
			c.updates = append(c.updates, (took - (c.spent - before)).Seconds())
		}
		next.turn <- struct{}{}
		wait()
	}
	keepCurve := func(_ []string, a slog.Attr) slog.Attr {
		if a.Key == "train_loss" {
			c.curve = a.Value
		}
		return a
	}
	wait()
	defer func() { next.turn <- struct{}{} }()
	return service.Run(ctx, protocol.Task{
		Kind: protocol.Engine, Component: "nmt", Operation: "training", Languages: protocol.Languages{Source: "de", Target: "en"},
		Options: options, Dir: dir, Threads: threads, Losses: map[string][]protocol.LossUse{"loss": {c.loss}},
		Inputs: map[string]protocol.Input{"init": {Path: paths[0]}, "loss.0.paraphraser": {Path: paths[1]}, protocol.Train: {Source: paths[2], Target: paths[3]}},
	}, protocol.Monitor{Progress: progress, Log: slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{ReplaceAttr: keepCurve}))})
}
