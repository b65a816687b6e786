package format

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	headerRows = 10 // how far down a header is noticed, below a title
	// A first row of labels may be a header if there is no other in so many rows, or in a shorter file of at least headerRows.
	labelRows = 100
)

// isLabel reports whether a cell is a word or two without final punctuation, such as "Satz" or "Text (A)".
func isLabel(cell string) bool {
	const longest = 40
	last, _ := utf8.DecodeLastRuneInString(cell)
	return cell != "" && len(cell) <= longest && strings.Count(cell, " ") < 2 && (last == ')' || !unicode.IsPunct(last))
}

// isUsualName reports whether columns often have a name that tells no language.
func isUsualName(cell string) bool {
	return regexp.MustCompile(`(?i)^(?:(?:` + textWords + `|translat(?:ion|ed)|original|input|output|ref(?:erence)?|lang(?:uage)?|col(?:umn)?)[ _\d]*)+$`).MatchString(cell)
}

// table picks the languages' cells from rows.
type table struct {
	File
	*matcher
	places      [2]int
	width, rows int
	doubtful    []string // the first row, while it is the only one of labels
}

func (f File) newTable() *table { return &table{File: f, matcher: newMatcher(f.Languages)} }

// take checks a row, and reports whether it is data and not the header.
func (t *table) take(width int, cells func() []string) (isData bool, _ error) {
	if t.rows++; t.rows == 1 {
		isHeader, err := t.start(cells())
		return !isHeader, err
	} else if t.rows <= headerRows && (t.Header == nil || *t.Header) {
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
	if t.doubtful != nil && t.rows <= labelRows && t.all(isLabel, cells()) {
		t.doubtful = nil
	}
	return true, nil
}

// all reports whether the cells of all languages pass a test.
func (t *table) all(test func(cell string) bool, row []string) bool {
	return test(strings.TrimSpace(row[t.places[0]])) && test(strings.TrimSpace(row[t.places[len(t.Languages)-1]]))
}

// end refuses a file whose first row was read as data, but is unlike the others.
func (t *table) end(name string) error {
	if t.doubtful == nil || t.rows < headerRows {
		return nil
	}
	return fmt.Errorf("%s: %w", name, mayBeHeader(t.doubtful))
}

func mayBeHeader(row []string) error {
	return fmt.Errorf("the first row, %.40q, may be a header; set header = true or false", row[:min(len(row), 20)])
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
	case len(first) < len(t.Languages):
		return false, fmt.Errorf("the row %.40q has one column for two languages; is it a title, or does the file have another separator?", first[0])
	case !placed:
		return false, fmt.Errorf("the row has %d columns for %d languages, and names none of them; columns picks from more", len(first), len(t.Languages))
	case slices.Max(places[:len(t.Languages)]) >= len(first):
		return false, fmt.Errorf("the row has only %d columns", len(first))
	case isHeader && t.Kind() == TSV && strings.HasPrefix(first[0], `"`):
		return false, errors.New("the cells are in quotes, which are text in TSV; save the file without them, or set format to csv")
	case isHeader || t.Header != nil:
		return isHeader || *t.Header, nil
	}
	source, target := first[places[0]], first[places[len(t.Languages)-1]]
	if distinct := len(t.Languages) == 1 || source != target; suspicious || t.Kind() == CSV && (source == "") != (target == "") || distinct && t.all(isUsualName, first) {
		return false, mayBeHeader(first)
	} else if distinct && t.all(isLabel, first) {
		t.doubtful = slices.Clone(first)
	}
	return false, nil
}
