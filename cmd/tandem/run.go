package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/tandem-mt/tandem/core/config"
	"github.com/tandem-mt/tandem/core/experiment"
	"github.com/tandem-mt/tandem/core/launcher"
)

func experimentCommands() []*cobra.Command { return []*cobra.Command{runCommand()} }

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
	cmd.Flags().StringVar(&options.Out, "out", "", "output `folder` (default runs/NAME, for NAME.toml)")
	cmd.Flags().StringArrayVar(&options.Set, "set", nil, "override a key of the config, as `key=value`; may be repeated")
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "check the config and its data, list the steps, and write nothing")
	threads := threadsFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		builtin, err := launcher.Builtin()
		if err != nil {
			return err
		}
		options.Config, options.Threads, options.Builtin = args[0], *threads, experiment.Launched(builtin)
		options.Builtin.Planner = builtinService()
		options.Stdout, options.Stderr = cmd.OutOrStdout(), cmd.ErrOrStderr()
		options.Datasets.Log = logger(cmd)
		err = experiment.Run(cmd.Context(), options)
		if _, mistake := errors.AsType[*config.Error](err); mistake {
			return usageError{err}
		}
		return err
	}
	return cmd
}
