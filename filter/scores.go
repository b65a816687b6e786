package filter

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/tandem-mt/tandem/core/selection"
	"github.com/tandem-mt/tandem/core/tempfile"
)

// Score learns a kind of filter for a corpus, and writes the scores file that package selection reads.
func Score(ctx context.Context, kind Kind, job Job, path string) error {
	f, err := kind.Learn(ctx, job)
	if err != nil {
		return err
	}
	job.log().Info("scoring")
	return tempfile.Replace(path, func(w io.Writer) error { return f.WriteScores(ctx, job, w) })
}

// WriteScores judges every pair of a corpus and writes a scores file.
// To find duplicates it keeps 24 bytes a pair in memory, and the rows in a temporary file.
func (f *Filter) WriteScores(ctx context.Context, job Job, w io.Writer) error {
	header := append([]string{selection.ScoreColumn, selection.ReasonColumn, selection.SuspectColumn}, f.Columns...)
	if _, err := io.WriteString(w, strings.Join(header, "\t")+"\n"); err != nil {
		return err
	}
	if f.duplicates == nil {
		return f.writeRows(ctx, job, w, func(*Verdict) {})
	}
	draft, err := tempfile.NewScratch(job.TempDir, "scores-*.tmp")
	if err != nil {
		return err
	}
	defer draft.Close()
	var index duplicateIndex
	if err := f.writeRows(ctx, job, draft, index.add); err != nil {
		return err
	}
	repeats := index.resolve()
	if _, err := draft.Seek(0, io.SeekStart); err != nil {
		return err
	}
	in, out := bufio.NewScanner(draft), bufio.NewWriterSize(w, 1<<16)
	in.Buffer(make([]byte, 1<<16), 1<<16)
	for line := 0; in.Scan(); line++ {
		row := in.Bytes()
		if repeats[line] != unique {
			score, rest, _ := bytes.Cut(row, []byte("\t"))
			if fields := strings.Split(string(rest), "\t"); fields[0] == "" { // a reason stands; a suspect says more than "duplicate"
				row = slices.Concat(score, []byte("\t"+cmp.Or(fields[1], repeats[line].reason())), rest)
			}
		}
		_, _ = out.Write(row) // Flush repeats the errors
		_ = out.WriteByte('\n')
	}
	return cmp.Or(in.Err(), out.Flush())
}

func (f *Filter) writeRows(ctx context.Context, job Job, w io.Writer, visit func(*Verdict)) error {
	type rows struct {
		text     []byte
		verdicts []Verdict
	}
	format := func(j judged) rows {
		text := make([]byte, 0, len(j.verdicts)*(16+8*len(f.Columns)))
		for i := range j.verdicts {
			text = f.appendRow(text, &j.verdicts[i])
		}
		return rows{text, j.verdicts}
	}
	var done int64
	return judgeAll(ctx, f, job.Threads, job.Corpus.Batches(batchPairs), format, func(r rows) error {
		for i := range r.verdicts {
			visit(&r.verdicts[i])
		}
		done += int64(len(r.verdicts))
		job.Progress.Report("scoring", done, 0)
		_, err := w.Write(r.text)
		return err
	})
}

func (f *Filter) appendRow(row []byte, v *Verdict) []byte {
	row = append(strconv.AppendFloat(row, v.Score, 'g', -1, 32), '\t')
	row = append(append(row, v.Reason...), '\t')
	if v.Score < 0.5 {
		row = append(row, v.Suspect...)
	}
	for _, value := range v.Columns[:len(f.Columns)] {
		row = strconv.AppendFloat(append(row, '\t'), value, 'g', 4, 32)
	}
	return append(row, '\n')
}
