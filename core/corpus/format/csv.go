package format

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/tandem-mt/tandem/core/corpus"
)

// sniffBytes is how much of a CSV file decides its separator.
const sniffBytes = 64 << 10

// readCSV reads RFC 4180, with any of the separators of spreadsheets.
func (f File) readCSV(lines *corpus.Reader, emit Emit) error {
	t, in := f.newTable(), &stream{lines: lines}
	head := in.peek(sniffBytes)
	if declared := regexp.MustCompile(`^sep=([,;|\t])\n`).FindSubmatch(head); declared != nil { // Excel's
		in.rest = head[len(declared[0])-1:] // its line end stays, for the line numbers
		return t.readQuoted(in, rune(declared[1][0]), emit)
	}
	return t.readQuoted(in, t.separator(head), emit)
}

// readQuoted reads rows whose cells may stand in quotes. A row without text is no row.
func (t *table) readQuoted(in *stream, separator rune, emit Emit) error {
	rows, lines := newCSV(in, separator), in.lines
	sides := make([][]byte, len(t.Languages))
	for line := 0; ; in.unit = 0 {
		cells, err := rows.Read()
		if syntax, ok := errors.AsType[*csv.ParseError](err); lines.Err() != nil && err != nil || errors.Is(err, io.EOF) {
			return cmp.Or(lines.Err(), t.end(lines.Name()))
		} else if ok {
			return fault(lines, syntax.StartLine, fmt.Errorf("invalid CSV: %w", syntax.Err))
		} else if err != nil {
			return fault(lines, line+1, err)
		} else if line, _ = rows.FieldPos(0); isBlank(cells) {
			continue
		}
		if isData, err := t.take(len(cells), func() []string { return cells }); err != nil {
			return fault(lines, line, err)
		} else if !isData {
			continue
		}
		for i := range sides {
			sides[i] = append(sides[i][:0], oneLine(cells[t.places[i]])...)
		}
		if err := emit(sides); err != nil {
			return err
		}
	}
}

func newCSV(in io.Reader, separator rune) *csv.Reader {
	rows := csv.NewReader(in)
	rows.Comma, rows.FieldsPerRecord, rows.ReuseRecord, rows.TrimLeadingSpace = separator, -1, true, separator != '\t'
	return rows
}

func isBlank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) != "" })
}

// separator tells the comma from the semicolon of European spreadsheets, and from the tab. It takes the one with which
// the first row is a header, or else with which most rows have as many columns as the first.
func (t *table) separator(head []byte) rune {
	best, most := ',', 0
	for _, separator := range ",;\t" {
		rows, width, even := newCSV(bytes.NewReader(head), separator), 0, 0
		for cells, err := rows.Read(); err == nil; cells, err = rows.Read() {
			if isBlank(cells) {
				continue
			} else if width == 0 {
				if _, isHeader, _ := t.placeNames(cells); isHeader {
					return separator
				}
				width = len(cells)
			}
			if len(cells) != width || width < 2 {
				break
			}
			even++
		}
		if even > most && (len(t.Languages) > 1 || t.Columns != nil) {
			best, most = separator, even
		}
	}
	return best
}
