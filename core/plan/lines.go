package plan

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"os"

	"github.com/tandem-mt/tandem/core/corpus"
)

// lines passes each line of a text to emit, which must not keep it.
type lines func(emit func(line []byte) error) error

func fileLines(path string) lines {
	return func(emit func([]byte) error) error {
		reader, err := corpus.Open(path)
		if err != nil {
			return err
		}
		defer reader.Close()
		for reader.Scan() {
			if err := emit(reader.Bytes()); err != nil {
				return err
			}
		}
		return reader.Err()
	}
}

// copyLines writes each line with an LF, and counts them.
func copyLines(ctx context.Context, w io.Writer, text lines) (n int, _ error) {
	out := bufio.NewWriterSize(w, 1<<16)
	err := text(func(line []byte) error {
		if n++; n%1024 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		_, _ = out.Write(line) // the next write repeats an error
		return out.WriteByte('\n')
	})
	return n, cmp.Or(err, out.Flush())
}

func writeFile(path string, write func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}

func writeLines(ctx context.Context, path string, text lines) error {
	return writeFile(path, func(out io.Writer) error {
		_, err := copyLines(ctx, out, text)
		return err
	})
}

// only gives the lines of a text that keep wants, which counts them from 0.
func only(text lines, keep func(line int) bool) lines {
	return func(emit func([]byte) error) error {
		line := -1
		return text(func(text []byte) error {
			if line++; !keep(line) {
				return nil
			}
			return emit(text)
		})
	}
}

// notEmpty returns an error that says why, if a side of a corpus has no line.
func notEmpty(path, why string) error {
	info, err := os.Stat(path)
	if err == nil && info.Size() == 0 {
		return errors.New("the corpus is empty: " + why)
	}
	return err
}

// sameLength checks that two files are valid text, with the same number of lines and at least one.
func sameLength(a, b string) error {
	empty := true
	for _, err := range (corpus.Parallel{Source: a, Target: b}).Pairs() {
		if empty = false; err != nil {
			return err
		}
	}
	if empty {
		return errors.New("the corpus is empty")
	}
	return nil
}
