package main

import (
	"bufio"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/tandem-mt/tandem/align"
	"github.com/tandem-mt/tandem/core/corpus"
)

// alignBatch is the number of pairs that are read at a time.
const alignBatch = 256

// alignJob is the command line of tandem align.
type alignJob struct {
	options       align.Options
	trainingFlags []string
	save, load    string
	scores        bool
}

func alignCommands() []*cobra.Command {
	cmd := &cobra.Command{
		Use:   "align {SOURCE TARGET | PAIRS}",
		Short: "Align the words of tokenised parallel text",
		Long: `Train a word alignment model in both directions and print a line of links for each pair.
The link 3-4 joins source token 3 and target token 4, counted from 0.
The text is two files, or one file of "source ||| target" lines.`,
		Example: `  tandem align train.de train.en --save de-en.align > train.links
  tandem align new.de new.en --load de-en.align --scores`,
		Args: cobra.RangeArgs(1, 2),
	}
	job := alignJob{options: align.DefaultOptions()}
	job.trainingFlags = slices.DeleteFunc(addOptionFlags(cmd, &job.options), func(name string) bool { return name == "symmetrize" })
	cmd.Flags().StringVar(&job.save, "save", "", "write the trained model to this `file`")
	cmd.Flags().StringVar(&job.load, "load", "", "use the model in this `file` and train nothing")
	cmd.Flags().BoolVar(&job.scores, "scores", false, "add two columns: mean log probability of a target token and of a source token")
	threads := threadsFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if err := job.check(cmd); err != nil {
			return usageError{err}
		}
		if job.save != "" {
			if err := checkOutput(job.save, paths); err != nil {
				return err
			}
		}
		return job.run(cmd, paths, align.Run{Threads: *threads, Log: logger(cmd)})
	}
	cmd.AddCommand(alignSymmetrizeCommand(), alignEvalCommand(), alignLexiconCommand())
	return []*cobra.Command{cmd}
}

func (j *alignJob) check(cmd *cobra.Command) error {
	if j.save == "" && cmd.Flags().Changed("save") || j.load == "" && cmd.Flags().Changed("load") {
		return errors.New("--save and --load need a file's name")
	}
	for _, name := range append(j.trainingFlags, "save") {
		if j.load != "" && cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s applies to training, which --load skips", name)
		}
	}
	if j.save == corpus.Stdin {
		return errors.New("--save needs a file: standard output carries the links")
	}
	return j.options.Validate()
}

func (j *alignJob) run(cmd *cobra.Command, paths []string, run align.Run) error {
	pairs := align.ReadJoined(paths[0], run.Log)
	if len(paths) == 2 {
		pairs = corpus.Parallel{Source: paths[0], Target: paths[1]}.Batches(alignBatch)
	}
	out := bufio.NewWriter(cmd.OutOrStdout())
	interactive := j.load != "" && len(paths) == 1 && paths[0] == corpus.Stdin
	emit := func(a align.Alignment) error {
		line := a.Links.Append(out.AvailableBuffer())
		if j.scores {
			line = strconv.AppendFloat(append(line, '\t'), a.Forward, 'f', 4, 64)
			line = strconv.AppendFloat(append(line, '\t'), a.Reverse, 'f', 4, 64)
		}
		if _, err := out.Write(append(line, '\n')); err != nil || !interactive {
			return err
		}
		return out.Flush()
	}
	work := j.train
	if j.load != "" {
		work = j.apply
	}
	if err := work(cmd, pairs, run, emit); err != nil {
		out.Flush() //nolint:errcheck // ends the last line; err says more
		return err
	}
	return out.Flush()
}

func (j *alignJob) train(cmd *cobra.Command, pairs align.Batches, run align.Run, emit func(align.Alignment) error) error {
	model, err := align.Train(cmd.Context(), pairs, j.options, run, emit)
	if err != nil || j.save == "" {
		return err
	}
	return model.Save(j.save)
}

func (j *alignJob) apply(cmd *cobra.Command, pairs align.Batches, run align.Run, emit func(align.Alignment) error) error {
	model, err := align.Load(j.load)
	if err != nil {
		return err
	}
	if cmd.Flags().Changed("symmetrize") {
		model = model.WithHeuristic(j.options.Symmetrize)
	}
	return model.Align(cmd.Context(), pairs, run, emit)
}
