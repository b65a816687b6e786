package main

import (
	"fmt"
	"io/fs"
	"os"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/tandem-mt/tandem/core/manifest"
)

func modelCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "model", Short: "Inspect model folders"}
	cmd.AddCommand(&cobra.Command{
		Use:     "info MODEL",
		Short:   "Show a model's engine, languages and files",
		Example: "  tandem model info out/systems/smt/model",
		Args:    cobra.ExactArgs(1),
		RunE:    modelInfo,
	})
	return cmd
}

func modelInfo(cmd *cobra.Command, args []string) error {
	model, err := manifest.Read(args[0])
	if err != nil {
		return err
	}
	w := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "engine\t%s\nsource\t%s\ntarget\t%s\nformat\t%d\n\n", model.Engine, model.Source, model.Target, model.Format)
	folder := os.DirFS(args[0])
	var total int64
	err = fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := fs.Stat(folder, path)
		if err != nil {
			return err
		}
		total += info.Size()
		fmt.Fprintf(w, "%s\t%12d bytes\n", path, info.Size())
		return nil
	})
	if err != nil {
		return err
	}
	fmt.Fprintf(w, "total\t%12d bytes\n", total)
	return w.Flush()
}
