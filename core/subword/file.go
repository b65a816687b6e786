package subword

import (
	"fmt"
	"strconv"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/text"
)

const (
	fileMagic   = "tandem-subword"
	fileVersion = "1"
)

// Save writes the model as text: the header "tandem-subword VERSION KIND SIZE", then lines that
// depend on the kind.
func (m *Model) Save(path string) error { return corpus.WriteLines(path, m.fileLines()) }

func (m *Model) fileLines() []string {
	kind, lines := m.segmenter.lines()
	return append([]string{fmt.Sprint(fileMagic, " ", fileVersion, " ", kind, " ", m.Size())}, lines...)
}

// Load reads a model that Save wrote.
func Load(path string) (*Model, error) {
	r, err := corpus.Open(path)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return read(r)
}

// A builder makes a model from the lines of its file.
type builder interface {
	addLine(line string) error
	finish() (*Model, error)
}

func read(r *corpus.Reader) (*Model, error) {
	if !r.Scan() && r.Err() != nil {
		return nil, r.Err()
	}
	header := text.Fields(r.Text())
	if len(header) != 4 || header[0] != fileMagic {
		return nil, fmt.Errorf("%s:1: not a subword model; make one with 'tandem subword learn'", r.Name())
	}
	var b builder
	switch header[1] + " " + header[2] {
	case fileVersion + " " + BPE:
		b = newBPE()
	case fileVersion + " " + Unigram:
		b = newUnigram()
	default:
		return nil, fmt.Errorf("%s:1: subword model of version %s and kind %s, which this Tandem cannot read", r.Name(), header[1], header[2])
	}
	for r.Scan() {
		if err := b.addLine(r.Text()); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", r.Name(), r.Line(), err)
		}
	}
	if r.Err() != nil {
		return nil, r.Err()
	}
	m, err := b.finish()
	if err == nil && strconv.Itoa(m.Size()) != header[3] {
		return nil, fmt.Errorf("%s: the header promises %s pieces but the file has %d", r.Name(), header[3], m.Size())
	}
	return m, err
}
