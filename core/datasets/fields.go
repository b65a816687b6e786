package datasets

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/corpus/wmt"
)

// Data is an open set. Each of its fields has a line for each segment.
type Data struct {
	Source     Field
	References []Field // those to score against
	// Fields are all that it has, under sacreBLEU's names: "src", "ref" or "ref:NAME", and perhaps
	// "docid", "genre", "origlang", "domain" and the outputs of systems.
	Fields []Field
}

// Field is a text of a set.
type Field struct {
	Name string

	lines  []string // or else
	path   string
	column int // of a TSV file, counted from 0; -1 for whole lines
}

// Each passes each line to emit, which must not keep it. Plain files are streamed.
func (f Field) Each(emit func(line []byte) error) error {
	if f.path == "" {
		for _, line := range f.lines {
			if err := emit([]byte(line)); err != nil {
				return err
			}
		}
		return nil
	}
	reader, err := corpus.Open(f.path)
	if err != nil {
		return err
	}
	defer reader.Close()
	for reader.Scan() {
		line := reader.Bytes()
		if f.column >= 0 {
			cells := strings.Split(reader.Text(), "\t")
			if f.column >= len(cells) {
				return fmt.Errorf("%s:%d: the row has only %d columns", f.path, reader.Line(), len(cells))
			}
			line = []byte(cells[f.column])
		}
		if err := emit(line); err != nil {
			return err
		}
	}
	return reader.Err()
}

// Lines returns the whole text.
func (f Field) Lines() (lines []string, _ error) {
	err := f.Each(func(line []byte) error {
		lines = append(lines, string(line))
		return nil
	})
	return lines, err
}

// Field finds a field by its name.
func (d *Data) Field(name string) (Field, bool) {
	if i := slices.IndexFunc(d.Fields, func(f Field) bool { return f.Name == name }); i >= 0 {
		return d.Fields[i], true
	}
	return Field{}, false
}

// tsvColumn splits "2:x.tsv". The column of any other file is -1.
func tsvColumn(file string) (column int, name string) {
	number, name, _ := strings.Cut(file, ":")
	if column, err := strconv.Atoi(number); err == nil {
		return column, name
	}
	return -1, file
}

// Open reads a set, after downloading what the cache lacks of it.
func (c Cache) Open(ctx context.Context, set Set) (*Data, error) {
	paths, err := c.fetch(ctx, set)
	if err != nil {
		return nil, err
	} else if len(set.Translators) > 0 {
		return openXML(paths[0], set.Translators)
	}
	var texts, attributes []Field
	for i, path := range paths {
		field := Field{Name: "src", path: path}
		if field.column, _ = tsvColumn(set.Files[i]); i > 0 && len(paths) == 2 {
			field.Name = "ref"
		} else if i > 0 {
			field.Name = fmt.Sprint("ref:", i-1)
		}
		if ext := filepath.Ext(path); ext == ".sgm" || ext == ".xml" {
			marked, err := wmt.ReadVerbatim(path)
			if err != nil {
				return nil, err
			}
			if field.path, field.lines = "", marked.Texts[0].Lines; i == 0 {
				attributes = documentFields(marked, "docid", "genre", "origlang")
			}
		}
		texts = append(texts, field)
	}
	return &Data{Source: texts[0], References: texts[1:], Fields: slices.Concat(texts, attributes)}, nil
}

func documentFields(set *wmt.Set, names ...string) (fields []Field) {
	for _, name := range names {
		field := Field{Name: name}
		for _, d := range set.Documents {
			field.lines = append(field.lines, map[string]string{"docid": d.ID, "genre": d.Genre, "origlang": d.OriginalLanguage, "domain": d.Domain}[name])
		}
		fields = append(fields, field)
	}
	return fields
}

func openXML(path string, translators []string) (*Data, error) {
	set, err := wmt.Read(path)
	if err != nil {
		return nil, err
	} else if len(set.All(wmt.Source)) == 0 {
		return nil, fmt.Errorf("%s has no source text", path)
	}
	d := &Data{Source: Field{Name: "src", lines: set.All(wmt.Source)[0].Lines}}
	d.Fields = []Field{d.Source}
	for _, t := range set.All(wmt.Reference) {
		field := Field{Name: strings.TrimSuffix("ref:"+t.Name, ":"), lines: t.Lines}
		if d.Fields = append(d.Fields, field); slices.Contains(translators, t.Name) {
			d.References = append(d.References, field)
		}
	}
	if len(d.References) == 0 {
		return nil, fmt.Errorf("%s has no reference by the translators %q", path, translators)
	}
	d.Fields = append(d.Fields, documentFields(set, "docid", "origlang")...)
	for _, t := range set.All(wmt.Output) {
		d.Fields = append(d.Fields, Field{Name: t.Name, lines: t.Lines})
	}
	if slices.ContainsFunc(set.Documents, func(d wmt.Document) bool { return d.Domain != "" }) {
		d.Fields = append(d.Fields, documentFields(set, "domain")...)
	}
	return d, nil
}
