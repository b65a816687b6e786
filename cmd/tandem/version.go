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

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the versions of the program, its plugin protocol and its file formats",
		Example: "  tandem version",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "tandem %s\nbuilt with %s for %s/%s\nplugin protocol %d\nmodel folder format %d\n"+
				"results format %d\nprovenance format %d\nstatus format %d\nstore format %s\n",
				provenance.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH, protocol.Version, manifest.Format,
				report.Format, provenance.Format, experiment.StatusFormat, store.Version)
			return err
		},
	}
}
