// Command tandem trains, decodes and scores machine translation systems.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/tandem-mt/tandem/core/provenance"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second interrupt ends the process at once
	os.Exit(execute(ctx))
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "tandem",
		Short: "Train, decode and score phrase-based and neural translation systems",
		Example: "  tandem init demo && tandem run demo.toml\n" +
			"  tandem init my-corpus/ && tandem run experiment.toml\n" +
			"  tandem translate runs/experiment/systems/nmt/model < input.de\n" +
			"  tandem score reference.en -i output.en",
		Version:       provenance.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(slices.Concat(experimentCommands(), modelCommands(), scoreCommands(),
		textCommands(), noiseCommands(), lmCommands(), alignCommands())...)
	root.AddCommand(initCommand(), versionCommand())
	addCompletion(root)
	gatherExamples(root)
	return root
}

// execute runs the command line and returns the exit status: 0 done, 1 failed, 2 wrong usage or config.
func execute(ctx context.Context) int {
	root := rootCommand()
	started := false
	onStart(root, func() { started = true })

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	fmt.Fprintln(os.Stderr, "tandem:", err)
	if !started {
		if strings.Contains(cmd.Use, " ") { // it takes arguments
			fmt.Fprintln(os.Stderr, "Usage:", cmd.UseLine())
		}
		fmt.Fprintf(os.Stderr, "See '%s --help'.\n", cmd.CommandPath())
		return 2
	}
	if _, wrongUsage := errors.AsType[usageError](err); wrongUsage {
		return 2
	}
	return 1
}

// gatherExamples gives a group such as "lm" the first example of each of its commands.
func gatherExamples(cmd *cobra.Command) {
	var examples []string
	for _, sub := range cmd.Commands() {
		if gatherExamples(sub); !sub.Hidden {
			first, _, _ := strings.Cut(strings.ReplaceAll(sub.Example, "\\\n", ""), "\n")
			examples = append(examples, first)
		}
	}
	if cmd.Example == "" {
		cmd.Example = strings.Join(examples, "\n")
	}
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
