package format

import (
	"bytes"
	"cmp"
	"io"

	"github.com/tandem-mt/tandem/core/corpus"
)

// stream hands checked lines to a parser that wants bytes.
type stream struct {
	lines *corpus.Reader
	line  []byte
	rest  []byte // of line, or of what peek read
	unit  int    // bytes read since the parser last finished a unit
}

// peek returns the first lines, which have at least size bytes if the file has. They are still to be read.
func (s *stream) peek(size int) []byte {
	for len(s.rest) < size && s.lines.Scan() {
		s.rest = append(append(s.rest, s.lines.Bytes()...), '\n')
	}
	return s.rest
}

// numbered yields the lines, from 1 and without their ends, in place of Read.
func (s *stream) numbered(yield func(int, []byte) bool) {
	number := 0
	for line := range bytes.Lines(s.rest) {
		if number++; !yield(number, line[:len(line)-1]) {
			return
		}
	}
	for s.lines.Scan() {
		if !yield(s.lines.Line(), s.lines.Bytes()) {
			return
		}
	}
}

func (s *stream) Read(p []byte) (int, error) {
	if s.unit > maxUnitBytes {
		return 0, errLongUnit
	} else if len(s.rest) == 0 {
		if !s.lines.Scan() {
			return 0, cmp.Or(s.lines.Err(), io.EOF)
		}
		s.line = append(append(s.line[:0], s.lines.Bytes()...), '\n')
		s.rest = s.line
	}
	n := copy(p, s.rest)
	s.rest, s.unit = s.rest[n:], s.unit+n
	return n, nil
}
