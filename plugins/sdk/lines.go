package sdk

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"os"
	"strings"
)

// batchLines is large enough for an engine to sort a batch by length and keep its threads busy.
const batchLines = 1024

// batches yields the lines of a file from the host, which is plain text.
func batches(path string) iter.Seq2[[]string, error] {
	return func(yield func([]string, error) bool) {
		file, err := os.Open(path)
		if err != nil {
			yield(nil, err)
			return
		}
		defer file.Close()
		scanner := bufio.NewScanner(file)
		scanner.Buffer(nil, math.MaxInt)
		var batch []string
		for scanner.Scan() {
			if batch = append(batch, scanner.Text()); len(batch) == batchLines {
				if !yield(batch, nil) {
					return
				}
				batch = nil
			}
		}
		if len(batch) > 0 || scanner.Err() != nil {
			yield(batch, scanner.Err())
		}
	}
}

// ReadLines returns the lines of a text file among a job's inputs.
func ReadLines(path string) ([]string, error) {
	lines := []string{}
	for batch, err := range batches(path) {
		if err != nil {
			return nil, err
		}
		lines = append(lines, batch...)
	}
	return lines, nil
}

type lineWriter struct {
	file   *os.File
	buffer *bufio.Writer
}

func createLines(path string) (lineWriter, error) {
	file, err := os.Create(path)
	return lineWriter{file, bufio.NewWriterSize(file, 64<<10)}, err
}

func (w lineWriter) write(line string) error {
	if strings.Contains(line, "\n") {
		return fmt.Errorf("%.80q is more than one line", line)
	}
	_, _ = w.buffer.WriteString(line) // a bufio.Writer repeats its first error
	return w.buffer.WriteByte('\n')
}

func (w lineWriter) Close() error { return errors.Join(w.buffer.Flush(), w.file.Close()) }

// closeInto closes c, and keeps its error unless there was an earlier one.
func closeInto(err *error, c io.Closer) {
	if closeErr := c.Close(); *err == nil {
		*err = closeErr
	}
}
