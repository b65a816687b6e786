package main

import (
	"fmt"
	"io"
	"maps"
	"os"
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

func newCUDA() *launcher.CUDA {
	return builtin.NewCUDA(func(message string) { fmt.Fprintln(os.Stderr, message) })
}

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

func pluginCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "plugin", Short: "List, write and check plugins"}
	cmd.AddCommand(pluginListCommand(), pluginNewCommand(), pluginCheckCommand())
	return cmd
}

func pluginListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list [NAME]...",
		Short:   "List engines, metrics, noises, filters and losses, with their options",
		Long:    "List the built-in components, and then those of installed plugins. A NAME is that of a component, or of a kind.",
		Example: "  tandem plugin list\n  tandem plugin list nmt bleu\n  tandem plugin list loss\n  tandem plugin list --plugin ./my-plugin",
	}
	command := cmd.Flags().String("plugin", "", "list just the plugin that `COMMAND` starts")
	cmd.RunE = func(cmd *cobra.Command, wanted []string) error {
		w := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
		var names []string
		list := func(heading string, components []protocol.Component) {
			for _, c := range components {
				if names = append(names, c.Name, string(c.Kind)); len(wanted) == 0 || slices.Contains(wanted, c.Name) || slices.Contains(wanted, string(c.Kind)) {
					fmt.Fprint(w, heading)
					writeComponent(w, c)
					heading = ""
				}
			}
		}
		if *command != "" {
			plugin, err := startCommand(cmd.Context(), *command)
			if err != nil {
				return err
			}
			plugin.stop()
			list("", plugin.components)
		} else if plugin, err := openBuiltin(cmd.Context()); err != nil {
			return err
		} else {
			list("", append(plugin.components, plan.FilesEngine()))
		}
		unknown := func(name string) bool { return !slices.Contains(names, name) }
		builtIn := func(name string) bool {
			return !unknown(name) && !slices.Contains(protocol.Kinds(), protocol.Kind(name))
		}
		if *command == "" && (len(wanted) == 0 || slices.ContainsFunc(wanted, func(name string) bool { return !builtIn(name) })) {
			for _, d := range launcher.Survey(cmd.Context(), launcher.Installed()) {
				if d.Err != nil {
					fmt.Fprintln(cmd.ErrOrStderr(), "tandem:", d.Err)
				} else {
					list(fmt.Sprintf("# plugin %s (%s)\n\n", d.Plugin.Name, d.Plugin.Program.Command[0]), d.Components)
				}
			}
		}
		if i := slices.IndexFunc(wanted, unknown); i >= 0 {
			return usageError{fmt.Errorf("nothing is named %q%s", wanted[i], protocol.Suggest(wanted[i], names))}
		}
		return w.Flush()
	}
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
