package sdk

import (
	"bufio"
	"iter"
	"math"
	"os"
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

func countLines(path string) (n int64, err error) {
	for batch, err := range batches(path) {
		if err != nil {
			return 0, err
		}
		n += int64(len(batch))
	}
	return n, nil
}
