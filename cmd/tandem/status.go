package main

import (
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tandem-mt/tandem/core/experiment"
)

func statusCommand() *cobra.Command {
	var options experiment.Options
	cmd := &cobra.Command{
		Use:   "status [FOLDER | CONFIG]",
		Short: "Show which steps of a run are done, running, failed and left",
		Long: "Status lists the steps of the latest run in an output folder, or those that a config has now.\n" +
			"It writes nothing, and works while the run is going on, here or on a cluster.",
		Example: "  tandem status runs/demo\n  tandem status configs/demo.toml --json",
		Args:    cobra.MaximumNArgs(1),
	}
	placeFlags(cmd, &options)
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	threads := threadsFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options.Threads = *threads
		if err := completeOptions(cmd, args, &options); err != nil {
			return err
		}
		status, err := experiment.Inspect(cmd.Context(), options)
		if err != nil {
			return blameUser(err)
		} else if !*asJSON {
			_, err = fmt.Fprint(options.Stdout, status)
			return err
		}
		encoder := json.NewEncoder(options.Stdout)
		encoder.SetIndent("", "  ")
		return encoder.Encode(status)
	}
	return cmd
}

func cancelCommand() *cobra.Command {
	var options experiment.Options
	cmd := &cobra.Command{
		Use:     "cancel [FOLDER | CONFIG]",
		Short:   "Stop a run, wherever it was started, and cancel its Slurm jobs",
		Long:    "Cancel stops a run and its jobs. Finished steps and checkpoints stay, and tandem run goes on from them.",
		Example: "  tandem cancel runs/demo",
		Args:    cobra.MaximumNArgs(1),
	}
	placeFlags(cmd, &options)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		nameRun(cmd, args, &options)
		return blameUser(experiment.Cancel(cmd.Context(), options))
	}
	return cmd
}
