package main

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/tandem-mt/tandem/core/manifest"
	"github.com/tandem-mt/tandem/nmt"
	"github.com/tandem-mt/tandem/nmt/network"
	"github.com/tandem-mt/tandem/smt"
)

func modelCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "model", Short: "Import, export, join and inspect models"}
	cmd.AddCommand(&cobra.Command{
		Use:     "info MODEL",
		Short:   "Show a model's engine, languages, architecture and files",
		Example: "  tandem model info out/systems/smt/model",
		Args:    cobra.ExactArgs(1),
		RunE:    modelInfo,
	}, modelImportCommand(), modelExportCommand(), modelEnsembleCommand(), modelScoreCommand(), modelTokenizeCommand(), modelLatticeCommand())
	return cmd
}

func modelInfo(cmd *cobra.Command, args []string) error {
	model, err := manifest.Read(args[0])
	if err != nil {
		return err
	}
	w := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "engine\t%s\nsource\t%s\ntarget\t%s\nformat\t%d\n\n", model.Engine, model.Source, model.Target, model.Format)
	switch {
	case isNeural(model.Engine):
		neural, err := nmt.Open(args[0])
		if err != nil {
			return err
		}
		describeNeural(w, neural)
	case model.Engine == phraseEngine:
		phrases, err := smt.Open(args[0])
		if err != nil {
			return err
		}
		defer phrases.Close()
		phrases.Describe(w)
	}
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

// describeNeural names a model's settings by their keys in a config.
func describeNeural(w io.Writer, m *nmt.Model) {
	fmt.Fprintf(w, "source pieces\t%d\ntarget pieces\t%d\nlongest source\t%d\n\n",
		m.Vocabularies.Source.Size(), m.Vocabularies.Target.Size(), m.LongestSource)
	for i, n := range m.Members {
		if len(m.Members) > 1 {
			fmt.Fprintf(w, "member\t%d\n", i+1)
		}
		if m.Shares != nil {
			fmt.Fprintf(w, "weight\t%.4g\n", m.Shares[i])
		}
		fmt.Fprintf(w, "architecture\t%s\nencoder_layers\t%d\ndecoder_layers\t%d\nwidth\t%d\ntie\t%s\n",
			n.Kind, n.EncoderLayers, n.DecoderLayers, n.Width, n.Tie)
		if n.Kind == network.Transformer {
			fmt.Fprintf(w, "feed_forward\t%d\nheads\t%d\nnorm\t%s\nactivation\t%s\n", n.FeedForward, n.Heads, n.Norm, n.Activation)
		} else {
			fmt.Fprintf(w, "cell\t%s\nhidden\t%d\nattention\t%s\ninput_feeding\t%t\n", n.Cell, n.Hidden, n.Attention, n.InputFeeding)
		}
		parameters := 0
		for _, tensor := range n.Tensors {
			parameters += len(tensor.Data)
		}
		fmt.Fprintf(w, "parameters\t%d\n\n", parameters)
	}
}
