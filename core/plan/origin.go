package plan

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/tandem-mt/tandem/core/config"
	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/synthetic"
)

// read finds the texts of a corpus that is not derived.
func (b *builder) read(v *config.Variant, codes []string) (*dataset, error) {
	references, err := b.files(v, "references", v.Texts("references"))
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
		sides, err = b.table(v, codes)
	case v.Has("dataset"):
		sides, err = named(v, codes)
	default:
		codes = codes[len(codes)-1:]
	}
	if err != nil {
		return nil, err
	}
	texts := slices.Concat(sides, references) // the first reference stands in for a missing target side
	if len(sides) > len(codes) || len(texts) < len(codes) {
		return nil, v.Errorf("files", "want one file for each language (%s), not %d; languages = […] names others",
			strings.Join(codes, ", "), len(sides))
	}

	blame := blamer(v.Table, "")
	columns := make([]Artifact, len(texts))
	for i, t := range texts {
		t.blame = blame
		columns[i] = b.text(t)
	}
	first := columns[0].text
	b.checks = append(b.checks, func() error {
		for _, other := range columns {
			if other.text.count != first.count {
				return blame(fmt.Errorf("%s has %d lines but %s has %d; the files of a corpus must have the same number",
					first.name, first.count, other.text.name, other.text.count))
			}
		}
		return nil
	})
	return &dataset{languages: codes, sides: columns[:len(codes)], references: columns[len(codes):], lines: func() int { return first.count }}, nil
}

// blamer gives an error in data the place in the config that names the data. Bad data is a failure
// and no mistake in the config, so only the text of the config's error is passed on.
func blamer(table config.Table, key string) func(error) error {
	return func(err error) error { return errors.New(table.Errorf(key, "%v", err).Error()) }
}

// uncompressedExt returns the extension of a file, in lower case and past that of a compressor.
func uncompressedExt(path string) string {
	path = strings.ToLower(path)
	if slices.Contains([]string{".gz", ".zst", ".xz", ".bz2"}, filepath.Ext(path)) {
		path = strings.TrimSuffix(path, filepath.Ext(path))
	}
	return strings.TrimPrefix(filepath.Ext(path), ".")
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
	return &text{id: "file " + path, name: path, lines: fileLines(open)}, nil
}

func (b *builder) files(v *config.Variant, key string, paths []string) (texts []*text, _ error) {
	for _, path := range paths {
		if ext := uncompressedExt(path); slices.Contains([]string{"tmx", "xlf", "xliff", "sgm", "xml"}, ext) {
			return nil, v.Errorf(key, "%s: Tandem cannot read %s files; give plain text with one sentence a line", path, strings.ToUpper(ext))
		}
		t, err := found(v.Table, key, b.config.Resolve(path))
		if err != nil {
			return nil, err
		}
		texts = append(texts, t)
	}
	return texts, nil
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
	sides, err := b.files(v, "files", paths)
	if len(sides) == 2 && len(codes) == 2 && codes[0] != codes[1] &&
		strings.EqualFold(uncompressedExt(paths[0]), codes[1]) && strings.EqualFold(uncompressedExt(paths[1]), codes[0]) {
		if v.Has("languages") {
			return nil, v.Errorf("files", "the files' extensions are in the opposite order to languages")
		}
		slices.Reverse(sides)
	}
	return sides, err
}

// named reads dataset = "…".
func named(v *config.Variant, codes []string) ([]*text, error) {
	const family = "synthetic/"
	name, ok := strings.CutPrefix(v.Text("dataset"), family)
	if !ok || !slices.Contains(synthetic.Names(), name) {
		return nil, v.Errorf("dataset", "unknown dataset %q; there are %s%s", v.Text("dataset"), family, strings.Join(synthetic.Names(), ", "+family))
	}
	generate := sync.OnceValues(func() ([]corpus.Pair, error) { return synthetic.Generate(name) })
	var sides []*text
	for i, code := range codes {
		if code != synthetic.SourceLang && code != synthetic.TargetLang || slices.Index(codes, code) < i {
			return nil, v.Errorf("dataset", "%s%s has %s and %s, not %s", family, name, synthetic.SourceLang, synthetic.TargetLang, strings.Join(codes, " and "))
		}
		id := family + name + "." + code
		sides = append(sides, &text{id: "dataset " + id, name: id, lines: func(emit func([]byte) error) error {
			pairs, err := generate()
			for i := 0; i < len(pairs) && err == nil; i++ {
				if code == synthetic.SourceLang {
					err = emit([]byte(pairs[i].Source))
				} else {
					err = emit([]byte(pairs[i].Target))
				}
			}
			return err
		}})
	}
	return sides, nil
}
