package format

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tandem-mt/tandem/core/corpus"
)

const (
	headerRows = 10       // how far down a header is noticed, below a title
	sniffBytes = 64 << 10 // how much of a CSV file decides its separator
)

// table picks the languages' cells from rows.
type table struct {
	File
	*matcher
	places      [2]int
	width, rows int
}

// take checks a row, and reports whether it is data and not the header.
func (t *table) take(width int, cells func() []string) (isData bool, _ error) {
	if t.rows++; t.rows == 1 {
		isHeader, err := t.start(cells())
		return !isHeader, err
	} else if t.rows <= headerRows && t.Header == nil {
		if _, isHeader, _ := t.placeNames(cells()); isHeader {
			return false, errors.New("the row looks like a header; remove the rows above it, or set header = false")
		}
	}
	if hint := "a sentence cannot hold a tab or a line break"; width != t.width {
		if t.Kind() == CSV {
			hint = "a sentence that holds the separator or a line break needs quotes"
		}
		return false, fmt.Errorf("the row has %d columns and the first has %d; %s", width, t.width, hint)
	}
	return true, nil
}

// start reads the first row. It is a header if it names the columns, which it then places.
func (t *table) start(first []string) (isHeader bool, _ error) {
	names := make([]string, len(first))
	for i, cell := range first {
		names[i] = strings.Trim(cell, ` "`)
	}
	places, isHeader, suspicious := t.placeNames(names)
	if isHeader = isHeader && (t.Header == nil || *t.Header); !isHeader {
		places = [2]int{0, len(t.Languages) - 1}
	}
	placed := isHeader || len(first) >= len(t.Languages) && isBlank(first[len(t.Languages):]) || t.Columns != nil
	for i, column := range t.Columns {
		if number, err := strconv.Atoi(column); err == nil && number > 0 {
			places[i] = number - 1
		} else if places[i], isHeader = indexFold(names, column), true; places[i] < 0 || t.Header != nil && !*t.Header {
			return false, fmt.Errorf("no header names the column %q; the first row is %.40q", column, first[:min(len(first), 20)])
		}
	}
	t.places, t.width = places, len(first)
	switch {
	case !placed:
		return false, fmt.Errorf("the row has %d columns for %d languages, and names none of them; columns picks from more", len(first), len(t.Languages))
	case slices.Max(places[:len(t.Languages)]) >= len(first):
		return false, fmt.Errorf("the row has only %d columns", len(first))
	case isHeader && t.Kind() == TSV && strings.HasPrefix(first[0], `"`):
		return false, errors.New("the cells are in quotes, which are text in TSV; save the file without them, or set format to csv")
	case !isHeader && t.Header == nil && (suspicious || t.Kind() == CSV && (first[places[0]] == "") != (first[places[len(t.Languages)-1]] == "")):
		return false, fmt.Errorf("the row %.40q may be a header; set header = true or false", first[:min(len(first), 20)])
	}
	return isHeader || t.Header != nil && *t.Header, nil
}

// readTSV reads tab-separated columns, in which quotes are text. A blank row is a blank line on every side.
func (f File) readTSV(lines *corpus.Reader, emit Emit) error {
	t := &table{File: f, matcher: newMatcher(f.Languages)}
	var cells [][]byte
	sides := make([][]byte, len(f.Languages))
	for lines.Scan() {
		if clear(sides); len(bytes.TrimSpace(lines.Bytes())) > 0 {
			cells = slices.AppendSeq(cells[:0], bytes.SplitSeq(lines.Bytes(), []byte{'\t'}))
			if isData, err := t.take(len(cells), func() []string { return strings.Split(lines.Text(), "\t") }); err != nil {
				return fault(lines, lines.Line(), err)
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
	return lines.Err()
}

// readCSV reads RFC 4180. A row without text is no row.
func (f File) readCSV(lines *corpus.Reader, emit Emit) error {
	t := &table{File: f, matcher: newMatcher(f.Languages)}
	in := &stream{lines: lines}
	buffered := bufio.NewReaderSize(in, sniffBytes)
	head, _ := buffered.Peek(sniffBytes) // the next read repeats an error
	var separator rune
	if declared := regexp.MustCompile(`^sep=([,;|\t])\n`).FindSubmatch(head); declared != nil { // Excel's
		separator = rune(declared[1][0])
		_, _ = buffered.Discard(len(declared[0]) - 1) // its line end stays, for the line numbers
	} else {
		separator = t.separator(head)
	}
	rows := newCSV(buffered, separator)
	sides := make([][]byte, len(f.Languages))
	for line := 0; ; in.unit = 0 {
		cells, err := rows.Read()
		if syntax, ok := errors.AsType[*csv.ParseError](err); lines.Err() != nil && err != nil || errors.Is(err, io.EOF) {
			return lines.Err()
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
