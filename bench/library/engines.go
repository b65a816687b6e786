package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/nmt"
	"github.com/tandem-mt/tandem/smt"
)

// trainSMT makes a system with the features that moses2 has, and translates its dev set.
func trainSMT(ctx context.Context, args []string, out io.Writer) error {
	options := smt.DefaultOptions()
	options.Table.Reordering, options.Tune.Sparse = "hier-mslr", nil
	data := smt.Data{Languages: smt.Languages{Source: source, Target: target}, Train: sides(args), Dev: sides(args[2:])}
	if err := smt.Train(ctx, "model", data, options, smt.Run{}); err != nil {
		return err
	}
	return searchSMT(ctx, "model", data.Dev.Source, smt.DefaultDecodeOptions(), out)
}

// translateSMT takes and gives text as Moses does.
func translateSMT(ctx context.Context, args []string, out io.Writer) error {
	options := smt.DefaultDecodeOptions()
	options.Tokenized, options.Walls = true, "none"
	return searchSMT(ctx, args[0], args[1], options, out)
}

func searchSMT(ctx context.Context, folder, path string, options smt.DecodeOptions, out io.Writer) error {
	lines, linesErr := corpus.ReadLines(path)
	model, err := smt.Open(folder)
	if err := errors.Join(linesErr, err); err != nil {
		return err
	}
	defer model.Close()
	lists, err := model.Translate(ctx, lines, options)
	for _, list := range lists {
		fmt.Fprintln(out, list[0].Text)
	}
	return err
}

// trainNMT trains the preset tiny for an epoch.
func trainNMT(ctx context.Context, args []string, _ io.Writer) error {
	options := nmt.Tiny()
	options.Epochs = 1
	vocabularies, err := nmt.LearnVocabularies(ctx, sides(args), options.Vocabulary, 0)
	if err := errors.Join(err, os.Mkdir("model", 0o777), os.Mkdir("scratch", 0o777)); err != nil {
		return err
	}
	return nmt.Train(ctx, nmt.Training{Options: options, Vocabularies: vocabularies,
		SourceLanguage: source, TargetLanguage: target, Train: sides(args), Dir: "model", Scratch: "scratch"})
}

func translateNMT(ctx context.Context, args []string, out io.Writer) error {
	lines, linesErr := corpus.ReadLines(args[1])
	model, err := nmt.Open(args[0])
	if err := errors.Join(linesErr, err); err != nil {
		return err
	}
	options := nmt.DefaultDecodeOptions()
	options.Precision = args[2]
	translator, err := model.NewTranslator(options, 0)
	if err != nil {
		return err
	}
	lists, err := translator.Translate(ctx, lines, 1)
	for _, list := range lists {
		fmt.Fprintln(out, list[0].Text)
	}
	return err
}
