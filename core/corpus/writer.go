package corpus

import (
	"bufio"
	"fmt"
	"os"
	"strings"

	"github.com/tandem-mt/tandem/core/tempfile"
)

// Writer writes lines to a plain file that appears under its name only on Commit,
// so that a failure leaves no partial corpus.
type Writer struct {
	path string
	file *tempfile.Replacement
	out  *bufio.Writer
	line int
}

// Create starts a file that will replace path. Defer Close, and call Commit on success.
func Create(path string) (*Writer, error) {
	file, err := tempfile.Create(path)
	if err != nil {
		return nil, err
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
	if err := w.out.Flush(); err != nil {
		return err
	}
	return w.file.Commit()
}

// Close discards the file unless it was committed.
func (w *Writer) Close() { w.file.Close() }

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

// Unhidden is [Distinct] for corpora. It also refuses an output that [Find] would take in place of a compressed input.
func Unhidden(inputs, outputs []string) error {
	for _, output := range outputs {
		for _, suffix := range compressedSuffixes {
			if Distinct(inputs, []string{output + suffix}) != nil {
				return fmt.Errorf("the output %s would hide the input %[1]s%s, which has the same prefix", output, suffix)
			}
		}
	}
	return Distinct(inputs, outputs)
}

// Distinct returns an error if writing one of the outputs would replace one of the inputs.
func Distinct(inputs, outputs []string) error {
	for _, output := range outputs {
		out, err := os.Stat(output)
		if err != nil || !out.Mode().IsRegular() {
			continue
		}
		for _, input := range inputs {
			in, err := os.Stat(input)
			if input == Stdin {
				in, err = os.Stdin.Stat()
			}
			if err == nil && os.SameFile(in, out) {
				return fmt.Errorf("the output %s would replace the input %s", output, input)
			}
		}
	}
	return nil
}
