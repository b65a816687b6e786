package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tandem-mt/tandem/core/config"
	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/plugins/scaffold"
)

func pluginNewCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "new KIND NAME",
		Short:   "Write a new plugin, with a test",
		Long:    "Write a folder with a working plugin to start from. KIND is loss, filter, noise, metric or engine.",
		Example: "  tandem plugin new loss focal\n  tandem plugin new filter ratio --lang python",
		Args:    cobra.ExactArgs(2),
	}
	language := cmd.Flags().String("lang", scaffold.Go, "go or python")
	out := cmd.Flags().String("out", "", "the `folder` to write (default NAME)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		project := scaffold.Project{Kind: protocol.Kind(args[0]), Name: args[1], Language: *language, Dir: cmp.Or(*out, args[1])}
		if err := project.Check(); err != nil {
			return usageError{err}
		}
		builtin, err := openBuiltin(cmd.Context())
		if err != nil {
			return err
		} else if slices.Contains(builtin.names(project.Kind), project.Name) || project.Kind == protocol.Engine && project.Name == config.FilesEngine {
			return usageError{fmt.Errorf("%s is the name of a built-in %s", project.Name, project.Kind)}
		} else if err := project.Write(); err != nil {
			return err
		}
		source := map[string]string{scaffold.Go: "main.go", scaffold.Python: "plugin.py"}[project.Language]
		indent := func(lines string) string { return strings.ReplaceAll("\n"+lines, "\n", "\n    ") }
		text := fmt.Sprintf("Wrote the folder %s. The %s is in %s. In that folder, run\n%s\nand use it in a config here with\n%s",
			project.Dir, project.Kind, source, indent(project.Commands()), indent(project.Config(project.Dir)))
		_, err = fmt.Fprintln(cmd.OutOrStdout(), strings.TrimSpace(strings.ReplaceAll(text, "    \n", "\n")))
		return err
	}
	return cmd
}
