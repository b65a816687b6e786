package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/manifest"
	"github.com/tandem-mt/tandem/core/protocol"
)

const (
	maxNBest = 100_000
	// maxBatchHypotheses shrinks batches when n-best lists are long, to bound their memory.
	maxBatchHypotheses = 200_000
)

func modelCommands() []*cobra.Command {
	return []*cobra.Command{translateCommand(), modelCommand(), pluginCommand(), serveBuiltinCommand()}
}

func translateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "translate MODEL",
		Short: "Translate standard input with a model of any engine",
		Long: `Translate raw text from standard input, one line out for each line in.

With --nbest, print each line's best translations in Moses's format:
  line number from 0 ||| translation ||| features ||| score`,
		Example: "  tandem translate out/systems/nmt/model --beam 8 < test.de > test.en",
		Args:    cobra.ExactArgs(1),
	}
	threads := threadsFlag(cmd)
	plugins := addPluginFlags(cmd)
	nbest := cmd.Flags().Int("nbest", 0, "print up to `N` translations of each line, with their scores")
	decoding := addDecodeFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if cmd.Flags().Changed("nbest") && (*nbest < 1 || *nbest > maxNBest) {
			return usageError{fmt.Errorf("--nbest: want 1 to %d, got %d", maxNBest, *nbest)}
		}
		model, err := manifest.Read(args[0])
		if err != nil {
			return err
		}
		engine, err := plugins.open(cmd.Context(), protocol.Engine, model.Engine)
		if errors.Is(err, errNoComponent) { // the fault is the model's, not the command line's
			return fmt.Errorf("%s needs the engine %q, and %s", args[0], model.Engine, err.Error())
		} else if err != nil {
			return err
		}
		defer engine.close()
		dir, err := filepath.Abs(args[0])
		if err != nil {
			return err
		}
		options, err := decoding.values(engine.Component, plugins.settings)
		if err != nil {
			return usageError{err}
		}
		translator, err := engine.service.Translate(cmd.Context(), protocol.TranslateRequest{
			Engine: model.Engine, Model: dir, Languages: protocol.Languages{Source: model.Source, Target: model.Target},
			Options: options, NBest: *nbest, Threads: *threads, Log: logger(cmd)})
		if fault, ok := errors.AsType[*protocol.OptionError](err); ok {
			return usageError{decoding.blame(fault)}
		} else if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, translator.Close()) }()
		return translateStream(cmd.Context(), translator, cmd.InOrStdin(), cmd.OutOrStdout(), *nbest)
	}
	return cmd
}

// translateStream answers each batch of lines as it arrives. An nbest of 0 asks for plain text.
func translateStream(ctx context.Context, translator protocol.Translator, in io.Reader, out io.Writer, nbest int) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	batches := readAhead(ctx, in, min(protocol.BatchLines(translator), maxBatchHypotheses/max(1, nbest)))
	w := bufio.NewWriter(out)
	for number := 0; ; {
		var batch lineBatch
		select {
		case batch = <-batches:
		case <-ctx.Done():
			return ctx.Err()
		}
		if batch.err != nil || batch.lines == nil {
			return batch.err
		}
		lists, err := translator.Translate(ctx, batch.lines)
		if err != nil {
			return err
		}
		for _, list := range lists {
			if nbest == 0 {
				fmt.Fprintln(w, list[0].Text)
			} else {
				writeNBest(w, number, list)
			}
			number++
		}
		if err := w.Flush(); err != nil {
			return err
		}
	}
}

type lineBatch struct {
	lines []string
	err   error
}

// readAhead reads on a goroutine of its own, so that an interrupt need not wait for the next line.
func readAhead(ctx context.Context, in io.Reader, size int) <-chan lineBatch {
	batches := make(chan lineBatch, 1)
	go func() {
		defer close(batches)
		reader, err := corpus.NewReader(in, "standard input")
		if err != nil {
			batches <- lineBatch{err: err}
			return
		}
		defer reader.Close()
		for lines, err := range reader.Batches(size) {
			select {
			case batches <- lineBatch{lines, err}:
			case <-ctx.Done():
				return
			}
		}
	}()
	return batches
}

func writeNBest(w io.Writer, number int, list []protocol.Hypothesis) {
	format := func(x float64) string { return strconv.FormatFloat(x, 'g', 7, 64) }
	for _, h := range list {
		fmt.Fprintf(w, "%d ||| %s |||", number, h.Text)
		for _, feature := range h.Features {
			fmt.Fprintf(w, " %s=", feature.Name)
			for _, value := range feature.Values {
				fmt.Fprint(w, " ", format(value))
			}
		}
		if len(h.Features) == 0 {
			fmt.Fprint(w, " ") // keeps the two separators apart for readers that split at " ||| "
		}
		fmt.Fprintf(w, " ||| %s\n", format(h.Score))
	}
}
