package main

import (
	"github.com/spf13/cobra"

	"github.com/tandem-mt/tandem/core/slurm"
)

func stepCommand() *cobra.Command {
	return &cobra.Command{
		Use:     slurm.StepCommand + " FILE",
		Short:   "Carry out the step that a Slurm job was submitted for",
		Example: "  tandem step runs/demo/store/v1/work/KEY/job/job.json",
		Hidden:  true,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return slurm.Step(cmd.Context(), args[0], cmd.ErrOrStderr())
		},
	}
}
