package corpus

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
)

// Writer writes lines to a plain file that appears under its name only on Commit,
// so that a failure leaves no partial corpus.
type Writer struct {
	path string
	file *os.File
	out  *bufio.Writer
	line int
}

// Create starts a file that will replace path. Defer Close, and call Commit on success.
func Create(path string) (*Writer, error) {
	file, err := os.Create(path + "." + rand.Text()[:8] + ".tmp")
	if err != nil {
		return nil, fmt.Errorf("create %s: %w", path, errors.Unwrap(err))
	}
	return &Writer{path: path, file: file, out: bufio.NewWriterSize(file, 1<<16)}, nil
}

// WriteLine adds a line. One that holds an LF would misalign the corpus, and is an error.
func (w *Writer) WriteLine(line string) error {
	w.line++
	if strings.Contains(line, "\n") {
		return fmt.Errorf("%s:%d: the sentence holds a line break", w.path, w.line)
	}
	w.out.WriteString(line) //nolint:errcheck // the next write repeats the error
	return w.out.WriteByte('\n')
}

// Commit gives the file its name.
func (w *Writer) Commit() error {
	if err := errors.Join(w.out.Flush(), w.file.Close()); err != nil {
		return err
	}
	return os.Rename(w.file.Name(), w.path)
}

// Close discards the file unless it was committed.
func (w *Writer) Close() {
	w.file.Close()
	os.Remove(w.file.Name())
}

// WriteLines writes a plain file, each line ended by LF.
func WriteLines(path string, lines []string) error {
	w, err := Create(path)
	if err != nil {
		return err
	}
	defer w.Close()
	for _, line := range lines {
		if err := w.WriteLine(line); err != nil {
			return err
		}
	}
	return w.Commit()
}

// Distinct returns an error if writing one of the outputs would replace one of the inputs.
func Distinct(inputs, outputs []string) error {
	for _, output := range outputs {
		out, err := os.Stat(output)
		if err != nil {
			continue
		}
		for _, input := range inputs {
			if in, err := os.Stat(input); err == nil && os.SameFile(in, out) {
				return fmt.Errorf("the output %s would replace the input %s", output, input)
			}
		}
	}
	return nil
}
