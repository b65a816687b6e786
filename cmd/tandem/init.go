package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tandem-mt/tandem/configs"
	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/starter"
)

type initJob struct {
	study, data, out string
	source, target   string
	train, dev, test []string
}

func studies() []starter.Study {
	studies, _ := starter.Studies(configs.Files) // they are part of the program
	return studies
}

func studyNames() (names []string) {
	for _, study := range studies() {
		names = append(names, study.Name)
	}
	return names
}

func initCommand() *cobra.Command {
	var job initJob
	cmd := &cobra.Command{
		Use:   "init [FOLDER | STUDY]",
		Short: "Write a first config, for your own corpora or as one of the shipped studies",
		Long: "Init writes a commented config that compares a phrase-based and a neural system. It finds the corpora in FOLDER\n" +
			"(default: the working directory), unless --train names them. A dev or test set that is missing is split off\n" +
			"the training corpus. It never overwrites a file.\n\nThe studies:",
		Example: "  tandem init my-corpus/\n" +
			"  tandem init --source-lang de --target-lang en --train data/europarl --test news.tsv --out first.toml\n" +
			"  tandem init demo\n" +
			"  tandem init noise --data /corpora",
		Args: cobra.MaximumNArgs(1),
	}
	for _, study := range studies() {
		cmd.Long += fmt.Sprintf("\n  %-14s%s", study.Name, study.Question)
	}
	flags := cmd.Flags()
	flags.StringVar(&job.study, "study", "", "write the study of this `name`, even if a folder has it too")
	flags.StringVar(&job.data, "data", "", "the `folder` with a study's corpora (default data, beside the config)")
	flags.StringVar(&job.out, "out", "", "the `file` to write, or - for standard output (default experiment.toml, or STUDY.toml)")
	flags.StringVar(&job.source, "source-lang", "", "language code of the source (default: from the files' names)")
	flags.StringVar(&job.target, "target-lang", "", "language code of the target (default: from the files' names)")
	flags.StringArrayVar(&job.train, "train", nil, "a training `corpus`: a prefix, a file with both sides, or SOURCE,TARGET; may be repeated")
	flags.StringArrayVar(&job.dev, "dev", nil, "a dev `corpus`, likewise")
	flags.StringArrayVar(&job.test, "test", nil, "a test `corpus`, likewise")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		folder := strings.Join(args, "")
		if info, err := os.Stat(folder); folder != "" && job.study == "" && (err != nil || !info.IsDir()) {
			job.study, folder = folder, ""
		}
		write := job.own
		if job.study != "" {
			write = job.copy
		}
		text, notice, err := write(folder)
		if err != nil {
			return usageError{err}
		}
		return job.save(cmd, text, notice)
	}
	return cmd
}

// copy returns a shipped study, and says where it expects its corpora.
func (j *initJob) copy(folder string) (text []byte, notice string, err error) {
	i := slices.Index(studyNames(), j.study)
	if i < 0 {
		return nil, "", fmt.Errorf("%q is neither a folder nor a study; the studies are %s", j.study, strings.Join(studyNames(), ", "))
	} else if folder+j.source+j.target != "" || slices.Concat(j.train, j.dev, j.test) != nil {
		return nil, "", errors.New("a study has its own corpora and languages; name their folder with --data")
	}
	study := studies()[i]
	j.out = cmp.Or(j.out, study.Name+".toml")
	data := cmp.Or(j.data, filepath.Join(filepath.Dir(j.out), "data"))
	if needs := study.Needs(); needs != nil {
		notice = fmt.Sprintf("It expects these corpora in %s, which --data or its variable data changes:\n  %s\n", data, strings.Join(needs, "\n  "))
	} else if j.data != "" {
		return nil, "", fmt.Errorf("%s reads no corpora, so it takes no --data", study.Name)
	}
	text, err = study.Config(filepath.Dir(j.out), data)
	return text, notice, err
}

// own returns a config for the user's corpora, and says what it took them for.
func (j *initJob) own(folder string) (text []byte, notice string, err error) {
	j.out = cmp.Or(j.out, "experiment.toml")
	e := starter.Experiment{Source: j.source, Target: j.target}
	switch {
	case j.data != "":
		err = errors.New("--data is for a study; name your own corpora's folder without it")
	case j.train == nil:
		e, err = starter.Find(cmp.Or(folder, "."), j.source, j.target)
	case folder != "":
		err = errors.New("give a folder or --train, not both")
	case j.source == "" || j.target == "":
		err = errors.New("--train needs --source-lang and --target-lang")
	}
	if err != nil {
		return nil, "", err
	} else if e.Train == nil && j.train == nil && (folder != "" || j.dev != nil || j.test != nil) {
		return nil, "", fmt.Errorf("found no corpus such as train.de and train.en in %s; name one with --train", cmp.Or(folder, "."))
	}
	e.Source, e.Target = cmp.Or(e.Source, "de"), cmp.Or(e.Target, "en")
	notice = fmt.Sprintf("  %-7s%s to %s\n", "from", e.Source, e.Target)
	for _, role := range []struct {
		name    string
		given   []string
		corpora *[]starter.Corpus
	}{{"train", j.train, &e.Train}, {"dev", j.dev, &e.Dev}, {"test", j.test, &e.Test}} {
		if role.given != nil {
			*role.corpora = make([]starter.Corpus, len(role.given))
		}
		for i, name := range role.given {
			if (*role.corpora)[i], err = starter.Named(name, e.Source, e.Target); err != nil {
				return nil, "", fmt.Errorf("--%s: %w", role.name, err)
			}
		}
		var paths []string
		for _, c := range *role.corpora {
			paths = append(paths, c.Paths...)
		}
		notice += fmt.Sprintf("  %-7s%s\n", role.name, cmp.Or(strings.Join(paths, ", "), "split off the training corpus"))
	}
	if e.Train == nil {
		notice = "No corpus such as train.de and train.en was found here, so fill in its languages and paths. 'tandem init demo' needs no corpus.\n"
	}
	text, err = e.Config(filepath.Dir(j.out))
	return text, notice, err
}

func (j *initJob) save(cmd *cobra.Command, text []byte, notice string) error {
	if j.out == corpus.Stdin {
		cmd.PrintErr(notice)
		_, err := cmd.OutOrStdout().Write(text)
		return err
	} else if err := os.MkdirAll(filepath.Dir(j.out), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(j.out, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return usageError{fmt.Errorf("%s exists already; choose another name with --out", j.out)}
	} else if err != nil {
		return err
	}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(j.out))
	}
	cmd.PrintErrf("Wrote %s, for 'tandem run'.\n%s", j.out, notice)
	return nil
}
