package smt

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/parallel"
	"github.com/tandem-mt/tandem/core/text"
	"github.com/tandem-mt/tandem/smt/compound"
	"github.com/tandem-mt/tandem/smt/phrase"
)

const batchSize = 512

// tokens holds the two sides of a pair.
type tokens [2][]string

// Prepare tokenises and truecases a raw corpus into the folder out. It drops pairs with an empty or
// an over-long side, and logs how many. More gives further parts of the corpus, each a domain of its own.
func Prepare(ctx context.Context, out string, train corpus.Parallel, languages Languages, o PrepareOptions, run Run, more ...corpus.Parallel) error {
	if err := errors.Join(o.validate(), os.MkdirAll(out, 0o777)); err != nil {
		return err
	}
	source, target := text.NewTokenizer(languages.Source), text.NewTokenizer(languages.Target)
	seen := survey{maxLength: o.MaxLength}
	// Nothing joins the parts again, so a German target would get a new compound in pieces.
	if o.SplitCompounds && isGerman(languages.Source) && !isGerman(languages.Target) {
		seen.words = new(compound.Trainer)
	}
	parts := append([]corpus.Parallel{train}, more...)
	seen.byPart = make([]int, len(parts))
	cased := corpus.Parallel{Source: filepath.Join(out, "source.cased"), Target: filepath.Join(out, "target.cased")}
	defer os.Remove(cased.Source)
	defer os.Remove(cased.Target)
	err := rewrite(ctx, cased, parts, run, func(p corpus.Pair) tokens {
		return tokens{tokenize(source, norm.NFC.String(p.Source)), tokenize(target, p.Target)}
	}, seen.add)
	if err != nil {
		return err
	}
	if seen.kept == 0 {
		return fmt.Errorf("%s and %s have no pair to train on: %d have an empty side and %d have more than %d tokens",
			train.Source, train.Target, seen.empty.count, seen.long.count, o.MaxLength)
	}
	log := run.logger()
	log.Info("training pairs", "kept", seen.kept, "empty", seen.empty.count, "too_long", seen.long.count)
	if seen.empty.count > 0 {
		log.Warn("dropped pairs with an empty side", "count", seen.empty.count, "first_line", seen.empty.firstLine)
	}
	if seen.long.count > 0 {
		log.Warn("dropped pairs over prepare.max_length", "count", seen.long.count, "first_line", seen.long.firstLine)
	}

	sourceCaser, targetCaser := seen.casing[0].Model(), seen.casing[1].Model()
	var splitter *compound.Splitter
	if seen.words != nil {
		splitter = seen.words.Splitter()
		if err := writeFile(filepath.Join(out, compoundsFile), splitter.Write); err != nil {
			return err
		}
	}
	err = rewrite(ctx, preparedText(out), []corpus.Parallel{cased}, run, func(p corpus.Pair) tokens {
		words := sourceCaser.Truecase(text.Fields(p.Source))
		if split := splitter.Split(words); len(split) <= phrase.MaxSentence {
			words = split
		}
		return tokens{words, targetCaser.Truecase(text.Fields(p.Target))}
	}, func(int, tokens) bool { return true })
	if err != nil {
		return err
	}
	if err := errors.Join(sourceCaser.Save(filepath.Join(out, truecaserFile)), targetCaser.Save(filepath.Join(out, targetCaserFile))); err != nil {
		return err
	}
	return settings{Languages: languages, Capitalize: 2*seen.uncapitalized < seen.kept, Compounds: splitter != nil, Pairs: seen.byPart}.write(out)
}

func isGerman(code string) bool {
	primary, _, _ := strings.Cut(strings.ReplaceAll(strings.ToLower(code), "_", "-"), "-")
	return primary == "de" || primary == "deu"
}

// A survey chooses the training pairs and learns how they use capitals.
type survey struct {
	maxLength     int
	lines, kept   int
	byPart        []int             // kept
	words         *compound.Trainer // of the source; nil unless compounds are split
	empty, long   dropped
	casing        [2]text.TruecaseTrainer
	uncapitalized int // target lines that detruecasing would change
}

type dropped struct{ count, firstLine int }

func (d *dropped) add(line int) {
	if d.count++; d.count == 1 {
		d.firstLine = line
	}
}

func (s *survey) add(part int, pair tokens) (keep bool) {
	s.lines++
	switch {
	case min(len(pair[0]), len(pair[1])) == 0:
		s.empty.add(s.lines)
		return false
	case max(len(pair[0]), len(pair[1])) > s.maxLength:
		s.long.add(s.lines)
		return false
	}
	s.kept++
	s.byPart[part]++
	if s.words != nil {
		s.words.Add(pair[0])
	}
	s.casing[0].Add(pair[0])
	s.casing[1].Add(pair[1])
	if start := pair[1][:min(2, len(pair[1]))]; !slices.Equal(text.Detruecase(start), start) {
		s.uncapitalized++
	}
	return true
}

// rewrite converts the pairs of some corpora in parallel, shows them to keep in order, and writes those kept.
func rewrite(ctx context.Context, out corpus.Parallel, parts []corpus.Parallel, run Run,
	convert func(corpus.Pair) tokens, keep func(part int, pair tokens) bool,
) error {
	var files [2]*corpus.Writer
	for side, path := range []string{out.Source, out.Target} {
		file, err := corpus.Create(path)
		if err != nil {
			return err
		}
		defer file.Close()
		files[side] = file
	}
	var done int64
	for part, in := range parts {
		err := parallel.Map(ctx, run.Threads, in.Batches(batchSize), func(_ int, batch []corpus.Pair) ([]tokens, error) {
			converted := make([]tokens, len(batch))
			for i, pair := range batch {
				converted[i] = convert(pair)
			}
			return converted, nil
		}, func(batch []tokens) error {
			for _, pair := range batch {
				if !keep(part, pair) {
					continue
				}
				if err := errors.Join(files[0].WriteLine(strings.Join(pair[0], " ")), files[1].WriteLine(strings.Join(pair[1], " "))); err != nil {
					return err
				}
			}
			done += int64(len(batch))
			run.Progress.Report("prepare", done, 0)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return errors.Join(files[0].Commit(), files[1].Commit())
}
