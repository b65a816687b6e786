package main

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/parallel"
	"github.com/tandem-mt/tandem/core/subword"
	"github.com/tandem-mt/tandem/core/text"
)

func textCommands() []*cobra.Command {
	subwords := &cobra.Command{Use: "subword", Short: "Learn subword pieces, and split or join text with them"}
	subwords.AddCommand(subwordLearnCommand(), subwordEncodeCommand(), subwordDecodeCommand())
	return []*cobra.Command{tokenizeCommand(), detokenizeCommand(), subwords}
}

func tokenizeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "tokenize [FILE]",
		Short:   "Split raw text into words and punctuation",
		Example: "  tandem tokenize -l de < train.de > train.tok.de",
	}
	return withTokenizer(cmd, func(t *text.Tokenizer) lineFunc {
		var tokens []string
		return func(out []byte, line string) ([]byte, error) {
			tokens = t.AppendTokens(tokens[:0], line)
			return appendFields(out, tokens), nil
		}
	})
}

func detokenizeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "detokenize [FILE]",
		Short:   "Join tokens into raw text",
		Example: "  tandem detokenize -l en < output.tok.en > output.en",
	}
	return withTokenizer(cmd, func(t *text.Tokenizer) lineFunc {
		var tokens []string
		return func(out []byte, line string) ([]byte, error) {
			tokens = text.AppendFields(tokens[:0], line)
			return append(out, t.Detokenize(tokens)...), nil
		}
	})
}

func withTokenizer(cmd *cobra.Command, newFunc func(*text.Tokenizer) lineFunc) *cobra.Command {
	lang := cmd.Flags().StringP("lang", "l", "en", "language code of the text")
	threads := threadsFlag(cmd)
	cmd.Args = cobra.MaximumNArgs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		tokenizer := text.NewTokenizer(*lang)
		return mapLines(cmd, args, *threads, func() lineFunc { return newFunc(tokenizer) })
	}
	return cmd
}

func subwordLearnCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "learn [FILE...] --out MODEL",
		Short:   "Learn a BPE or unigram vocabulary from raw text",
		Example: "  tandem subword learn train.de train.en --size 8000 --out joint.bpe",
	}
	kind := cmd.Flags().String("kind", subword.BPE, "how pieces are learned and applied: bpe or unigram")
	size := cmd.Flags().Int("size", 8000, "largest number of pieces, the 256 bytes and the end of a sentence included")
	out := cmd.Flags().String("out", "", "file to write the model to (required)")
	threads := threadsFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if *out == "" {
			return usageError{errors.New("--out must name the file to write the model to")}
		}
		if *kind != subword.BPE && *kind != subword.Unigram {
			return usageError{fmt.Errorf("--kind must be bpe or unigram, not %q", *kind)}
		}
		if *size < subword.MinSize {
			return usageError{fmt.Errorf("--size must be at least %d", subword.MinSize)}
		}
		if len(paths) == 0 {
			paths = []string{corpus.Stdin}
		}
		if err := checkOutput(*out, paths); err != nil {
			return err
		}
		counter, err := subword.CountFiles(cmd.Context(), *threads, paths...)
		if err != nil {
			return err
		}
		model, err := subword.Learn(cmd.Context(), *kind, counter, *size, *threads)
		if err != nil {
			return err
		}
		if model.Size() < *size {
			logger(cmd).Info("the text is too small for more pieces", "pieces", model.Size())
		}
		return model.Save(*out)
	}
	return cmd
}

func subwordEncodeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "encode MODEL [FILE]",
		Short:   "Split raw text into pieces",
		Example: "  tandem subword encode joint.bpe < test.de > test.bpe.de",
	}
	asIDs := cmd.Flags().Bool("ids", false, "print the pieces' numbers")
	return withSubwords(cmd, func(model *subword.Model) lineFunc {
		encoder := model.NewEncoder()
		var pieces []string
		var ids []int32
		return func(out []byte, line string) ([]byte, error) {
			if *asIDs {
				ids = encoder.Encode(ids[:0], line)
				for i, id := range ids {
					out = strconv.AppendInt(appendField(out, i, ""), int64(id), 10)
				}
				return out, nil
			}
			pieces = encoder.EncodePieces(pieces[:0], line)
			return appendFields(out, pieces), nil
		}
	})
}

func subwordDecodeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "decode MODEL [FILE]",
		Short:   "Join pieces into raw text",
		Example: "  tandem subword decode joint.bpe < output.bpe.en > output.en",
	}
	asIDs := cmd.Flags().Bool("ids", false, "read the pieces' numbers")
	return withSubwords(cmd, func(model *subword.Model) lineFunc {
		return func(out []byte, line string) ([]byte, error) {
			if *asIDs {
				ids, err := model.ParseIDs(line)
				return append(out, model.Decode(ids)...), err
			}
			// Only spaces part pieces: those of an imported model may hold a tab.
			joined, err := model.DecodePieces(strings.FieldsFunc(line, func(r rune) bool { return r == ' ' }))
			return append(out, joined...), err
		}
	})
}

func withSubwords(cmd *cobra.Command, newFunc func(*subword.Model) lineFunc) *cobra.Command {
	threads := threadsFlag(cmd)
	cmd.Args = cobra.RangeArgs(1, 2)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		model, err := subword.Load(args[0])
		if err != nil {
			return err
		}
		return mapLines(cmd, args[1:], *threads, func() lineFunc { return newFunc(model) })
	}
	return cmd
}

// lineFunc appends what becomes of line to out.
type lineFunc func(out []byte, line string) ([]byte, error)

// appendFields appends the fields of a line.
func appendFields(out []byte, fields []string) []byte {
	for i, field := range fields {
		out = appendField(out, i, field)
	}
	return out
}

// appendField appends the i-th field of a line.
func appendField(out []byte, i int, field string) []byte {
	if i > 0 {
		out = append(out, ' ')
	}
	return append(out, field...)
}

// mapLines prints a line for each line of the file in args, or of standard input if there is none.
// Each thread gets its own lineFunc.
func mapLines(cmd *cobra.Command, args []string, threads int, newFunc func() lineFunc) error {
	in, err := corpus.Open(cmp.Or(strings.Join(args, ""), corpus.Stdin))
	if err != nil {
		return err
	}
	defer in.Close()
	type result struct {
		out   []byte
		lines int
		err   error // of the line after those
	}
	funcs, written := make([]lineFunc, threads), 0
	return parallel.Map(cmd.Context(), threads, in.Batches(1024), func(worker int, lines []string) (result, error) {
		if funcs[worker] == nil {
			funcs[worker] = newFunc()
		}
		size := 0
		for _, line := range lines {
			size += len(line) + 1
		}
		out := make([]byte, 0, 2*size)
		for i, line := range lines {
			longer, err := funcs[worker](out, line)
			if err != nil {
				return result{out, i, err}, nil
			}
			out = longer
			out = append(out, '\n')
		}
		return result{out, len(lines), nil}, nil
	}, func(r result) error {
		_, err := cmd.OutOrStdout().Write(r.out)
		if written += r.lines; r.err != nil {
			return fmt.Errorf("%s:%d: %w", in.Name(), written+1, r.err)
		}
		return err
	})
}
