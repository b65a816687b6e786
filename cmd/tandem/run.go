package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"sync"

	"github.com/spf13/cobra"

	"github.com/tandem-mt/tandem/core/config"
	"github.com/tandem-mt/tandem/core/experiment"
	"github.com/tandem-mt/tandem/core/launcher"
	"github.com/tandem-mt/tandem/plugins/builtin"
)

func experimentCommands() []*cobra.Command {
	return []*cobra.Command{runCommand(), statusCommand(), cancelCommand(), gcCommand(), stepCommand()}
}

func runCommand() *cobra.Command {
	var options experiment.Options
	cmd := &cobra.Command{
		Use:   "run CONFIG",
		Short: "Run an experiment; rerunning does only what changed",
		Long: "Run trains, decodes and scores the systems of a TOML config, prints the scores, and leaves models,\n" +
			"translations, results.json, results.tsv and report.html in the output folder.",
		Example: "  tandem run configs/demo.toml\n" +
			"  tandem run study.toml --set system.nmt.epochs=5 --set vars.data=/corpora --dry-run",
		Args: cobra.ExactArgs(1),
	}
	placeFlags(cmd, &options)
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "check the config and its data, say what would run and why, and write nothing")
	keepJobs := cmd.Flags().Bool("keep-jobs", false, "on Ctrl-C, leave the Slurm jobs running for the next run to take up")
	threads := threadsFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options.Threads = *threads
		if !*keepJobs {
			options.CancelJobs = watchCtrlC(cmd.Context())
		}
		if err := completeOptions(cmd, args, &options); err != nil {
			return err
		}
		return blameUser(experiment.Run(cmd.Context(), options))
	}
	return cmd
}

// watchCtrlC returns a function that tells, once ctx has ended, whether Ctrl-C ended it.
func watchCtrlC(ctx context.Context) func() bool {
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	pressed := sync.OnceValue(func() bool {
		signal.Stop(interrupts) // which waits for a signal that is being delivered
		return len(interrupts) > 0
	})
	context.AfterFunc(ctx, func() { pressed() }) // so that a second one ends the process
	return pressed
}

// placeFlags adds the flags that say which experiment a command is about.
func placeFlags(cmd *cobra.Command, options *experiment.Options) {
	cmd.Flags().StringVar(&options.Out, "out", "", "output `folder` (default runs/NAME, for NAME.toml)")
	cmd.Flags().StringVar(&options.Store, "store", "", "`folder` for the results of steps, which experiments may share (default: the config's store, or OUT/store)")
	cmd.Flags().StringArrayVar(&options.Set, "set", nil, "override a key of the config, as `key=value`; may be repeated")
}

func nameRun(cmd *cobra.Command, args []string, options *experiment.Options) {
	if len(args) > 0 {
		options.Config = args[0]
	}
	options.Stdout, options.Stderr = cmd.OutOrStdout(), cmd.ErrOrStderr()
}

// completeOptions adds what planning needs.
func completeOptions(cmd *cobra.Command, args []string, options *experiment.Options) error {
	nameRun(cmd, args, options)
	self, err := launcher.Builtin()
	if err == nil {
		options.Builtin, options.CUDA, options.Datasets.Log = experiment.Launched(self), newCUDA(), logger(cmd)
		options.Builtin.Planner = builtin.NewService(options.CUDA)
	}
	return err
}

// blameUser marks a mistake in the config, or in naming a run, as wrong usage.
func blameUser(err error) error {
	if _, mistake := errors.AsType[*config.Error](err); mistake || errors.Is(err, experiment.ErrNoRun) {
		return usageError{err}
	}
	return err
}
