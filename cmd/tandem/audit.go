package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/corpus/format"
	"github.com/tandem-mt/tandem/core/tempfile"
	"github.com/tandem-mt/tandem/filter"
)

func auditCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit --source-lang L --target-lang L SOURCE TARGET",
		Short: "Show what kinds of noise a parallel corpus holds",
		Long: "Give the share of good, misaligned, wrong-language, untranslated, short and non-linguistic pairs, and of\n" +
			"duplicates, with examples. The verdicts are model-labelled, by the default filter.\n\n" + corpusHelp,
		Example: "  tandem audit --source-lang de --target-lang en crawl.de crawl.en --html audit.html",
	}
	from, threads, flags := addCorpusFlags(cmd), threadsFlag(cmd), cmd.Flags()
	clean := flags.String("clean", "", "`PREFIX` of a corpus of good pairs to learn from")
	asJSON := flags.Bool("json", false, "print JSON in place of the table")
	page := flags.String("html", "", "also write a page to this `FILE`")
	examples := flags.Int("examples", 2, "examples of each category to print under the table, up to 5")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := from.accept(cmd, args); err != nil {
			return usageError{err}
		} else if *examples < 0 || *examples > 5 {
			return usageError{errors.New("--examples must be from 0 to 5")}
		}
		if *page != "" {
			if err := tempfile.Check(*page); err != nil {
				return err
			}
		}
		w, err := newWorkspace(cmd)
		if err != nil {
			return err
		}
		defer w.close()
		w.outputs = []string{*page}
		var kind filter.Default
		if *clean != "" {
			found, err := format.Find(*clean, from.Source, from.Target)
			if err != nil {
				return err
			}
			in, err := w.stage(cmd.Context(), found)
			if err != nil {
				return err
			}
			kind.Clean = corpus.Parallel{Source: in.Source, Target: in.Target}
		}
		in, err := w.stage(cmd.Context(), from.Corpus)
		if err != nil {
			return err
		}
		audit, err := kind.Audit(cmd.Context(), filter.Job{Corpus: corpus.Parallel{Source: in.Source, Target: in.Target},
			SourceLang: from.Source, TargetLang: from.Target, Threads: *threads, TempDir: w.dir, Log: w.log, Progress: logProgress(w.log)})
		if err != nil {
			return err
		}
		if audit.Corpus = strings.Join(args, ", "); *page != "" {
			err = tempfile.Replace(*page, audit.WriteHTML)
		}
		if !*asJSON {
			return cmp.Or(err, audit.WriteText(cmd.OutOrStdout(), *examples))
		}
		out := json.NewEncoder(cmd.OutOrStdout())
		out.SetIndent("", "  ")
		return cmp.Or(err, out.Encode(audit))
	}
	return cmd
}
