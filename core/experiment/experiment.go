// Package experiment runs a config from end to end: it plans, runs what the store lacks, and publishes the results.
package experiment

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tandem-mt/tandem/core/config"
	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/datasets"
	"github.com/tandem-mt/tandem/core/display"
	"github.com/tandem-mt/tandem/core/launcher"
	"github.com/tandem-mt/tandem/core/plan"
	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/publish"
	"github.com/tandem-mt/tandem/core/scheduler"
	"github.com/tandem-mt/tandem/core/store"
)

// publishEvery is how often a run publishes the models and translations that it has finished.
const publishEvery = 10 * time.Second

// ErrInterrupted is the error of a run whose context ended.
var ErrInterrupted = errors.New("interrupted; the same command goes on from the finished steps")

// Options says what to run and where.
type Options struct {
	Config   string
	Out      string // default: runs/NAME, after the config's file
	Set      []string
	DryRun   bool
	Threads  int
	Builtin  plan.Plugin
	Datasets datasets.Cache

	Stdout, Stderr io.Writer
}

// Launched returns a plugin whose instances are child processes.
func Launched(plugin *launcher.Plugin) plan.Plugin {
	return plan.Plugin{Name: plugin.Name, Identity: plugin.Identity, Program: plugin.Program, Start: func(ctx context.Context) (protocol.Service, func(), error) {
		process, err := plugin.Start(ctx)
		if err != nil {
			return nil, nil, err
		}
		return process, process.Close, nil
	}}
}

// installed finds the installed plugin that has a component.
func installed(ctx context.Context, kind protocol.Kind, name string) (*plan.Plugin, error) {
	plugin, err := launcher.Provider(ctx, kind, name)
	if plugin == nil {
		return nil, err
	}
	return new(Launched(plugin)), nil
}

type experiment struct {
	Options
	name   string
	plan   *plan.Plan
	layout layout
	store  *store.Store
}

// Run runs an experiment. A mistake in the config is a [*config.Error].
func Run(ctx context.Context, options Options) error {
	e := &experiment{Options: options, name: strings.TrimSuffix(filepath.Base(options.Config), ".toml")}
	if e.Config == corpus.Stdin {
		e.name = "stdin"
	}
	if e.Out == "" {
		e.Out = filepath.Join("runs", publish.Escape(e.name))
	}
	err := e.prepare(ctx)
	if err == nil && e.DryRun {
		return e.describe()
	} else if err == nil {
		err = e.run(ctx)
	}
	if err != nil && ctx.Err() != nil {
		return ErrInterrupted
	}
	return err
}

func (e *experiment) prepare(ctx context.Context) error {
	cfg, err := config.Load(e.Config, e.Set)
	if err != nil {
		return err
	}
	plugins := []plan.Plugin{e.Builtin}
	for _, name := range slices.Sorted(maps.Keys(cfg.Plugins)) {
		table := cfg.Plugins[name]
		plugin, err := launcher.Open(launcher.Spec{Name: name, Command: table.Command, Files: table.Files, Dir: cfg.Resolve("."),
			SHA256: table.SHA256, Timeout: table.Timeout})
		if errors.Is(err, launcher.ErrChecksum) {
			return table.Errorf("sha256", "%w", err)
		} else if err != nil {
			return table.Errorf("", "%w", err)
		}
		plugins = append(plugins, Launched(plugin))
	}
	if e.plan, err = plan.Build(ctx, cfg, plan.Options{Plugins: plugins, Installed: installed, Datasets: e.Datasets, Threads: e.Threads, DryRun: e.DryRun}); err != nil {
		return err
	}
	if err := publish.CheckInputs(e.Out, e.plan.Inputs); err != nil {
		return err
	}
	for _, notice := range e.plan.Notices {
		e.notify(notice)
	}
	e.layout = newLayout(e.plan)
	e.store, err = store.Open(filepath.Join(e.Out, "store"))
	return err
}

