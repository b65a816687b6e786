package experiment

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/tandem-mt/tandem/core/slurm"
	"github.com/tandem-mt/tandem/core/store"
)

// Cancel stops the live runs of the experiment that last ran in the folder which options.Config names,
// on whatever machine, and cancels its jobs. Finished steps and checkpoints stay.
func Cancel(ctx context.Context, options Options) error {
	p, err := find(options)
	if err != nil {
		return err
	} else if p.record == nil || !p.store.Exists() {
		return fmt.Errorf("%s records no run in %s: %w", p.out, p.store.Root(), ErrNoRun)
	}
	defer p.store.Close()
	ctx, stop, err := p.store.Guard(ctx) // so that the file server's clock decides which runs are live
	if err != nil {
		return err
	}
	defer stop()
	runs, err := p.store.Runs(path.Dir(p.record.Run))
	if err != nil {
		return err
	}
	for _, run := range runs {
		if p.store.Live(run) {
			if err := p.store.Stop(ctx, run); err != nil {
				return err
			}
			fmt.Fprintf(options.Stdout, "stopped the run in %s\n", p.out)
		}
	}
	n, err := cancelJobs(ctx, p.store, runs...)
	if err == nil {
		_, err = fmt.Fprintf(options.Stdout, "Slurm jobs cancelled: %d\n", n)
	}
	return err
}

func cancelJobs(ctx context.Context, st *store.Store, runs ...store.RunID) (int, error) {
	keys := map[string]bool{}
	for _, run := range runs {
		uses, err := st.Uses(run)
		if err != nil {
			return 0, err
		}
		for _, use := range uses {
			keys[use.Key] = true
		}
	}
	return slurm.Cancel(ctx, st, slices.Sorted(maps.Keys(keys)))
}
