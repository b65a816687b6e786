package plan

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/tandem-mt/tandem/core/config"
	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/corpus/format"
)

// read finds the texts of a corpus that is not derived.
func (b *builder) read(v *config.Variant, codes []string) (*dataset, error) {
	references, err := b.references(v, codes[len(codes)-1])
	if err != nil {
		return nil, err
	}
	var sides []*text
	switch {
	case v.Has("prefix"):
		sides, err = b.prefixed(v, codes, len(references) > 0)
	case v.Has("files"):
		sides, err = b.listed(v, codes)
	case v.Has("file"):
		sides, err = b.single(v, codes)
	case v.Has("dataset"):
		sides, err = b.named(v, codes)
	default:
		codes = codes[len(codes)-1:]
	}
	if err != nil {
		return nil, err
	}
	texts := slices.Concat(sides, references) // the first reference stands in for a missing target side
	if files := len(v.Texts("files")); files > len(codes) || len(texts) < len(codes) {
		return nil, v.Errorf("files", "want one file for each language (%s), not %d; languages = […] names others",
			strings.Join(codes, ", "), files)
	}

	blame := blamer(v.Table, "")
	columns := make([]Artifact, len(texts))
	for i, t := range texts {
		t.blame = blame
		columns[i] = b.text(t)
	}
	d := &dataset{languages: codes, sides: columns[:len(codes)], references: columns[len(codes):]}
	first := columns[0].text
	if first.unfetched {
		return d, nil
	}
	d.lines = func() int { return first.count }
	b.checks = append(b.checks, func() error {
		for _, other := range columns {
			if other.text.count != first.count {
				return blame(fmt.Errorf("%s has %d lines but %s has %d; the files of a corpus must have the same number",
					first.name, first.count, other.text.name, other.text.count))
			}
		}
		return nil
	})
	return d, nil
}

// blamer gives an error in data the place in the config that names the data. Bad data is a failure
// and no mistake in the config, so only the text of the config's error is passed on.
func blamer(table config.Table, key string) func(error) error {
	return func(err error) error { return errors.New(table.Errorf(key, "%v", err).Error()) }
}

// found checks the file that a table names under key, and returns its text.
func found(table config.Table, key, path string) (*text, error) {
	info, err := os.Stat(path)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, table.Errorf(key, "%s: %v", path, failure.Err)
	} else if !info.Mode().IsRegular() {
		return nil, table.Errorf(key, "%s is not a regular file", path)
	}
	open := path
	if path == corpus.Stdin {
		open = "./" + path
	}
	return &text{id: "file " + path, name: path, path: open, lines: fileLines(open)}, nil
}

// file returns the text of a file in one language. A marked-up file may have several, unless it is a corpus's first side.
func (b *builder) file(v *config.Variant, key, path, code string, first bool) ([]*text, error) {
	if err := format.CheckSide(path); err != nil {
		return nil, v.Errorf(key, "%v, with file = …", err)
	} else if isMarked(path) {
		return b.markedSide(v, key, b.config.Resolve(path), code, first)
	}
	t, err := found(v.Table, key, b.config.Resolve(path))
	return []*text{t}, err
}

func (b *builder) references(v *config.Variant, code string) (references []*text, _ error) {
	for _, path := range v.Texts("references") {
		texts, err := b.file(v, "references", path, code, false)
		if err != nil {
			return nil, err
		}
		references = append(references, texts...)
	}
	return references, nil
}

// sides reads a file for each language, and then has any further references that the last holds.
func (b *builder) sides(v *config.Variant, key string, paths, codes []string) (sides []*text, _ error) {
	for i, path := range paths {
		texts, err := b.file(v, key, path, codes[min(i, len(codes)-1)], i < len(codes)-1)
		if err != nil {
			return nil, err
		}
		sides = append(sides, texts...)
	}
	return sides, nil
}

func (b *builder) prefixed(v *config.Variant, codes []string, hasReferences bool) (sides []*text, _ error) {
	if len(codes) == 2 && codes[0] == codes[1] {
		return nil, v.Errorf("prefix", "both sides would be the file PREFIX.%s; name them with files = […]", codes[0])
	}
	for i, code := range codes {
		path, err := corpus.Find(b.config.Resolve(v.Text("prefix")), code)
		if i == 1 && hasReferences && errors.Is(err, fs.ErrNotExist) {
			break
		} else if err != nil {
			return nil, v.Errorf("prefix", "%v", err)
		}
		side, err := found(v.Table, "prefix", path)
		if err != nil {
			return nil, err
		}
		sides = append(sides, side)
	}
	return sides, nil
}

// listed reads files = […]. Two files whose extensions are the languages are matched by them.
func (b *builder) listed(v *config.Variant, codes []string) ([]*text, error) {
	paths := v.Texts("files")
	if len(paths) != 2 || len(codes) != 2 || codes[0] == codes[1] {
		return b.sides(v, "files", paths, codes)
	}
	exts := []string{languageExt(paths[0]), languageExt(paths[1])}
	is := func(file, side int) bool { return strings.EqualFold(exts[file], codes[side]) }
	switch {
	case is(0, 1) && is(1, 0) && v.Has("languages"):
		return nil, v.Errorf("files", "the files' extensions are in the opposite order to languages")
	case is(0, 1) && is(1, 0):
		slices.Reverse(paths)
	case !v.Has("languages") && exts[0] != exts[1] && (is(0, 0) || is(0, 1) || is(1, 0) || is(1, 1)):
		for i, ext := range exts {
			if isOtherLanguage(ext, codes[i]) {
				return nil, v.Errorf("files", "%s would be read as %s; say which languages the files hold with languages = […]", paths[i], codes[i])
			}
		}
	}
	return b.sides(v, "files", paths, codes)
}

// languageExt returns the extension that may name a file's language, as in test.de.gz or test.de.sgm.
func languageExt(path string) string {
	if isMarked(path) {
		path = strings.ToLower(path)
		path = path[:strings.LastIndex(path, "."+corpus.Ext(path))]
	}
	return corpus.Ext(path)
}
