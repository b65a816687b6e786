package main

import (
	"context"
	"io"
	"strconv"
	"strings"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/parallel"
	"github.com/tandem-mt/tandem/core/subword"
	"github.com/tandem-mt/tandem/core/text"
)

// mapLines prints what change makes of each line of a file, on every core.
func mapLines(ctx context.Context, path string, out io.Writer, change func(worker int, line string) (string, error)) error {
	reader, err := corpus.Open(path)
	if err != nil {
		return err
	}
	defer reader.Close()
	return parallel.Map(ctx, 0, reader.Batches(1024), func(worker int, lines []string) (batch []byte, _ error) {
		for _, line := range lines {
			changed, err := change(worker, line)
			if err != nil {
				return nil, err
			}
			batch = append(append(batch, changed...), '\n')
		}
		return batch, nil
	}, func(batch []byte) error {
		_, err := out.Write(batch)
		return err
	})
}

func tokenize(ctx context.Context, args []string, out io.Writer) error {
	tokenizer := text.NewTokenizer(target)
	return mapLines(ctx, args[0], out, func(_ int, line string) (string, error) {
		return strings.Join(tokenizer.Tokenize(line), " "), nil
	})
}

func detokenize(ctx context.Context, args []string, out io.Writer) error {
	tokenizer := text.NewTokenizer(target)
	return mapLines(ctx, args[0], out, func(_ int, line string) (string, error) {
		return tokenizer.Detokenize(text.Fields(line)), nil
	})
}

func learn(ctx context.Context, args []string, _ io.Writer) error {
	size, err := strconv.Atoi(args[1])
	if err != nil {
		return err
	}
	counter, err := subword.CountFiles(ctx, 0, args[2:]...)
	if err != nil {
		return err
	}
	model, err := subword.Learn(ctx, args[0], counter, size, 0)
	if err != nil {
		return err
	}
	return model.Save("model")
}

func encode(ctx context.Context, args []string, out io.Writer) error {
	model, err := subword.Load(args[0])
	if err != nil {
		return err
	}
	encoders := make([]*subword.Encoder, parallel.Threads(0))
	for i := range encoders {
		encoders[i] = model.NewEncoder()
	}
	pieces := make([][]string, len(encoders))
	return mapLines(ctx, args[1], out, func(worker int, line string) (string, error) {
		pieces[worker] = encoders[worker].EncodePieces(pieces[worker][:0], line)
		return strings.Join(pieces[worker], " "), nil
	})
}

func decode(ctx context.Context, args []string, out io.Writer) error {
	model, err := subword.Load(args[0])
	if err != nil {
		return err
	}
	return mapLines(ctx, args[1], out, func(_ int, line string) (string, error) {
		return model.DecodePieces(text.Fields(line))
	})
}
