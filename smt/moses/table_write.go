package moses

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"math"
	"strconv"

	"github.com/tandem-mt/tandem/core/text"
	"github.com/tandem-mt/tandem/smt/phrase"
)

// WritePhraseTable prints a table's pairs with their scores, links and counts. Unless extra is nil, it
// gives the natural log of one more score.
func WritePhraseTable(ctx context.Context, w io.Writer, table *phrase.Table, extra func(source []int32, e *phrase.Entry) float32) error {
	var numbers probabilities
	return writeLines(ctx, w, table, func(b []byte, source []int32, e *phrase.Entry, sourceCount uint64) []byte {
		if b = numbers.append(b, e.Scores...); extra != nil {
			b = numbers.append(b, extra(source, e))
		}
		b = append(b, " |||"...)
		for _, l := range e.Links {
			b = strconv.AppendUint(append(appendCount(b, uint64(l.Source)), '-'), uint64(l.Target), 10)
		}
		b = appendCount(appendCount(appendCount(append(b, " |||"...), uint64(e.TargetCount)), sourceCount), uint64(e.Count))
		return append(b, " ||| |||"...)
	})
}

// WriteReorderingTable prints the scores of the reordering model with an index in the table's layout.
func WriteReorderingTable(ctx context.Context, w io.Writer, table *phrase.Table, index int) error {
	start, end := phrase.Layout{Reordering: table.Reordering[:index]}, phrase.Layout{Reordering: table.Reordering[:index+1]}
	from, to := start.ReorderingScores(), end.ReorderingScores()
	var numbers probabilities
	return writeLines(ctx, w, table, func(b []byte, _ []int32, e *phrase.Entry, _ uint64) []byte {
		return numbers.append(b, e.Reordering[from:to]...)
	})
}

// writeLines prints both phrases of each pair, and after them what finish appends.
func writeLines(ctx context.Context, w io.Writer, table *phrase.Table,
	finish func(b []byte, source []int32, e *phrase.Entry, sourceCount uint64) []byte,
) error {
	out, sourceWords, targetWords := bufio.NewWriterSize(w, 1<<16), escaped(table.Source), escaped(table.Target)
	var line []byte
	err := table.Each(func(source []int32, entries []phrase.Entry) error {
		var sourceCount uint64
		for i := range entries {
			sourceCount += uint64(entries[i].Count)
		}
		line = append(appendPhrase(line[:0], source, sourceWords), ' ')
		for i, start := 0, len(line); i < len(entries); i++ {
			line = append(finish(appendPhrase(line[:start], entries[i].Target, targetWords), source, &entries[i], sourceCount), '\n')
			if _, err := out.Write(line); err != nil {
				return err
			}
		}
		return ctx.Err()
	})
	return cmp.Or(err, out.Flush())
}

func escaped(vocab *text.Vocab) []string {
	words := make([]string, vocab.Len())
	for id := range words {
		words[id] = text.Escape(vocab.Word(int32(id)))
	}
	return words
}

func appendPhrase(b []byte, ids []int32, words []string) []byte {
	for _, id := range ids {
		b = append(append(b, words[id]...), ' ')
	}
	return append(b, "|||"...)
}

func appendCount(b []byte, n uint64) []byte { return strconv.AppendUint(append(b, ' '), n, 10) }

// probabilities prints natural logs as probabilities, and remembers the digits of recent ones.
type probabilities [1024]struct {
	score  float32
	digits []byte
}

// append uses enough digits to give the same scores back.
func (p *probabilities) append(b []byte, scores ...float32) []byte {
	for _, score := range scores {
		slot := &p[math.Float32bits(score)*0x9e3779b1>>22]
		if slot.score != score || slot.digits == nil {
			precision := 9
			if score > -0.1 { // a log near 0 is finer than its probability
				precision = -1
			}
			slot.score, slot.digits = score, strconv.AppendFloat(slot.digits[:0], math.Exp(float64(score)), 'g', precision, 64)
		}
		b = append(append(b, ' '), slot.digits...)
	}
	return b
}
