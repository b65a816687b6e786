package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/tandem-mt/tandem/core/launcher"
	"github.com/tandem-mt/tandem/core/plan"
	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/plugins/builtin"
	"github.com/tandem-mt/tandem/plugins/sdk"
)

func builtinService() protocol.Service { return sdk.NewService(builtin.Components()...) }

// serveBuiltinCommand is how a run starts the built-in plugin.
func serveBuiltinCommand() *cobra.Command {
	return &cobra.Command{
		Use:    launcher.BuiltinCommand,
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			sdk.Serve(builtin.Components()...)
			return nil
		},
	}
}

func pluginFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("plugin", "", "use the plugin `PROGRAM` in place of the built-in one")
}

// openPlugin starts a plugin program, or with none, serves the built-ins in this process.
func openPlugin(ctx context.Context, program string) (service protocol.Service, components []protocol.Component, stop func(), err error) {
	service, stop = builtinService(), func() {}
	if program != "" {
		plugin, err := launcher.Open(launcher.Spec{Name: program, Command: []string{program}})
		if err != nil {
			return nil, nil, nil, err
		}
		process, err := plugin.Start(ctx)
		if err != nil {
			return nil, nil, nil, err
		}
		service, stop = process, process.Close
	}
	if components, err = service.Describe(ctx); err != nil {
		stop()
	}
	return service, components, stop, err
}

func pluginCommand() *cobra.Command {
	list := &cobra.Command{
		Use:     "list [NAME]...",
		Short:   "List engines, metrics and kinds of noise, with their options",
		Example: "  tandem plugin list\n  tandem plugin list nmt bleu\n  tandem plugin list --plugin ./my-plugin",
	}
	program := pluginFlag(list)
	list.RunE = func(cmd *cobra.Command, wanted []string) error {
		_, components, stop, err := openPlugin(cmd.Context(), *program)
		if err != nil {
			return err
		}
		defer stop()
		if *program == "" {
			components = append(components, plan.FilesEngine())
		}
		var names []string
		for _, c := range components {
			names = append(names, c.Name)
		}
		for _, name := range wanted {
			if !slices.Contains(names, name) {
				return usageError{fmt.Errorf("nothing is named %q%s", name, protocol.Suggest(name, names))}
			}
		}
		w := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
		for _, c := range components {
			if len(wanted) == 0 || slices.Contains(wanted, c.Name) {
				writeComponent(w, c)
			}
		}
		return w.Flush()
	}
	cmd := &cobra.Command{Use: "plugin", Short: "Inspect plugins"}
	cmd.AddCommand(list)
	return cmd
}

func writeComponent(w io.Writer, c protocol.Component) {
	fmt.Fprintf(w, "%s %s: %s\n", c.Kind, c.Name, c.Help)
	for _, option := range c.Options {
		typeName := string(option.Type)
		if option.List {
			typeName = "[" + typeName + "]"
		}
		fmt.Fprintf(w, "  %s\t%s\t%s\n", option.Key, typeName, optionHelp(option))
	}
	for _, name := range slices.Sorted(maps.Keys(c.Presets)) {
		var settings []string
		for _, key := range slices.Sorted(maps.Keys(c.Presets[name])) {
			settings = append(settings, key+" = "+protocol.Format(c.Presets[name][key]))
		}
		if settings != nil {
			fmt.Fprintf(w, "  preset %s sets %s\n", name, strings.Join(settings, ", "))
		}
	}
	fmt.Fprintln(w)
}

// optionHelp is an option's help, followed by the values that it takes and its default.
func optionHelp(option protocol.Option) string {
	notes := []string{strings.Join(option.Choices, ", "), option.Range(), "required"}
	if option.Default != nil {
		notes[2] = "default " + protocol.Format(option.Default)
	}
	notes = slices.DeleteFunc(notes, func(note string) bool { return note == "" })
	return fmt.Sprintf("%s (%s)", option.Help, strings.Join(notes, "; "))
}
