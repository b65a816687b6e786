// Package format reads a corpus in any of the forms that corpora come in: a file for each language,
// TSV, CSV, JSON Lines, TMX, XLIFF, and the XML and SGML of WMT. Files may be compressed.
package format

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tandem-mt/tandem/core/corpus"
)

// The formats of a file that holds all sides of a corpus.
const (
	TSV   = "tsv"
	CSV   = "csv"
	JSONL = "jsonl"
	TMX   = "tmx"
	XLIFF = "xliff"
	WMT   = "wmt" // its XML, and mteval's SGML and XML
)

// Names lists the formats.
func Names() []string { return []string{TSV, CSV, JSONL, TMX, XLIFF, WMT} }

// Of returns the format that a file's extension stands for, or "" for plain text.
func Of(path string) string {
	switch ext := corpus.Ext(path); ext {
	case TSV, CSV, TMX:
		return ext
	case JSONL, "ndjson", "json":
		return JSONL
	case XLIFF, "xlf", "sdlxliff":
		return XLIFF
	case "xml", "sgm", "sgml":
		return WMT
	}
	return ""
}

// Layout says what a file does not say of itself. The zero value suits most files.
type Layout struct {
	// Format is one of [Names]. By default the file's extension tells.
	Format string
	// Columns gives, for each language, the number of its column counted from 1, or the name of its column or JSON field.
	Columns []string
	// Header says whether the first row of a TSV or CSV file is one. By default it is if it names the columns.
	Header *bool
}

// File is a corpus in one file.
type File struct {
	Path      string
	Languages []string // one or two
	Layout
}

// LayoutError is a [Layout] that cannot fit its file.
type LayoutError struct {
	Key    string // "format", "columns" or "header"
	Reason string
}

func (e *LayoutError) Error() string { return e.Reason }

// Kind returns the file's format.
func (f File) Kind() string { return cmp.Or(f.Format, Of(f.Path)) }

// Check compares the layout with the format and the languages, and reads nothing. The error is a [*LayoutError].
func (f File) Check() error {
	kind, known := f.Kind(), strings.Join(Names(), ", ")
	switch delimited := kind == TSV || kind == CSV; {
	case kind == "":
		return &LayoutError{"format", fmt.Sprintf("the extension of %s names no format; give a file for each language, or set format to one of %s", f.Path, known)}
	case !slices.Contains(Names(), kind):
		return &LayoutError{"format", fmt.Sprintf("unknown format %q; there are %s", kind, known)}
	case f.Header != nil && !delimited:
		return &LayoutError{"header", "only TSV and CSV files have a header"}
	case f.Columns == nil:
	case !delimited && kind != JSONL:
		return &LayoutError{"columns", "only TSV, CSV and JSON Lines files have columns"}
	case len(f.Columns) != len(f.Languages) || slices.ContainsFunc(f.Columns, func(c string) bool { return c == "" || c == "0" }):
		return &LayoutError{"columns", fmt.Sprintf("want a column's name or its number, counted from 1, for each language (%s)", strings.Join(f.Languages, ", "))}
	}
	return nil
}

// Emit receives a sentence for each language, and must not keep them. They hold no line break.
type Emit func(sides [][]byte) error

// Read passes on the file's rows, and counts the units that it left out because they lack a language or a translation.
// It returns an error of emit as it is. Its own errors give the file and the line.
func (f File) Read(emit Emit) (skipped int, _ error) {
	if err := f.Check(); err != nil {
		return 0, err
	} else if f.Kind() == WMT {
		return 0, f.readWMT(emit)
	}
	lines, err := corpus.Open(f.Path)
	if err != nil {
		return 0, err
	}
	defer lines.Close()
	return f.read(lines, emit)
}

func (f File) read(lines *corpus.Reader, emit Emit) (skipped int, err error) {
	u := newUnits(f.Languages, emit)
	switch f.Kind() {
	case TSV:
		return 0, f.readTSV(lines, emit)
	case CSV:
		return 0, f.readCSV(lines, emit)
	case JSONL:
		err = f.readJSONL(lines, u)
	case TMX:
		err = readXML(lines, TMX, u.readTMX)
	case XLIFF:
		err = readXML(lines, XLIFF, u.readXLIFF)
	}
	if err == nil && u.kept == 0 && u.skipped > 0 {
		err = fmt.Errorf("%s: none of its %d entries has text in %s%s", lines.Name(), u.skipped, strings.Join(f.Languages, " and "), u.hint(f.Kind()))
	}
	return u.skipped, err
}

// fault is an error at a line of a file.
func fault(lines *corpus.Reader, line int, err error) error {
	return fmt.Errorf("%s:%d: %w", lines.Name(), line, err)
}

var lineBreak = regexp.MustCompile(`[ \t]*[\r\n][ \t\r\n]*`)

// oneLine turns each line break, with the blanks around it, into a space, or into nothing at either end.
func oneLine(text string) string {
	if !strings.ContainsAny(text, "\r\n") {
		return text
	}
	return strings.Trim(lineBreak.ReplaceAllLiteralString(text, " "), " ")
}

// maxUnitBytes bounds a CSV row, an XML tag and a translation unit, so that a stray quote cannot pull a file into memory.
const maxUnitBytes = 64 << 20

var errLongUnit = fmt.Errorf("the entry is longer than the limit of %d MiB; is a quote or a tag left open?", maxUnitBytes>>20)
