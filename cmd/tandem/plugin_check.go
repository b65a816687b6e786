package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tandem-mt/tandem/core/launcher"
	"github.com/tandem-mt/tandem/core/manifest"
	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/plugins/builtin"
	"github.com/tandem-mt/tandem/plugins/sdk/conformance"
)

func pluginCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [COMMAND [ARG]...]",
		Short: "Check that a plugin keeps the protocol's promises",
		Long: "Run each component of a plugin on a small made-up corpus, and check its order, batch independence and determinism,\n" +
			"and a loss's gradient and saved state. With no COMMAND, check the built-in plugin.",
		Example: "  tandem plugin check ./focal\n  tandem plugin check python3 plugin.py --set gamma=0.5\n  tandem plugin check -- ./plugin --its-own-flag",
	}
	settings := cmd.Flags().StringArray("set", nil, "give an option to the components that have it, as `KEY=VALUE`; may be repeated")
	only := cmd.Flags().StringSlice("only", nil, "check just the components of these `NAMES`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		suite, isBuiltin := conformance.Suite{Only: *only}, true
		if len(args) == 0 || slices.Equal(args, []string{protocol.Builtin}) {
			suite.Service = builtinService()
		} else if plugin, err := launcher.Open(commandSpec(args...)); err != nil {
			return usageError{err}
		} else {
			suite.Program, isBuiltin = plugin.Program, strings.HasSuffix(plugin.Name, " "+launcher.BuiltinCommand)
		}
		unused := slices.Clone(*settings)
		suite.Options = func(c protocol.Component) (protocol.Values, error) {
			own := slices.DeleteFunc(slices.Clone(*settings), func(setting string) bool {
				key, _, _ := strings.Cut(setting, "=")
				_, known := c.Option(key)
				return !known
			})
			unused = slices.DeleteFunc(unused, func(setting string) bool { return slices.Contains(own, setting) })
			if isBuiltin {
				own = append(builtin.CheckSettings(c.Kind, c.Name), own...)
			}
			return parseSettings(c, nil, own)
		}
		suite.Finish = func(task protocol.Task) error {
			return manifest.Write(task.Dir, manifest.Manifest{Engine: task.Component, Source: task.Languages.Source, Target: task.Languages.Target})
		}
		checks, failures := 0, 0
		err := suite.Run(cmd.Context(), func(r conformance.Result) {
			mark, note := "ok  ", ""
			if r.Skipped != "" {
				mark, note = "skip", ": "+r.Skipped
			} else if checks++; r.Err != nil {
				mark, note = "FAIL", ": "+r.Err.Error()
				if failures++; errors.As(r.Err, new(*protocol.OptionError)) {
					note += "; give options with --set KEY=VALUE"
				}
			}
			fmt.Fprintf(cmd.OutOrStdout(), "%s  %s %s: %s%s\n", mark, r.Kind, r.Component, r.Check, note)
		})
		switch {
		case err != nil:
			return err
		case len(unused) > 0:
			return usageError{fmt.Errorf("--set %s: no component has this option", unused[0])}
		case failures > 0:
			return fmt.Errorf("%d of %d checks failed", failures, checks)
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "all %d checks passed\n", checks)
		return err
	}
	return cmd
}
