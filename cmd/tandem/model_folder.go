package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tandem-mt/tandem/core/manifest"
	"github.com/tandem-mt/tandem/nmt"
	"github.com/tandem-mt/tandem/nmt/marian"
	"github.com/tandem-mt/tandem/plugins/builtin"
)

const neuralEngine = "nmt"

func isNeural(engine string) bool { return slices.Contains(builtin.NeuralEngines(), engine) }

func openNeural(dir string) (marian.Checkpoint, error) {
	m, err := manifest.Read(dir)
	if err != nil {
		return marian.Checkpoint{}, err
	} else if !isNeural(m.Engine) {
		return marian.Checkpoint{}, fmt.Errorf("%s is a model of the engine %s, and this command needs one of %s", dir, m.Engine, neuralEngine)
	}
	model, err := nmt.Open(dir)
	return marian.Checkpoint{Model: model, TargetLanguage: m.Target}, err
}

func saveNeural(c marian.Checkpoint, dir string) error {
	return errors.Join(c.Save(dir), manifest.Write(dir, manifest.Manifest{Engine: neuralEngine, Source: c.SourceLanguage, Target: c.TargetLanguage}))
}

// outFolderFlag adds the required --out to cmd.
func outFolderFlag(cmd *cobra.Command) *string {
	out := cmd.Flags().String("out", "", "the `FOLDER` to write, which must be new or empty")
	cobra.CheckErr(cmd.MarkFlagRequired("out"))
	return out
}

// createFolder has fill write into a temporary folder, which becomes out only if all goes well.
func createFolder(ctx context.Context, out string, fill func(dir string) error) error {
	if out == "" {
		return usageError{errors.New("--out is empty")}
	}
	entries, err := os.ReadDir(out)
	existed := err == nil
	if len(entries) > 0 {
		return fmt.Errorf("%s has files in it: give --out a new or empty folder", out)
	} else if !existed && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// A folder that exists may be a link, a mount point or the working directory, so it stays.
	parent := out
	if !existed {
		parent = filepath.Dir(filepath.Clean(out))
	}
	if err := os.MkdirAll(parent, 0o777); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(parent, ".tandem-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	dir := filepath.Join(scratch, "out") // unlike scratch, it gets the user's usual permissions
	if err := os.Mkdir(dir, 0o777); err != nil {
		return err
	} else if err := cmp.Or(fill(dir), ctx.Err()); err != nil {
		return err
	} else if !existed {
		return os.Rename(dir, filepath.Clean(out))
	}
	entries, err = os.ReadDir(dir)
	for _, entry := range entries {
		err = errors.Join(err, os.Rename(filepath.Join(dir, entry.Name()), filepath.Join(out, entry.Name())))
	}
	return err
}
