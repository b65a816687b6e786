package format

import (
	"cmp"
	"io"

	"github.com/tandem-mt/tandem/core/corpus"
)

// stream hands checked lines to a parser that wants bytes.
type stream struct {
	lines *corpus.Reader
	line  []byte
	rest  []byte // of line
	unit  int    // bytes read since the parser last finished a unit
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
