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

func (job Job) divide(ctx context.Context, cut cutoff, sources, targets *bufio.Writer, rejected *json.Encoder) (Summary, error) {
	summary := Summary{Version: summaryVersion, Rule: job.Rule, Reasons: []Reason{}}
	err := job.each(ctx, func(source, target []byte, row Row) error {
		words := int64(text.CountFields(target))
		summary.Pairs++
		summary.Words += words
		if row.Reason == "" && cut.admits(row.Score, job.Rule.cost(target)) {
			summary.Kept++
			summary.KeptWords += words
			if err := writeLine(sources, source); err != nil {
				return err
			}
			return writeLine(targets, target)
		}
		out := Rejected{summary.Pairs, cmp.Or(row.Reason, row.Suspect, LowScore), row.Score, string(source), string(target)}
		summary.reject(out)
		return rejected.Encode(out)
	})
	summary.sort()
	return summary, err
}

func writeLine(w *bufio.Writer, line []byte) error {
	_, _ = w.Write(line) // the next write repeats the error
	return w.WriteByte('\n')
}

// each visits the pairs with their rows. A line lasts until visit returns.
func (job Job) each(ctx context.Context, visit func(source, target []byte, row Row) error) error {
	rows, err := openRows(job.Scores)
	if err != nil {
		return err
	}
	defer rows.Close()
	pairs := 0
	readErr := job.Corpus.Each(func(source, target []byte) bool {
		if !rows.next() {
			err = cmp.Or(rows.err, fmt.Errorf("%s has scores for %d pairs, but the corpus has more", job.Scores, pairs))
		} else if err = visit(source, target, rows.row); err == nil && pairs%1024 == 0 {
			err = ctx.Err()
		}
		pairs++
		return err == nil
	})
	if err = cmp.Or(err, readErr); err != nil {
		return err
	} else if rows.next() {
		return fmt.Errorf("%s has more scores than the corpus's %d pairs", job.Scores, pairs)
	}
	return rows.err
}
