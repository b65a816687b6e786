package main

import (
	"bufio"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/manifest"
	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/smt"
)

const phraseEngine = "smt"

// openPhraseModel opens a phrase-based model, and standard input for it to read. The caller closes both.
func openPhraseModel(cmd *cobra.Command, dir string) (*smt.Model, *corpus.Reader, error) {
	model, err := smt.Open(dir)
	if err != nil {
		return nil, nil, err
	}
	lines, err := corpus.NewReader(cmd.InOrStdin(), "standard input")
	if err != nil {
		model.Close()
		return nil, nil, err
	}
	return model, lines, nil
}

func importMoses(cmd *cobra.Command, ini, out string, languages smt.Languages, threads int) error {
	return createFolder(cmd.Context(), out, func(dir string) error {
		log := logger(cmd)
		found, err := smt.ImportMoses(cmd.Context(), dir, ini, languages, smt.Run{Threads: threads, Log: log, TempDir: dir})
		if err != nil {
			return err
		}
		if found.Source == smt.Undetermined || found.Target == smt.Undetermined {
			log.Warn("without --source-lang and --target-lang, raw text is tokenised by general rules; --tokenized text is not affected")
		}
		return manifest.Write(dir, manifest.Manifest{Engine: phraseEngine, Source: found.Source, Target: found.Target})
	})
}

func exportMoses(cmd *cobra.Command, model, out string, threads int) error {
	home, err := filepath.Abs(out)
	if err != nil {
		return err
	}
	return createFolder(cmd.Context(), out, func(dir string) error {
		return smt.ExportMoses(cmd.Context(), dir, home, model, smt.Run{Threads: threads, Log: logger(cmd)})
	})
}

func modelTokenizeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tokenize MODEL",
		Short: "Prepare raw text for a phrase-based model that runs in Moses",
		Long: `Print each line of standard input as the model's tables spell it: tokenised, truecased, with its
compounds split if the model splits them, and escaped. This is the input of an exported model in
Moses, and of translate --tokenized.`,
		Example: "  tandem model tokenize out/systems/smt/model < test.de | moses2 -f exported/moses.ini",
		Args:    cobra.ExactArgs(1),
	}
	threadsFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		model, lines, err := openPhraseModel(cmd, args[0])
		if err != nil {
			return err
		}
		defer model.Close()
		defer lines.Close()
		w := bufio.NewWriter(cmd.OutOrStdout())
		for batch, err := range lines.Batches(protocol.UsualBatch) {
			for _, line := range batch {
				fmt.Fprintln(w, model.Tokenized(line))
			}
			if err := errors.Join(err, w.Flush(), cmd.Context().Err()); err != nil {
				return err
			}
		}
		return nil
	}
	return cmd
}
