package process

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/tandem-mt/tandem/core/protocol/rpc"
)

// handshakeLine matches the first line that a plugin prints, and captures its protocol version.
var handshakeLine = regexp.MustCompile(`^\d+\|(\d+)\|\w+\|`)

const (
	// marker is what the host itself sends through the pipe. It is no part of any UTF-8 text.
	marker = 0xff

	printed fault = "printed to standard output, which is the protocol's; it must use standard error or its log"
)

// stdout reads a plugin's standard output: the handshake, then the promise to be quiet, and nothing else.
type stdout struct {
	reader, writer *os.File
	first          *io.PipeReader
	firstLine      string // set before done is closed

	flushing sync.Mutex
	marked   chan struct{}
	done     chan struct{}
}

func newStdout(output io.Writer, kill func(error)) (s *stdout, err error) {
	s = &stdout{marked: make(chan struct{}, 1), done: make(chan struct{})}
	if s.reader, s.writer, err = os.Pipe(); err != nil {
		return nil, err
	}
	var first *io.PipeWriter
	s.first, first = io.Pipe()
	go func() {
		defer close(s.done)
		reader := bufio.NewReader(s.reader)
		line, _ := reader.ReadSlice('\n')
		if s.firstLine = string(line); !handshakeLine.Match(line) {
			_, _ = output.Write(line)
		}
		_, _ = first.Write(line)
		first.Close()
		s.watch(reader, output, kill)
	}()
	return s, nil
}

// handshake yields the first line alone.
func (s *stdout) handshake() io.Reader { return s.first }

func (s *stdout) watch(reader io.Reader, output io.Writer, kill func(error)) {
	var promised, spoke bool
	var held []byte // may be the start of the promise, which can come in pieces
	buffer := make([]byte, 32<<10)
	for {
		n, err := reader.Read(buffer)
		text := bytes.ReplaceAll(buffer[:n], []byte{marker}, nil)
		marked := len(text) < n
		if !promised {
			before, after, found := bytes.Cut(slices.Concat(held, text), []byte(rpc.QuietLine))
			promised, text, held = found, slices.Concat(before, after), nil
			if last := bytes.LastIndexByte(text, '\n') + 1; !promised && bytes.HasPrefix([]byte(rpc.QuietLine), text[last:]) {
				text, held = text[:last], text[last:]
			}
		}
		_, _ = output.Write(text)
		if spoke = spoke || len(text) > 0; spoke && promised {
			kill(printed)
		}
		if marked {
			select {
			case s.marked <- struct{}{}:
			default:
			}
		}
		if err != nil {
			return
		}
	}
}

// flush returns when all that the plugin has printed so far has been seen.
func (s *stdout) flush() {
	s.flushing.Lock()
	defer s.flushing.Unlock()
	if _, err := s.writer.Write([]byte{marker}); err == nil {
		select {
		case <-s.marked:
		case <-s.done:
		}
	}
}

// close reads what is left. A process that has left the plugin's group may still hold the pipe open.
func (s *stdout) close() {
	s.writer.Close()
	select {
	case <-s.done:
	case <-time.After(exitGrace / 4):
	}
	s.first.Close()
	s.reader.Close()
	<-s.done
}
