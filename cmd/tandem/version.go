package main

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/tandem-mt/tandem/core/experiment"
	"github.com/tandem-mt/tandem/core/manifest"
	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/provenance"
	"github.com/tandem-mt/tandem/core/report"
	"github.com/tandem-mt/tandem/core/store"
)

// formatVersions are those that this program writes. The manual's test holds the engines' to the folders that they write.
var formatVersions = []struct {
	name    string
	version any
}{
	{"plugin protocol", protocol.Version},
	{"model folder format", manifest.Format},
	{"smt model format", 2},
	{"nmt model format", 1},
	{"hybrid model format", 1},
	{"results format", report.Format},
	{"provenance format", provenance.Format},
	{"status format", experiment.StatusFormat},
	{"store format", store.Version},
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the versions of the program, its plugin protocol and its file formats",
		Example: "  tandem version",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			text := fmt.Sprintf("tandem %s\nbuilt with %s for %s/%s\n", provenance.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
			for _, format := range formatVersions {
				text += fmt.Sprintln(format.name, format.version)
			}
			_, err := fmt.Fprint(cmd.OutOrStdout(), text)
			return err
		},
	}
}
