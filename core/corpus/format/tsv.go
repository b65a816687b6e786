package format

import (
	"bytes"
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/tandem-mt/tandem/core/corpus"
)

// quoteBytes is how much of a TSV file decides what its quotes are.
const quoteBytes = 1 << 20

// quotes says what the quotation marks of a TSV file are.
type quotes int

const (
	unclear   quotes = iota // there are none, or a few around whole cells
	literal                 // as in the corpora of the field
	enclosing               // as a spreadsheet writes them
)

// spreadsheetCell is a cell with what ends it.
var spreadsheetCell = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:"(?:[^"]|"")*"|[^"\t\n]*)(?:[\t\n]|$)`) })

// quotesOf judges whole lines. A spreadsheet writes no quote but around a cell, and doubled within such a cell.
// It encloses the cells that hold a quote, and perhaps those with a comma, or all.
func quotesOf(lines []byte) quotes {
	if bytes.IndexByte(lines, '"') < 0 {
		return unclear
	}
	const enough = 3
	enclosed, doubled, all, commas := 0, false, true, true
	for len(lines) > 0 {
		cell := spreadsheetCell().Find(lines)
		if len(cell) == 0 {
			return literal
		}
		isEnclosed := cell[0] == '"'
		if lines = lines[len(cell):]; isEnclosed {
			enclosed, doubled = enclosed+1, doubled || bytes.Count(cell, []byte{'"'}) > 2
		}
		all = all && (isEnclosed || !bytes.ContainsFunc(cell, unicode.IsLetter))
		commas = commas && isEnclosed == bytes.ContainsRune(cell, ',')
	}
	if doubled || enclosed >= enough && (all || commas) {
		return enclosing
	}
	return unclear
}

// readTSV reads tab-separated columns. A blank row is a blank line on every side.
// Quotes are text, unless a spreadsheet wrote them and the layout names no format.
func (f File) readTSV(lines *corpus.Reader, emit Emit) error {
	t, in, marks := f.newTable(), &stream{lines: lines}, literal
	if f.Format == "" {
		if marks = quotesOf(in.peek(quoteBytes)); marks == enclosing {
			return t.readQuoted(in, '\t', emit)
		}
	}
	var cells [][]byte
	sides := make([][]byte, len(f.Languages))
	for number, line := range in.numbered {
		if marks == unclear {
			if marks = quotesOf(line); marks == enclosing {
				return fault(lines, number, errors.New("the row is the first that is quoted as a spreadsheet does it; set format to csv, or to tsv if its quotes are text"))
			}
		}
		if clear(sides); len(bytes.TrimSpace(line)) > 0 {
			cells = slices.AppendSeq(cells[:0], bytes.SplitSeq(line, []byte{'\t'}))
			if isData, err := t.take(len(cells), func() []string { return strings.Split(string(line), "\t") }); err != nil {
				return fault(lines, number, err)
			} else if !isData {
				continue
			}
			for i := range sides {
				sides[i] = bytes.TrimRight(cells[t.places[i]], "\r")
			}
		}
		if err := emit(sides); err != nil {
			return err
		}
	}
	return cmp.Or(lines.Err(), t.end(lines.Name()))
}
