// Package experiment runs a config from end to end: it plans, runs what the store lacks, and publishes the results.
package experiment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/tandem-mt/tandem/core/config"
	"github.com/tandem-mt/tandem/core/datasets"
	"github.com/tandem-mt/tandem/core/launcher"
	"github.com/tandem-mt/tandem/core/machine"
	"github.com/tandem-mt/tandem/core/plan"
	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/publish"
	"github.com/tandem-mt/tandem/core/store"
)

// ErrInterrupted is the error of a run whose context ended.
var ErrInterrupted = errors.New("interrupted; the same command goes on from the finished steps")

// Options says what to run and where.
type Options struct {
	Config   string
	Out      string // default: runs/NAME, after the config's file
	Store    string // default: the config's, or else store in Out
	Set      []string
	DryRun   bool
	Threads  int
	Builtin  plan.Plugin
	Datasets datasets.Cache
	// CUDA, if not nil, is what Builtin's planner chooses devices with. It carries out the steps that then ask for a GPU.
	CUDA *launcher.CUDA
	// Machine is what the steps share. By default it is this one.
	Machine *machine.Machine
	// CancelJobs is asked, once the context has ended, whether jobs on a cluster end too. By default they go on.
	CancelJobs func() bool

	Stdout, Stderr io.Writer
}

type experiment struct {
	Options
	name    string
	config  *config.Config
	plugins []plan.Plugin
	cuda    *plan.Plugin // tandem-cuda, if a step was planned for it
	plan    *plan.Plan
	layout  layout
	store   *store.Store
}

// Run runs an experiment. A mistake in the config is a [*config.Error].
func Run(ctx context.Context, options Options) error {
	e, err := load(options)
	if err != nil {
		return err
	}
	defer e.store.Close()
	if err = e.prepare(ctx); err == nil && e.DryRun {
		return e.describe()
	} else if err == nil {
		err = e.run(ctx)
	}
	switch {
	case err != nil && ctx.Err() != nil && !errors.Is(err, ErrInterrupted):
		return ErrInterrupted
	case store.Full(err):
		return fmt.Errorf("the disk is full, or your quota on it is. Free some space (tandem gc removes old results) and run the same command again, "+
			"which goes on from the finished steps and checkpoints.\n\n%w", err)
	}
	return err
}

// load reads the config, and finds the output folder and the store.
func load(options Options) (_ *experiment, err error) {
	e := &experiment{Options: options, name: name(options.Config)}
	if e.config, err = config.Load(e.Config, e.Set); err != nil {
		return nil, err
	}
	e.Out = cmp.Or(e.Out, defaultOut(e.Config))
	e.store, err = store.Open(cmp.Or(e.Store, e.config.Store, defaultStore(e.Out)))
	return e, err
}

func (e *experiment) prepare(ctx context.Context) (err error) {
	cfg := e.config
	if e.CUDA != nil {
		e.CUDA.Site, e.Builtin.OnGPU = gpuSite(cfg.Executor), e.onGPU
	}
	e.plugins = []plan.Plugin{e.Builtin}
	for _, name := range slices.Sorted(maps.Keys(cfg.Plugins)) {
		table := cfg.Plugins[name]
		plugin, err := launcher.Open(launcher.Spec{Name: name, Command: table.Command, Files: table.Files, Dir: cfg.Resolve("."),
			SHA256: table.SHA256, Timeout: table.Timeout})
		if errors.Is(err, launcher.ErrChecksum) {
			return table.Errorf("sha256", "%w", err)
		} else if err != nil {
			return table.Errorf("", "%w", err)
		}
		e.plugins = append(e.plugins, Launched(plugin))
	}
	if e.plan, err = plan.Build(ctx, cfg, plan.Options{Plugins: e.plugins, Installed: e.installed, Datasets: e.Datasets, Threads: e.Threads, DryRun: e.DryRun}); err != nil {
		return err
	}
	if err := publish.CheckInputs(e.Out, e.plan.Inputs); err != nil {
		return err
	}
	for _, notice := range e.plan.Notices {
		e.notify(notice)
	}
	e.layout = newLayout(e.plan)
	return cfg.Executor.CheckKinds(stepKinds(e.plan))
}

// installed finds the installed plugin that has a component.
func (e *experiment) installed(ctx context.Context, kind protocol.Kind, name string) (*plan.Plugin, error) {
	plugin, err := launcher.Provider(ctx, kind, name)
	if plugin == nil {
		return nil, err
	}
	return new(e.enlist(plugin)), nil
}

func (e *experiment) onGPU() (plan.Plugin, error) {
	plugin, err := e.CUDA.Plugin()
	if err != nil {
		return plan.Plugin{}, err
	}
	e.cuda = new(e.enlist(plugin))
	return *e.cuda, nil
}

// enlist adds a plugin that the config does not name to those of the run.
func (e *experiment) enlist(plugin *launcher.Plugin) plan.Plugin {
	if !slices.ContainsFunc(e.plugins, func(p plan.Plugin) bool { return p.Identity == plugin.Identity }) {
		e.plugins = append(e.plugins, Launched(plugin))
	}
	return Launched(plugin)
}

func (e *experiment) notify(message string) { fmt.Fprintln(e.Stderr, message) }
