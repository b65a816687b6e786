package selection

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tandem-mt/tandem/core/corpus"
)

// The columns of a scores file that selection reads. They may stand anywhere, among any others.
const (
	ScoreColumn   = "score"   // finite; higher is better
	ReasonColumn  = "reason"  // if not empty, the pair is rejected whatever its score
	SuspectColumn = "suspect" // optional: the reason to give if the pair is rejected for its score
)

// A Row is what a scores file says of one pair.
type Row struct {
	Score           float64
	Reason, Suspect string
}

// Rows reads a scores file. An error is the last thing yielded.
func Rows(path string) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		if err := readRows(path, func(row Row) bool { return yield(row, nil) }); err != nil {
			yield(Row{}, err)
		}
	}
}

func readRows(path string, yield func(Row) bool) error {
	in, err := corpus.Open(path)
	if err != nil {
		return err
	}
	defer in.Close()
	in.Scan()
	header := strings.Split(strings.ToLower(strings.ReplaceAll(in.Text(), " ", "")), "\t")
	score, reason, suspect := slices.Index(header, ScoreColumn), slices.Index(header, ReasonColumn), slices.Index(header, SuspectColumn)
	if score < 0 || reason < 0 {
		return cmp.Or(in.Err(), fmt.Errorf("%s:1: want a header with the tab-separated columns %s and %s", path, ScoreColumn, ReasonColumn))
	}
	blank := 0 // the first of the blank lines just read, which may only end the file
	for in.Scan() {
		if len(in.Bytes()) == 0 {
			blank = cmp.Or(blank, in.Line())
			continue
		}
		if blank != 0 {
			return fmt.Errorf("%s:%d: a blank line stands where a pair's score should", path, blank)
		}
		// Editors strip the tabs that end a line, so missing columns are empty.
		row, column := Row{Score: math.NaN()}, 0
		for field := range bytes.SplitSeq(in.Bytes(), []byte("\t")) {
			switch column {
			case score:
				if value, err := strconv.ParseFloat(string(bytes.TrimSpace(field)), 64); err == nil {
					row.Score = value
				}
			case reason:
				row.Reason = string(bytes.TrimSpace(field))
			case suspect:
				row.Suspect = string(bytes.TrimSpace(field))
			}
			column++
		}
		if math.IsNaN(row.Score) || math.IsInf(row.Score, 0) {
			return fmt.Errorf("%s:%d: the score is not a finite number", path, in.Line())
		}
		if !yield(row) {
			return nil
		}
	}
	return in.Err()
}