// describe says what a run would do.
func (e *experiment) describe() error {
	state := e.plan.Survey(e.store)
	var out strings.Builder
	for _, name := range e.plan.Unfetched {
		fmt.Fprintf(&out, "fetch %s\n", name)
	}
	for _, step := range e.plan.Steps {
		if state.Result(step) != nil {
			fmt.Fprintf(&out, "done  %s\n", step.Name)
		} else if i := slices.IndexFunc(step.Needs, func(need *plan.Step) bool { return state.Result(need) == nil }); i >= 0 {
			fmt.Fprintf(&out, "run   %s (after %s)\n", step.Name, step.Needs[i].Name)
		} else {
			fmt.Fprintf(&out, "run   %s\n", step.Name)
		}
	}
	fmt.Fprintf(&out, "%d to run and %d done, in %s\n", state.Left(), len(e.plan.Steps)-state.Left(), e.Out)
	_, err := io.WriteString(e.Stdout, out.String())
	return err
}

func (e *experiment) run(ctx context.Context) error {
	if err := e.plan.Import(ctx, e.store, e.Threads); err != nil {
		return err
	}
	state := e.plan.Survey(e.store)
	var summary scheduler.Summary
	if left := state.Left(); left > 0 {
		fmt.Fprintf(e.Stderr, "%s: %d to run and %d done, with --threads %d\n", e.name, left, len(e.plan.Steps)-left, e.Threads)
		// What an earlier config left goes first, so that it cannot pass for current if this run is killed.
		if err := publish.Sync(ctx, e.Out, e.outputs(state), e.notify); err != nil {
			return err
		}
		summary = e.schedule(ctx, state)
		state = e.plan.Survey(e.store) // another run may have finished more
	}

	results, err := e.report(state, summary.Failures)
	if err != nil {
		return err
	}
	files, err := reportFiles(results)
	if err != nil {
		return err
	}
	if err := publish.Sync(context.WithoutCancel(ctx), e.Out, append(e.outputs(state), files...), e.notify); err != nil {
		return err
	}
	if _, err := io.WriteString(e.Stdout, results.Table()); err != nil {
		return err
	}
	fmt.Fprintf(e.Stderr, "%s: ran %d and reused %d of %d steps; see %s\n", e.name, summary.Ran,
		len(e.plan.Steps)-state.Left()-summary.Ran, len(e.plan.Steps), filepath.Join(e.Out, reportFile))
	if state.Left() > 0 && len(summary.Failures) == 0 {
		return errors.Join(ctx.Err(), errors.New("results vanished from the store during the run; run again"))
	}
	return failure(summary.Failures, results.Unfinished)
}

func (e *experiment) notify(message string) { fmt.Fprintln(e.Stderr, message) }

// observer notes that there is something new to publish.
type observer struct {
	*display.Display
	news atomic.Bool
}

func (o *observer) Ended(step *plan.Step, err error) {
	o.Display.Ended(step, err)
	o.news.Store(true)
}

// schedule runs the steps, and publishes from time to time, so that a system can be used as soon as it is trained.
func (e *experiment) schedule(ctx context.Context, state *plan.State) scheduler.Summary {
	watch := &observer{Display: display.New(e.Stderr, state.Left())}
	defer watch.Close()
	var publisher sync.WaitGroup
	defer publisher.Wait()
	running, stop := context.WithCancel(ctx)
	defer stop()
	publisher.Go(func() {
		for running.Err() == nil {
			select {
			case <-running.Done():
			case <-time.After(publishEvery):
				if watch.news.Swap(false) {
					// A lasting fault comes up again, and is reported, at the end of the run.
					_ = publish.Sync(running, e.Out, e.outputs(e.plan.Survey(e.store)), func(message string) { watch.Printf("%s", message) })
				}
			}
		}
	})
	return scheduler.Run(ctx, e.plan, e.store, state, e.Threads, watch)
}

// failure sums up the failed steps, if there are any.
func failure(failures []scheduler.Failure, blocked int) error {
	const maxShown = 10
	if len(failures) == 0 {
		return nil
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%d of the steps failed, which kept %d more from running", len(failures), blocked)
	for _, f := range failures[:min(len(failures), maxShown)] {
		fmt.Fprintf(&text, "\n\n%s: %v", f.Step.Name, f.Err)
		if f.Log != "" {
			fmt.Fprintf(&text, "\nlog: %s", f.Log)
		}
	}
	if len(failures) > maxShown {
		fmt.Fprintf(&text, "\n\nThe report lists the other %d.", len(failures)-maxShown)
	}
	return errors.New(text.String())
}
