package smt

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"

	"github.com/tandem-mt/tandem/align"
	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/text"
	"github.com/tandem-mt/tandem/lm"
	"github.com/tandem-mt/tandem/smt/phrase"
)

// Align writes the word links of a prepared corpus into the folder out.
func Align(ctx context.Context, out, prepared string, o align.Options, run Run) error {
	return writeFile(filepath.Join(out, linksFile), func(w io.Writer) error {
		buffered := bufio.NewWriter(w)
		_, err := align.Train(ctx, preparedText(prepared).Batches(batchSize), o,
			align.Run{Threads: run.Threads, Log: run.Log, Progress: run.Progress, TempDir: run.TempDir},
			func(a align.Alignment) error {
				_, err := buffered.Write(append(a.Links.Append(buffered.AvailableBuffer()), '\n'))
				return err
			})
		return cmp.Or(err, buffered.Flush())
	})
}

// BuildLanguageModel writes a model of a prepared corpus's target side into the folder out.
func BuildLanguageModel(ctx context.Context, out, prepared string, o lm.Options, run Run) error {
	o.Threads, o.Log, o.Progress, o.TempDir = run.Threads, run.Log, run.Progress, run.TempDir
	estimator, err := lm.NewEstimator(o)
	if err != nil {
		return err
	}
	defer estimator.Close()
	if err := estimator.AddFile(ctx, preparedText(prepared).Target); err != nil {
		return err
	}
	estimate, err := estimator.Estimate(ctx)
	if err != nil {
		return err
	}
	model, err := lm.Build(ctx, estimate)
	if err != nil {
		return err
	}
	defer model.Close()
	return writeFile(filepath.Join(out, lmFile), func(w io.Writer) error {
		_, err := model.WriteTo(w)
		return err
	})
}

// BuildTable writes the phrase table of a prepared and aligned corpus into the folder out.
func BuildTable(ctx context.Context, out, prepared, aligned string, o TableOptions, run Run) error {
	options, err := o.resolve(run)
	if err != nil {
		return err
	}
	c, err := readAligned(ctx, preparedText(prepared), filepath.Join(aligned, linksFile))
	if err != nil {
		return err
	}
	return writeFile(filepath.Join(out, tableFile), func(w io.Writer) error {
		pairs, err := phrase.Build(ctx, c, w, options)
		if err == nil {
			run.logger().Info("phrase table", "pairs", pairs)
		}
		return err
	})
}

func readAligned(ctx context.Context, sentences corpus.Parallel, linksPath string) (*phrase.Corpus, error) {
	file, err := corpus.Open(linksPath)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	c := phrase.NewCorpus(text.NewVocab(), text.NewVocab())
	unequal := fmt.Errorf("%s and %s differ in their number of lines", linksPath, sentences.Source)
	var source, target []int32
	var links []phrase.Link
	for pair, err := range sentences.Pairs() {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		if !file.Scan() {
			return nil, cmp.Or(file.Err(), unequal)
		}
		parsed, err := align.ParseLinks(file.Text())
		source, target, links = encode(source[:0], c.Source, pair.Source), encode(target[:0], c.Target, pair.Target), links[:0]
		for _, l := range parsed {
			links = append(links, phrase.Link{Source: uint16(min(l.Source, phrase.MaxSentence)), Target: uint16(min(l.Target, phrase.MaxSentence))})
		}
		if err = cmp.Or(err, c.Add(source, target, links)); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", linksPath, file.Line(), err)
		}
	}
	if file.Scan() {
		return nil, unequal
	}
	return c, file.Err()
}

func encode(ids []int32, vocab *text.Vocab, line string) []int32 {
	for word := range text.FieldsBytes([]byte(line)) {
		ids = append(ids, vocab.AddBytes(word))
	}
	return ids
}
