package experiment

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/tandem-mt/tandem/core/slurm"
	"github.com/tandem-mt/tandem/core/store"
)

// Collect removes what nothing uses from the store of the run that options.Config names, and says what it did.
func Collect(ctx context.Context, options Options, collection store.Collection) error {
	p, err := find(options)
	if err != nil {
		return err
	} else if !p.store.Exists() {
		return fmt.Errorf("there is no store at %s: %w", p.store.Root(), ErrNoRun)
	}
	defer p.store.Close()
	collection.Job = func(step store.Folder) ([]byte, error) { return slurm.Live(ctx, step) }
	found, err := p.store.Collect(ctx, collection)
	if err != nil {
		return err
	}
	verb := "removed"
	if collection.DryRun {
		verb = "would remove"
	}
	var out strings.Builder
	for _, entry := range found.Removed {
		fmt.Fprintf(&out, "%s %s (%s)\n", verb, cmp.Or(entry.Name, "an unfinished step"), humanize.IBytes(uint64(entry.Size)))
	}
	for _, e := range found.Experiments {
		fmt.Fprintf(&out, "experiment %s: %s in %s", e.ID, e.Config, e.Out)
		if _, err := os.Stat(e.Out); err != nil {
			fmt.Fprintf(&out, " (the folder is not there now; its results stay until --forget %s)", e.ID)
		}
		out.WriteString("\n")
	}
	for _, run := range found.Resumable {
		fmt.Fprintf(&out, "an unfinished run has checkpoints, which stay until --forget %s\n", run)
	}
	for _, run := range found.Plain {
		fmt.Fprintf(&out, "the results of the config without --set stay until --forget %s\n", run)
	}
	if len(found.Untracked) > 0 {
		fmt.Fprintf(&out, "kept %s from an earlier Tandem, which did not record what it used; --untracked removes them\n", amount(found.Untracked))
	}
	fmt.Fprintf(&out, "%s %s and kept %s in use, in %s\n", verb, amount(found.Removed), amount(found.Kept), p.store.Root())
	_, err = io.WriteString(options.Stdout, out.String())
	return err
}

func amount(entries []store.Entry) string {
	var size int64
	for _, entry := range entries {
		size += entry.Size
	}
	return fmt.Sprintf("%d steps (%s)", len(entries), humanize.IBytes(uint64(size)))
}
