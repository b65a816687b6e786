package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/corpus/format"
	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/selection"
)

func filterCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "filter --source-lang L --target-lang L SOURCE TARGET --out PREFIX [--clean PREFIX]",
		Short: "Keep the good pairs of a parallel corpus",
		Long: `Score every pair, and write:
  PREFIX.LANG            the pairs that are kept
  PREFIX.scores.tsv      every pair's scores
  PREFIX.rejected.jsonl  the other pairs, each with its reason
  PREFIX.summary.json    counts and examples by reason
Running it again with another --threshold, --share or --words uses the same scores.

` + corpusHelp + `

The kind "default" needs no tuning; tandem plugin list shows the others.`,
		Example: `  tandem filter --source-lang de --target-lang en crawl.de crawl.en --out kept --clean trusted
  tandem filter --source-lang de --target-lang en crawl.tsv --out kept --kind length --set max=80`,
	}
	from, plugins, threads, flags := addCorpusFlags(cmd), addPluginFlags(cmd), threadsFlag(cmd), cmd.Flags()
	kind := flags.String("kind", "", `kind of filter (default "default", or a plugin's only one)`)
	out := flags.String("out", "", "prefix of the files to write")
	clean := flags.String("clean", "", "`PREFIX` of a corpus of good pairs to learn from")
	scores := flags.String("scores", "", "select by the scores in this `FILE`, and score nothing")
	flags.Float64(selection.Threshold, selection.Default().Value, "keep the pairs that score at least this")
	flags.Float64(selection.Share, 0, "keep the best pairs, up to this share of all")
	flags.Float64(selection.Words, 0, "keep the best pairs, up to this many target words")
	cmd.MarkFlagsMutuallyExclusive(selection.Threshold, selection.Share, selection.Words)
	for _, flag := range []string{"kind", "set", "plugin", "clean"} {
		cmd.MarkFlagsMutuallyExclusive("scores", flag)
	}

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		job := selection.Job{Rule: selection.Default(), Scores: *scores, Rejected: *out + ".rejected.jsonl", Summary: *out + ".summary.json",
			Kept: corpus.Parallel{Source: *out + "." + from.Source, Target: *out + "." + from.Target}}
		for _, by := range []string{selection.Threshold, selection.Share, selection.Words} {
			if value, _ := flags.GetFloat64(by); flags.Changed(by) {
				job.Rule = selection.Rule{By: by, Value: value}
			}
		}
		if err := cmp.Or(from.accept(cmd, args), checkOutPrefix(*out), job.Rule.Validate()); err != nil {
			return usageError{err}
		} else if *scores == corpus.Stdin {
			return usageError{errors.New("--scores must be a file")}
		}
		kept := keptScores{*out + "." + protocol.ScoresFile, *out + ".scores.key"}
		w, err := newWorkspace(cmd, job.Kept.Source, job.Kept.Target, job.Rejected, job.Summary, kept.scores, kept.key)
		if err != nil {
			return err
		}
		defer w.close()
		var in protocol.Input
		if *scores != "" {
			in, err = w.stage(cmd.Context(), from.Corpus)
		} else {
			job.Scores = kept.scores
			step := pluginJob{Threads: *threads, Options: protocol.Values{}}
			if *clean != "" {
				step.Options["clean"] = *clean
			}
			in, err = scoreCorpus(cmd, w, plugins, *kind, step, from, kept)
		}
		if err != nil {
			return err
		}
		job.Corpus = corpus.Parallel{Source: in.Source, Target: in.Target}
		return selectPairs(cmd.Context(), w, job)
	}
	return cmd
}

// scoreCorpus makes sure that the kept scores are those of the corpus, which it returns.
func scoreCorpus(cmd *cobra.Command, w *workspace, plugins *pluginFlags, kind string, job pluginJob, from *corpusFlags, kept keptScores) (in protocol.Input, _ error) {
	if kind == "" && plugins.command == "" {
		kind = "default"
	}
	component, err := plugins.open(cmd.Context(), protocol.Filter, kind)
	if err != nil {
		return in, err
	}
	defer component.stop() // its files are the workspace's
	task, err := w.corpusTask(cmd, component, job, protocol.Unfiltered, from, func(name string) (format.Corpus, error) {
		return findCorpus(name, from.languages())
	})
	if err != nil {
		return in, err
	}
	in = task.Inputs[protocol.Unfiltered]
	key, err := taskKey(task, component.identity)
	if err != nil {
		return in, err
	} else if kept.madeBy(key) {
		w.log.Info("using the scores of the last run", "file", kept.scores)
		return in, nil
	}
	if err := component.service.Run(cmd.Context(), task, w.monitor()); err != nil {
		return in, err
	}
	return in, kept.replace(filepath.Join(task.Dir, protocol.ScoresFile), key)
}

func selectPairs(ctx context.Context, w *workspace, job selection.Job) error {
	summary, err := selection.Select(ctx, job)
	if err != nil {
		return err
	}
	for _, reason := range summary.Reasons {
		w.log.Info("rejected", "reason", reason.Name, "pairs", reason.Pairs)
	}
	w.log.Info("kept", "pairs", summary.Kept, "of", summary.Pairs, "share", fmt.Sprintf("%.1f%%", 100*float64(summary.Kept)/float64(max(1, summary.Pairs))))
	if summary.Kept == 0 {
		w.log.Warn("no pair is kept", "reasons", job.Summary)
	}
	return nil
}
