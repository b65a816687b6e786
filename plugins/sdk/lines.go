package sdk

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"math"
	"os"

	"github.com/tandem-mt/tandem/core/protocol"
)

const blockSize = 1 << 16

// batches yields the lines of a file from the host, which is plain text.
func batches(path string, size int) iter.Seq2[[]string, error] {
	return func(yield func([]string, error) bool) {
		file, err := os.Open(path)
		if err != nil {
			yield(nil, err)
			return
		}
		defer file.Close()
		scanner := bufio.NewScanner(file)
		scanner.Buffer(make([]byte, blockSize), math.MaxInt)
		var text []byte // a batch's lines share one string
		var ends []int
		for more := true; more; text, ends = text[:0], ends[:0] {
			for more && len(ends) < size {
				if more = scanner.Scan(); more {
					text = append(text, scanner.Bytes()...)
					ends = append(ends, len(text))
				}
			}
			batch, whole, start := make([]string, len(ends)), string(text), 0
			for i, end := range ends {
				batch[i], start = whole[start:end], end
			}
			if (len(batch) > 0 || scanner.Err() != nil) && !yield(batch, scanner.Err()) {
				return
			}
		}
	}
}

// ReadLines returns the lines of a text file among a job's inputs.
func ReadLines(path string) ([]string, error) {
	lines := []string{}
	for batch, err := range batches(path, protocol.UsualBatch) {
		if err != nil {
			return nil, err
		}
		lines = append(lines, batch...)
	}
	return lines, nil
}

func countLines(path string) (n int64, _ error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	block, last := make([]byte, blockSize), byte('\n')
	for err == nil {
		var size int
		if size, err = file.Read(block); size > 0 {
			n, last = n+int64(bytes.Count(block[:size], []byte("\n"))), block[size-1]
		}
	}
	if !errors.Is(err, io.EOF) {
		return 0, err
	} else if last != '\n' {
		n++
	}
	return n, nil
}
