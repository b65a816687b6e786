package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"sync"

	"github.com/spf13/cobra"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/parallel"
	"github.com/tandem-mt/tandem/core/text"
	"github.com/tandem-mt/tandem/lm"
)

// lmQuery scores lines and prints them as KenLM's query program does.
type lmQuery struct {
	model            *lm.Model
	words, sentences bool // what to print
	fragments        bool // lines have no sentence markers
}

// lmScored is a batch of lines after scoring.
type lmScored struct {
	words   []lm.Word
	results []lm.Result
	totals  []lm.Total // by line
	output  []byte
}

func lmQueryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "query MODEL [TEXT]",
		Short:   "Score tokenised text: log10 probabilities and perplexity",
		Long:    "Score tokenised text with a binary or ARPA model. The text is standard input unless a file is given.",
		Example: "  tandem lm query model.lm < test.tok\n  tandem lm query model.lm -v summary test.tok",
		Args:    cobra.RangeArgs(1, 2),
	}
	var query lmQuery
	show := cmd.Flags().StringSliceP("show", "v", []string{"sentence", "summary"}, "what to print: any of word, sentence, summary")
	cmd.Flags().BoolVarP(&query.fragments, "no-markers", "n", false, "do not put <s> and </s> around each line")
	verify := cmd.Flags().Bool("verify", false, "read all of a binary model first, and compare its checksum")
	threads := threadsFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		for _, part := range *show {
			if !slices.Contains([]string{"word", "sentence", "summary"}, part) {
				return usageError{fmt.Errorf("--show takes word, sentence and summary, not %q", part)}
			}
		}
		query.words, query.sentences = slices.Contains(*show, "word"), slices.Contains(*show, "sentence")
		if args = append(args, corpus.Stdin); args[0] == corpus.Stdin && args[1] == corpus.Stdin {
			return usageError{errors.New("the model and the text cannot both be standard input")}
		}
		open := lm.Open
		if *verify {
			open = openVerifiedLM
		}
		if query.model, err = open(cmd.Context(), args[0]); err != nil {
			return err
		}
		defer query.model.Close()
		total, err := query.run(cmd, args[1], *threads)
		if err != nil || !slices.Contains(*show, "summary") {
			return err
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "Perplexity including OOVs:\t%v\nPerplexity excluding OOVs:\t%v\nOOVs:\t%d\nTokens:\t%d\n",
			perplexityText(total.Perplexity()), perplexityText(total.KnownPerplexity()), total.OOVs, total.Tokens)
		return err
	}
	return cmd
}

func perplexityText(perplexity float64) string {
	if math.IsNaN(perplexity) {
		return "undefined"
	}
	return fmt.Sprint(perplexity)
}

func (q *lmQuery) run(cmd *cobra.Command, path string, threads int) (total lm.Total, err error) {
	lines, err := corpus.Open(path)
	if err != nil {
		return total, err
	}
	defer lines.Close()
	batches := sync.Pool{New: func() any { return new(lmScored) }}
	err = parallel.Map(cmd.Context(), threads, lines.Batches(4096), func(_ int, lines []string) (*lmScored, error) {
		batch := batches.Get().(*lmScored)
		q.score(batch, lines)
		return batch, nil
	}, func(batch *lmScored) error {
		defer batches.Put(batch)
		for _, line := range batch.totals {
			total.Add(line)
		}
		_, err := cmd.OutOrStdout().Write(batch.output)
		return err
	})
	return total, err
}

func (q *lmQuery) score(b *lmScored, lines []string) {
	b.words, b.totals, b.output = b.words[:0], b.totals[:0], b.output[:0]
	for _, line := range lines {
		b.words = q.model.AppendSentence(b.words, line)
	}
	start := q.model.BeginState()
	if q.fragments {
		start = q.model.NullState()
	}
	b.results = q.model.ScoreSentences(b.results[:0], b.words, start)

	words, results := b.words, b.results
	for _, line := range lines {
		end := slices.Index(words, lm.End) + 1
		sentence := words[:end]
		if q.fragments {
			sentence = words[:end-1]
		}
		total := lm.Sum(sentence, results)
		b.totals, b.output = append(b.totals, total), q.print(b.output, line, sentence, results, total)
		words, results = words[end:], results[end:]
	}
}

func (q *lmQuery) print(out []byte, line string, words []lm.Word, results []lm.Result, total lm.Total) []byte {
	if q.words {
		for i, token := range append(text.Fields(line), "</s>")[:len(words)] {
			out = strconv.AppendUint(append(append(out, token...), '='), uint64(words[i]), 10)
			out = strconv.AppendInt(append(out, ' '), int64(results[i].Length), 10)
			out = append(strconv.AppendFloat(append(out, ' '), float64(results[i].Score), 'g', -1, 32), '\t')
		}
	}
	if q.sentences {
		out = strconv.AppendFloat(append(out, "Total: "...), total.Score(), 'f', -1, 32)
		out = strconv.AppendInt(append(out, " OOV: "...), total.OOVs, 10)
	}
	if q.words || q.sentences {
		out = append(out, '\n')
	}
	return out
}
