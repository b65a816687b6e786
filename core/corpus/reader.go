// Package corpus reads and writes text of one sentence a line, and parallel pairs of such files.
//
// Only LF ends a line. Carriage returns before it and a leading byte order mark are dropped.
// Input is UTF-8, or UTF-16 with a byte order mark, and may be compressed.
package corpus

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
	"unicode/utf8"
)

// MaxLineBytes is the length at which a line is refused.
const MaxLineBytes = 256 << 20

// batchBytes ends a batch of long lines early, so that batches in flight take little memory.
const batchBytes = 4 << 20

// Stdin is the path that stands for standard input.
const Stdin = "-"

var (
	errInvalid   = errors.New("invalid UTF-8; convert the file to UTF-8, with iconv for instance")
	errUTF16     = errors.New("the text looks like UTF-16 without a byte order mark, or UTF-32; convert it to UTF-8")
	errCR        = errors.New("lines end in a carriage return alone (classic Mac OS); convert the line ends to LF")
	errLong      = fmt.Errorf("the line is longer than the limit of %d MiB", MaxLineBytes>>20)
	errTruncated = errors.New("the file is cut short")
)

// Reader yields the lines of a text.
type Reader struct {
	name    string
	in      io.Reader
	closers []io.Closer
	regular bool // input never has to be waited for

	buf     []byte // what has been read; buf[next:whole] is whole lines not yet returned
	next    int
	whole   int
	valid   bool // buf[next:whole] is known to be UTF-8
	readErr error

	text []byte
	line int
	err  error
}

// Open opens a plain or compressed file, or standard input if path is "-".
func Open(path string) (*Reader, error) {
	if path == Stdin {
		return NewReader(os.Stdin, "standard input")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	r, err := NewReader(file, path)
	if err != nil {
		file.Close()
		return nil, err
	}
	r.closers = append(r.closers, file)
	return r, nil
}

// NewReader reads plain or compressed text from in, and calls it name in errors.
// It waits for the first bytes. Closing the Reader does not close in.
func NewReader(in io.Reader, name string) (*Reader, error) {
	plain, err := Decompress(in)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, explain(err))
	}
	r := &Reader{name: name, in: Decode(&sticky{in: plain}), closers: []io.Closer{plain}}
	if file, ok := in.(*os.File); ok {
		info, err := file.Stat()
		r.regular = err == nil && info.Mode().IsRegular()
	}
	return r, nil
}

// sticky repeats its first error, which a look ahead would otherwise swallow.
type sticky struct {
	in  io.Reader
	err error
}

func (s *sticky) Read(p []byte) (n int, _ error) {
	if s.err == nil {
		n, s.err = s.in.Read(p)
	}
	return n, s.err
}

func explain(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return errTruncated
	}
	return err
}

// Scan moves to the next line. It returns false at the end of the input and after an error.
func (r *Reader) Scan() bool {
	if r.err != nil || r.next == r.whole && !r.fill() {
		return false
	}
	rest := r.buf[r.next:r.whole]
	end := bytes.IndexByte(rest, '\n')
	r.next += end + 1
	for end > 0 && rest[end-1] == '\r' {
		end--
	}
	r.text = rest[:end:end]
	if !r.valid && !utf8.Valid(r.text) {
		return r.fail(errInvalid)
	}
	r.line++
	return true
}

// fill reads until the buffer holds a whole line.
func (r *Reader) fill() bool {
	r.buf = r.buf[:copy(r.buf, r.buf[r.whole:])]
	r.next, r.whole = 0, 0
	for r.whole == 0 {
		held, atEnd := len(r.buf), errors.Is(r.readErr, io.EOF)
		switch {
		case atEnd && held == 0:
			return false
		case r.readErr != nil && !atEnd:
			return r.fail(explain(r.readErr))
		case r.readErr == nil && held < MaxLineBytes:
			r.buf = slices.Grow(r.buf, inputBuffer)
			n, err := r.in.Read(r.buf[held:min(cap(r.buf), MaxLineBytes)])
			r.buf, r.readErr = r.buf[:held+n], err
		case r.line == 0 && bytes.IndexByte(bytes.TrimRight(r.buf, "\r"), '\r') >= 0:
			return r.fail(errCR)
		case held >= MaxLineBytes:
			return r.fail(errLong)
		default: // the last line lacks its LF
			r.buf = append(r.buf, '\n')
		}
		if i := bytes.LastIndexByte(r.buf[held:], '\n'); i >= 0 {
			r.whole = held + i + 1
		}
	}
	if r.line == 0 && looksWide(r.buf) {
		return r.fail(errUTF16)
	}
	r.valid = utf8.Valid(r.buf[:r.whole])
	return true
}

// looksWide reports whether the first character or the first line end in head is padded with NUL.
func looksWide(head []byte) bool {
	lf := bytes.IndexByte(head, '\n')
	return bytes.IndexByte(head[:min(2, len(head))], 0) >= 0 ||
		bytes.IndexByte(head[max(lf-1, 0):min(lf+2, len(head))], 0) >= 0
}

func (r *Reader) fail(err error) bool {
	r.text, r.err = nil, fmt.Errorf("%s:%d: %w", r.name, r.line+1, err)
	return false
}

// Bytes returns the current line without its end. The next Scan may overwrite it.
func (r *Reader) Bytes() []byte { return r.text }

// Text returns a copy of the current line without its end.
func (r *Reader) Text() string { return string(r.text) }

// Line returns the number of the current line, counted from 1.
func (r *Reader) Line() int { return r.line }

// Name returns what errors call the input.
func (r *Reader) Name() string { return r.name }

// Err returns the error that stopped Scan, with file and line, or nil at the end of the input.
func (r *Reader) Err() error { return r.err }

// Close releases the decoder, and the file if Open opened it.
func (r *Reader) Close() error {
	var errs []error
	for _, closer := range r.closers {
		errs = append(errs, closer.Close())
	}
	r.closers = nil
	return errors.Join(errs...)
}

// Batches yields the remaining lines in fresh slices of at most n. A batch ends early once it holds 4 MiB
// and, unless the input is a regular file, where the next line has not been read yet, so that a pipe stays interactive.
func (r *Reader) Batches(n int) iter.Seq2[[]string, error] {
	return func(yield func([]string, error) bool) {
		var batch []string
		for size := 0; r.Scan(); {
			batch, size = append(batch, r.Text()), size+len(r.text)
			if len(batch) >= n || size >= batchBytes || !r.regular && r.next == r.whole {
				if !yield(batch, nil) {
					return
				}
				batch, size = make([]string, 0, len(batch)), 0
			}
		}
		if len(batch) > 0 && !yield(batch, nil) {
			return
		}
		if r.err != nil {
			yield(nil, r.err)
		}
	}
}

// ReadLines returns all lines of a file.
func ReadLines(path string) ([]string, error) {
	r, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	var lines []string
	for r.Scan() {
		lines = append(lines, r.Text())
	}
	if r.err != nil {
		return nil, r.err
	}
	return lines, nil
}
