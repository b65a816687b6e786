package format

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tandem-mt/tandem/core/corpus"
)

// Corpus is a parallel corpus as a command line names it.
type Corpus struct {
	// Paths holds one file with both sides, or a file for each side: plain text, or WMT's XML or SGML.
	Paths          []string
	Source, Target string // language codes
	Layout                // of a single file
}

// Find returns the corpus that a name stands for: a file in one of the formats, or else the prefix of a file for each language.
func Find(name, source, target string) (Corpus, error) {
	if info, err := os.Stat(name); err == nil && !info.IsDir() && Of(name) != "" {
		return Corpus{Paths: []string{name}, Source: source, Target: target}, nil
	}
	files, err := corpus.FindParallel(name, source, target)
	return Corpus{Paths: []string{files.Source, files.Target}, Source: source, Target: target}, err
}

// Check is [File.Check] for a corpus. It also refuses a file with both sides in the place of one side.
func (c Corpus) Check() error {
	if len(c.Paths) == 1 {
		return File{c.Paths[0], []string{c.Source, c.Target}, c.Layout}.Check()
	} else if len(c.Paths) != 2 || c.Format != "" || c.Columns != nil || c.Header != nil {
		return errors.New("want one file, to which format, columns and header may apply, or a file for each language")
	}
	return errors.Join(CheckSide(c.Paths[0]), CheckSide(c.Paths[1]))
}

// CheckSide refuses a file that would be read as one side of a corpus, a sentence a line, but is named as a translation memory is.
func CheckSide(path string) error {
	if kind := Of(path); kind == TMX || kind == XLIFF {
		return fmt.Errorf("%s holds both sides of a corpus; give it as the corpus's only file", path)
	}
	return nil
}

// Plain returns the corpus as two files of a sentence a line. Sides that are not such files already are written
// into dir, which must exist and serve no other corpus. It counts the units that lack a language or a translation.
func (c Corpus) Plain(ctx context.Context, dir string) (_ corpus.Parallel, skipped int, err error) {
	if err := c.Check(); err != nil {
		return corpus.Parallel{}, 0, err
	}
	languages, plain := []string{c.Source, c.Target}, []string{filepath.Join(dir, "source.txt"), filepath.Join(dir, "target.txt")}
	if len(c.Paths) == 1 {
		skipped, err = File{c.Paths[0], languages, c.Layout}.extract(ctx, plain)
		return corpus.Parallel{Source: plain[0], Target: plain[1]}, skipped, err
	}
	for i, path := range c.Paths {
		if Of(path) != WMT {
			plain[i] = path
		} else if _, err := (File{Path: path, Languages: languages[i : i+1]}).extract(ctx, plain[i:i+1]); err != nil {
			return corpus.Parallel{}, 0, err
		}
	}
	return corpus.Parallel{Source: plain[0], Target: plain[1]}, 0, nil
}

// extract writes each side to its path.
func (f File) extract(ctx context.Context, paths []string) (skipped int, err error) {
	writers := make([]*corpus.Writer, len(paths))
	for i, path := range paths {
		if writers[i], err = corpus.Create(path); err != nil {
			return 0, err
		}
		defer writers[i].Close()
	}
	skipped, err = f.Read(func(sides [][]byte) error {
		for i, side := range sides {
			if err := writers[i].WriteLine(string(side)); err != nil {
				return err
			}
		}
		return ctx.Err()
	})
	for i := 0; i < len(writers) && err == nil; i++ {
		err = writers[i].Commit()
	}
	return skipped, err
}
