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
		in, err := openRows(path)
		if err == nil {
			defer in.Close()
			for in.next() && yield(in.row, nil) {
				continue
			}
			err = in.err
		}
		if err != nil {
			yield(Row{}, err)
		}
	}
}

// rowReader reads a scores file row by row.
type rowReader struct {
	*corpus.Reader
	score, reason, suspect int // columns
	row                    Row
	err                    error
}

func openRows(path string) (*rowReader, error) {
	in, err := corpus.Open(path)
	if err != nil {
		return nil, err
	}
	in.Scan()
	header := strings.Split(strings.ToLower(strings.NewReplacer(" ", "", `"`, "").Replace(in.Text())), "\t")
	r := &rowReader{Reader: in, score: slices.Index(header, ScoreColumn), reason: slices.Index(header, ReasonColumn), suspect: slices.Index(header, SuspectColumn)}
	if r.score < 0 || r.reason < 0 {
		in.Close()
		return nil, cmp.Or(in.Err(), fmt.Errorf("%s:1: want a header with the tab-separated columns %s and %s", path, ScoreColumn, ReasonColumn))
	}
	return r, nil
}

// next moves to the next row. It returns false at the end of the file, and when it sets err.
func (r *rowReader) next() bool {
	for line := r.Line() + 1; r.Scan(); {
		if len(bytes.TrimSpace(r.Bytes())) == 0 { // blank lines may only end the file
			continue
		} else if r.Line() > line {
			r.err = fmt.Errorf("%s:%d: a blank line stands where a pair's score should", r.Name(), line)
		} else if r.parse(); math.IsNaN(r.row.Score) || math.IsInf(r.row.Score, 0) {
			r.err = fmt.Errorf("%s:%d: the score is not a finite number such as 0.75; the row is %.60q", r.Name(), line, r.Bytes())
		}
		return r.err == nil
	}
	r.err = r.Err()
	return false
}

// parse takes missing columns to be empty, because editors strip the tabs that end a line.
func (r *rowReader) parse() {
	r.row = Row{Score: math.NaN()}
	for column, rest := 0, r.Bytes(); len(rest) > 0; column++ {
		var field []byte
		field, rest, _ = bytes.Cut(rest, []byte("\t"))
		switch column {
		case r.score:
			if value, err := strconv.ParseFloat(string(bare(field)), 64); err == nil {
				r.row.Score = value
			}
		case r.reason:
			r.row.Reason = string(bare(field))
		case r.suspect:
			r.row.Suspect = string(bare(field))
		}
	}
}

// bare takes off a field's spaces, and the quotes that R and spreadsheets put around it.
func bare(field []byte) []byte {
	if field = bytes.TrimSpace(field); len(field) > 1 && field[0] == '"' && field[len(field)-1] == '"' {
		return field[1 : len(field)-1]
	}
	return field
}
