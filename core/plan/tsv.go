package plan

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tandem-mt/tandem/core/config"
	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/protocol"
)

// headerRows is how far down a header is noticed, below a title.
const headerRows = 10

// tsv is a corpus in one file of tab-separated columns. Quotes are text.
type tsv struct {
	path      string
	languages []string
	columns   []int // counted from 0; nil if there is one for each language
	header    any   // true, false, or nil to tell by the first row
}

func (b *builder) table(v *config.Variant, codes []string) ([]*text, error) {
	path := b.config.Resolve(v.Text("file"))
	if ext := corpus.Ext(path); ext != "tsv" {
		return nil, v.Errorf("file", "%s: Tandem cannot read a corpus from a %s file; give a .tsv file, WMT's .xml, or plain text with files = […]",
			v.Text("file"), cmp.Or(strings.ToUpper(ext), "plain"))
	}
	if _, err := found(v.Table, "file", path); err != nil {
		return nil, err
	}
	t := tsv{path: path, languages: codes, header: v.Get("header")}
	for _, entry := range v.List("columns") {
		if number, _ := entry.(int64); number >= 1 && number <= 1<<20 {
			t.columns = append(t.columns, int(number)-1)
		}
	}
	if v.Has("columns") && (len(t.columns) != len(codes) || len(v.List("columns")) != len(codes)) {
		return nil, v.Errorf("columns", "want a column number, counted from 1, for each language (%s), not %s",
			strings.Join(codes, ", "), protocol.Format(v.Get("columns")))
	}
	sides := make([]*text, len(codes))
	for i, code := range codes {
		sides[i] = &text{id: fmt.Sprint("tsv ", t, i), name: fmt.Sprintf("the %s column of %s", code, path), lines: t.side(i)}
	}
	return sides, nil
}

// side reads one language's column. A blank row is a blank line on every side.
func (t tsv) side(side int) lines {
	return func(emit func([]byte) error) error {
		var fields [][]byte
		columns, row, first, width := t.columns, 0, 0, 0
		return fileLines(t.path)(func(line []byte) (err error) {
			if row++; len(bytes.TrimSpace(line)) == 0 {
				return emit(nil)
			}
			fields = slices.AppendSeq(fields[:0], bytes.SplitSeq(line, []byte{'\t'}))
			if width == 0 {
				var isHeader bool
				if columns, isHeader, err = t.layout(fields); err != nil {
					return fmt.Errorf("%s:%d: %w", t.path, row, err)
				} else if first, width = row, len(fields); isHeader {
					return nil
				}
			}
			if row > first && row <= headerRows && t.header == nil {
				if _, isHeader, _ := t.layout(fields); isHeader {
					return fmt.Errorf("%s:%d: the row looks like a header; remove the rows above it, or set header = false", t.path, row)
				}
			}
			if len(fields) != width {
				return fmt.Errorf("%s:%d: the row has %d columns and the first has %d; a sentence cannot hold a tab or a line break",
					t.path, row, len(fields), width)
			}
			return emit(bytes.TrimRight(fields[columns[side]], "\r"))
		})
	}
}

// layout reads the first row. It is a header if it names the languages, which then place the columns.
func (t tsv) layout(first [][]byte) (columns []int, isHeader bool, _ error) {
	names := make([]string, len(first))
	for i, field := range first {
		names[i] = strings.ToLower(strings.Trim(string(field), ` "`))
		for _, code := range t.languages {
			if namesLanguage(names[i], code) {
				names[i] = strings.ToLower(code)
			}
		}
	}
	suspicious := false
	for _, labels := range [][]string{t.languages, {"source", "target"}, {"src", "tgt"}} {
		var places []int
		for _, label := range labels[:len(t.languages)] {
			if i := slices.Index(names, strings.ToLower(label)); i >= 0 && !slices.Contains(places, i) {
				places, suspicious = append(places, i), true
			}
		}
		if len(places) == len(t.languages) && columns == nil && t.header != false {
			columns, isHeader = places, true
		}
	}
	if t.columns != nil {
		columns = t.columns
	} else if columns == nil && len(first) == len(t.languages) {
		columns = []int{0, 1}[:len(first)]
	}
	switch {
	case columns == nil:
		return nil, false, fmt.Errorf("the row has %d tab-separated columns for %d languages; columns = […] picks from more", len(first), len(t.languages))
	case slices.Max(columns) >= len(first):
		return nil, false, fmt.Errorf("the row has only %d tab-separated columns", len(first))
	case isHeader && bytes.HasPrefix(first[0], []byte{'"'}):
		return nil, false, errors.New("the cells are in quotes, which Tandem would read as text; save the file without them")
	case suspicious && !isHeader && t.header == nil:
		return nil, false, fmt.Errorf("the row %q may be a header; set header = true or false", first)
	}
	return columns, isHeader || t.header == true, nil
}
