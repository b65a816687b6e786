package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/filter/noise"
)

func noiseCommands() []*cobra.Command {
	cmd := &cobra.Command{
		Use:   "noise --kind K --amount X --source-lang L --target-lang L SOURCE TARGET --out PREFIX [--with PREFIX]",
		Short: "Add simulated noise to a parallel corpus",
		Long: "Write the corpus and then the noise to PREFIX.LANG, and each line's label to PREFIX.label.\n\nKinds:\n  " +
			strings.Join(noise.Kinds(), "\n  "),
		Example: `  tandem noise --kind untranslated-target --amount 0.2 --source-lang de --target-lang en train.de train.en --out noisy
  tandem noise --kind wrong-language-target --source-lang de --target-lang en train.de train.en --out noisy --with de-fr/train`,
		Args:                  cobra.ExactArgs(2),
		DisableFlagsInUseLine: true,
	}
	job := noise.Job{Options: noise.DefaultOptions()}
	flags := cmd.Flags()
	flags.StringVar(&job.Kind, "kind", "", "kind of noise")
	flags.Float64Var(&job.Amount, "amount", job.Amount, "added source words as a share of the corpus's; 1 doubles it")
	flags.Uint64Var(&job.Seed, "seed", 1, "seed of the random choices")
	source := flags.String("source-lang", "", "language code of SOURCE")
	target := flags.String("target-lang", "", "language code of TARGET")
	out := flags.String("out", "", "prefix of the files to write")
	with := flags.String("with", "", "prefix of the corpus that wrong-language, short and raw-crawl noise draw on")
	third := flags.String("with-lang", "", "the wrong language, if that corpus has several")
	threadsFlag(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var err error
		switch {
		case job.Kind == "" || *source == "" || *target == "" || *out == "":
			err = errors.New("--kind, --source-lang, --target-lang and --out are required")
		case *source == *target:
			err = errors.New("--source-lang and --target-lang must differ, since they name the output files")
		case *source == "label" || *target == "label":
			err = errors.New(`a language cannot be called "label", which names the file of labels`)
		case os.IsPathSeparator((*out)[len(*out)-1]):
			err = fmt.Errorf("--out is a prefix and not a folder; try --out %snoisy", *out)
		case corpus.Ext(args[0]) == strings.ToLower(*target) && corpus.Ext(args[1]) == strings.ToLower(*source):
			err = fmt.Errorf("the extensions of %s and %s are in the opposite order to --source-lang and --target-lang", args[0], args[1])
		case *third != "" && !isWrongLanguage(job.Kind):
			err = errors.New("--with-lang applies only to wrong-language noise")
		case noise.NeedsCorpus(job.Kind) && *with == "":
			err = fmt.Errorf("%s noise draws on a second corpus; name it with --with", job.Kind)
		case !noise.NeedsCorpus(job.Kind) && *with != "":
			err = fmt.Errorf("%s noise is made from the corpus itself; leave out --with", job.Kind)
		}
		if err := cmp.Or(job.Validate(), err); err != nil {
			return usageError{err}
		}
		if *with != "" {
			if job.With, err = findNoisePool(job.Kind, *with, *source, *target, *third); err != nil {
				return err
			}
		}
		job.Clean = corpus.Parallel{Source: args[0], Target: args[1]}
		job.Out = corpus.Parallel{Source: *out + "." + *source, Target: *out + "." + *target}
		job.Labels, job.Log = *out+".label", logger(cmd)
		stats, err := noise.Add(cmd.Context(), job)
		if err == nil {
			job.Log.Info("added noise", "kind", job.Kind, "clean_pairs", stats.CleanPairs, "noisy_pairs", stats.NoisyPairs)
		}
		return err
	}
	return []*cobra.Command{cmd}
}

func isWrongLanguage(kind string) bool {
	return kind == noise.WrongLanguageSource || kind == noise.WrongLanguageTarget
}

// findNoisePool finds the sides of the corpus prefix that a kind of noise draws on.
func findNoisePool(kind, prefix, source, target, third string) (corpus.Parallel, error) {
	languages, err := []string{source, target, third}, error(nil)
	if third == "" && isWrongLanguage(kind) {
		if languages, err = corpus.Languages(prefix); err != nil {
			return corpus.Parallel{}, err
		} else if len(languages) == 0 {
			return corpus.Parallel{}, fmt.Errorf("--with %s: there is no file %[1]s.LANG", prefix)
		}
	}
	if source, target, err = noise.Sides(kind, source, target, languages); err != nil {
		return corpus.Parallel{}, usageError{fmt.Errorf("--with %s: %w (--with-lang names the wrong language)", prefix, err)}
	}
	return corpus.FindParallel(prefix, source, target)
}
