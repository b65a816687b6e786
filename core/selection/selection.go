// Package selection keeps the pairs of a corpus that a filter scored well, by a threshold, a share or a
// budget of words. It is apart from scoring, so that the choice can change without scoring again.
//
// A scores file is tab-separated, with a header and then a row for each pair: see [ScoreColumn].
package selection

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/tempfile"
	"github.com/tandem-mt/tandem/core/text"
)

// A Job names what Select reads and writes.
type Job struct {
	Rule   Rule
	Corpus corpus.Parallel // read twice for a share or a budget, as are the scores
	Scores string

	Kept     corpus.Parallel
	Rejected string // JSON Lines, a [Rejected] each
	Summary  string // JSON, a [Summary]
}

// Select writes the kept pairs in their order, the rejected ones, and the summary that it returns.
// Keeping nothing is not an error. A share or a budget takes 16 bytes of memory a pair.
func Select(ctx context.Context, job Job) (Summary, error) {
	outputs := []string{job.Kept.Source, job.Kept.Target, job.Rejected, job.Summary}
	err := cmp.Or(job.Rule.Validate(), corpus.Distinct([]string{job.Corpus.Source, job.Corpus.Target, job.Scores}, outputs))
	if err != nil {
		return Summary{}, err
	}
	cut, err := findCutoff(ctx, job)
	if err != nil {
		return Summary{}, err
	}
	var files []*tempfile.Replacement
	var writers []*bufio.Writer
	for _, path := range outputs {
		file, err := tempfile.Create(path)
		if err != nil {
			return Summary{}, err
		}
		defer file.Close()
		files, writers = append(files, file), append(writers, bufio.NewWriterSize(file, 1<<16))
	}
	summary, err := job.divide(ctx, cut, writers[0], writers[1], encoder(writers[2]))
	if err == nil {
		out := encoder(writers[3])
		out.SetIndent("", "  ")
		err = out.Encode(summary)
	}
	for _, w := range writers {
		err = cmp.Or(err, w.Flush())
	}
	for _, file := range files {
		if err == nil {
			err = file.Commit()
		}
	}
	return summary, err
}

func encoder(w io.Writer) *json.Encoder {
	out := json.NewEncoder(w)
	out.SetEscapeHTML(false)
	return out
}

func (job Job) divide(ctx context.Context, cut cutoff, source, target *bufio.Writer, rejected *json.Encoder) (Summary, error) {
	summary := Summary{Version: summaryVersion, Rule: job.Rule, Reasons: []Reason{}}
	err := job.each(ctx, func(pair corpus.Pair, row Row) error {
		words := int64(text.CountFields(pair.Target))
		summary.Pairs++
		summary.Words += words
		if row.Reason == "" && cut.admits(row.Score, job.Rule.cost(pair)) {
			summary.Kept++
			summary.KeptWords += words
			return cmp.Or(writeLine(source, pair.Source), writeLine(target, pair.Target))
		}
		out := Rejected{summary.Pairs, cmp.Or(row.Reason, row.Suspect, LowScore), row.Score, pair.Source, pair.Target}
		summary.reject(out)
		return rejected.Encode(out)
	})
	summary.sort()
	return summary, err
}

func writeLine(w *bufio.Writer, line string) error {
	_, err := w.WriteString(line)
	return cmp.Or(err, w.WriteByte('\n'))
}

// each visits the pairs with their rows.
func (job Job) each(ctx context.Context, visit func(corpus.Pair, Row) error) error {
	next, stop := iter.Pull2(Rows(job.Scores))
	defer stop()
	pairs := 0
	for pair, err := range job.Corpus.Pairs() {
		row, rowErr, ok := next()
		if err := cmp.Or(err, rowErr, ctx.Err()); err != nil {
			return err
		} else if !ok {
			return fmt.Errorf("%s has scores for %d pairs, but the corpus has more", job.Scores, pairs)
		}
		pairs++
		if err := visit(pair, row); err != nil {
			return err
		}
	}
	if _, err, ok := next(); ok {
		return cmp.Or(err, fmt.Errorf("%s has more scores than the corpus's %d pairs", job.Scores, pairs))
	}
	return nil
}
