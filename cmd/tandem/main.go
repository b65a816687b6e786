// Command tandem trains, decodes and scores machine translation systems.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second interrupt ends the process at once
	os.Exit(execute(ctx))
}

// execute runs the command line and returns the exit status: 0 done, 1 failed, 2 wrong usage or config.
func execute(ctx context.Context) int {
	root := &cobra.Command{
		Use:           "tandem",
		Short:         "Train, decode and score phrase-based and neural translation systems",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(slices.Concat(experimentCommands(), modelCommands(), scoreCommands(),
		textCommands(), noiseCommands(), lmCommands(), alignCommands())...)
	started := false
	onStart(root, func() { started = true })

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	fmt.Fprintln(os.Stderr, "tandem:", err)
	if !started {
		fmt.Fprintf(os.Stderr, "See '%s --help'.\n", cmd.CommandPath())
		return 2
	}
	if _, wrongUsage := errors.AsType[usageError](err); wrongUsage {
		return 2
	}
	return 1
}

// onStart arranges for notify to be called once a command's flags and arguments have been accepted.
func onStart(cmd *cobra.Command, notify func()) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			notify()
			return run(cmd, args)
		}
	} else if cmd.HasParent() { // a group such as "lm": an unknown subcommand is an error
		cmd.Args = cobra.NoArgs
		cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
	for _, sub := range cmd.Commands() {
		onStart(sub, notify)
	}
}
