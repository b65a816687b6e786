package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/corpus/format"
	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/filter/noise"
)

func noiseCommands() []*cobra.Command {
	return []*cobra.Command{noiseCommand(), filterCommand(), auditCommand()}
}

func noiseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "noise --kind K --amount X --source-lang L --target-lang L SOURCE TARGET --out PREFIX [--with PREFIX]",
		Short: "Add simulated noise to a parallel corpus",
		Long: "Write the corpus and then the noise to PREFIX.LANG, and each line's label to PREFIX.label.\n\n" + corpusHelp +
			"\n\nKinds:\n  " + strings.Join(noise.Kinds(), "\n  "),
		Example: `  tandem noise --kind untranslated-target --amount 0.2 --source-lang de --target-lang en train.de train.en --out noisy
  tandem noise --kind wrong-language-target --source-lang de --target-lang en train.de train.en --out noisy --with de-fr/train`,
	}
	from, plugins, threads, flags := addCorpusFlags(cmd), addPluginFlags(cmd), threadsFlag(cmd), cmd.Flags()
	kind := flags.String("kind", "", "kind of noise")
	amount := flags.Float64("amount", noise.DefaultOptions().Amount, "added source words as a share of the corpus's; 1 doubles it")
	seed := flags.Uint64(protocol.SeedKey, 1, "seed of the random choices")
	out := flags.String("out", "", "prefix of the files to write")
	with := flags.String("with", "", "`PREFIX` of the corpus that wrong-language, short and raw-crawl noise draw on")
	third := flags.String("with-lang", "", "the wrong language, if that corpus has several or is one file")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *kind == "" && plugins.command == "" {
			return usageError{errors.New("--kind is required")}
		} else if err := cmp.Or(from.accept(cmd, args), checkOutPrefix(*out)); err != nil {
			return usageError{err}
		}
		component, err := plugins.open(cmd.Context(), protocol.Noise, *kind)
		if err != nil {
			return err
		}
		defer component.close()
		if err := checkNoiseFlags(component, from, *with, *third); err != nil {
			return usageError{err}
		}
		job := pluginJob{Threads: *threads, Options: protocol.Values{}}
		for flag, value := range map[string]any{"amount": *amount, protocol.SeedKey: int64(*seed), "with": *with} {
			if flags.Changed(flag) && value != "" {
				job.Options[flag] = value
			}
		}
		places := map[string]string{protocol.SourceFile: *out + "." + from.Source, protocol.TargetFile: *out + "." + from.Target, protocol.LabelsFile: *out + ".label"}
		w, err := newWorkspace(cmd, places[protocol.SourceFile], places[protocol.TargetFile], places[protocol.LabelsFile])
		if err != nil {
			return err
		}
		defer w.close()
		task, err := w.corpusTask(cmd, component, job, protocol.Clean, from, func(name string) (format.Corpus, error) {
			return findNoisePool(component.Name, name, from.languages(), *third)
		})
		if err != nil {
			return err
		}
		if err := component.service.Run(cmd.Context(), task, w.monitor()); err != nil {
			return err
		}
		return publishFiles(task.Dir, places)
	}
	return cmd
}

func checkNoiseFlags(c *openComponent, from *corpusFlags, with, third string) error {
	option, draws := c.Option("with")
	switch {
	case from.Source == "label" || from.Target == "label":
		return errors.New(`a language cannot be called "label", which names the file of labels`)
	case third != "" && !isWrongLanguage(c.Name):
		return errors.New("--with-lang applies only to wrong-language noise")
	case draws && option.Default == nil && with == "" && len(c.settings) == 0:
		return fmt.Errorf("%s noise draws on a second corpus; name it with --with", c.Name)
	case !draws && with != "":
		return fmt.Errorf("%s noise is made from the corpus itself; leave out --with", c.Name)
	}
	return nil
}

func isWrongLanguage(kind string) bool {
	return kind == noise.WrongLanguageSource || kind == noise.WrongLanguageTarget
}

// findNoisePool finds the sides of a corpus that a kind of noise draws on.
func findNoisePool(kind, name string, own protocol.Languages, third string) (_ format.Corpus, err error) {
	if !slices.Contains(noise.Kinds(), kind) {
		return findCorpus(name, own)
	}
	languages := []string{own.Source, own.Target, third}
	if third == "" && isWrongLanguage(kind) {
		if languages, err = corpus.Languages(name); err != nil {
			return format.Corpus{}, err
		} else if len(languages) == 0 && format.Of(name) != "" {
			return format.Corpus{}, usageError{fmt.Errorf("--with %s: name its wrong language with --with-lang", name)}
		} else if len(languages) == 0 {
			return format.Corpus{}, fmt.Errorf("--with %s: there is no file %[1]s.LANG", name)
		}
	}
	source, target, err := noise.Sides(kind, own.Source, own.Target, languages)
	if err != nil {
		return format.Corpus{}, usageError{fmt.Errorf("--with %s: %w (--with-lang names the wrong language)", name, err)}
	}
	return format.Find(name, source, target)
}
