package main

import (
	"github.com/spf13/cobra"

	"github.com/tandem-mt/tandem/core/experiment"
	"github.com/tandem-mt/tandem/core/store"
)

func gcCommand() *cobra.Command {
	var options experiment.Options
	var collection store.Collection
	cmd := &cobra.Command{
		Use:   "gc [FOLDER | CONFIG]",
		Short: "Remove the stored results that no experiment uses any more",
		Long: "Gc frees space in the store of a run. For every experiment that has used the store, it keeps the results of\n" +
			"the latest complete run and of the latest without --set, and the results and checkpoints of the runs since.\n" +
			"It is safe beside a live run.",
		Example: "  tandem gc runs/demo --dry-run\n  tandem gc --store /data/store --forget 3f2a9c01b7d4",
		Args:    cobra.MaximumNArgs(1),
	}
	placeFlags(cmd, &options)
	cmd.Flags().BoolVar(&collection.DryRun, "dry-run", false, "list what would be removed, and remove nothing")
	cmd.Flags().StringArrayVar(&collection.Forget, "forget", nil, "give up the results of the experiment or the run with this `ID`; may be repeated")
	cmd.Flags().BoolVar(&collection.Untracked, "untracked", false, "also remove what was made by versions of Tandem that did not record what they used")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		nameRun(cmd, args, &options)
		return blameUser(experiment.Collect(cmd.Context(), options, collection))
	}
	return cmd
}
