package subword

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/text"
)

const (
	fileMagic    = "tandem-subword"
	fileVersion  = "1"
	maxFileBytes = 64 << 20
)

var errNotModel = errors.New("not a subword model of Tandem, SentencePiece, subword-nmt or fastBPE; make one with 'tandem subword learn'")

// Save writes the model as text: the header "tandem-subword VERSION KIND SIZE", then lines that
// depend on the kind.
func (m *Model) Save(path string) error { return corpus.WriteLines(path, m.fileLines()) }

func (m *Model) fileLines() []string {
	kind, lines := m.segmenter.lines()
	return append([]string{fmt.Sprint(fileMagic, " ", fileVersion, " ", kind, " ", m.Size())}, lines...)
}

// Load reads a model that Save wrote, a SentencePiece model, or the codes of subword-nmt or fastBPE.
// It knows them by their content.
func Load(path string) (*Model, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return read(file, path)
}

func read(in io.Reader, name string) (*Model, error) {
	data, err := readAll(in)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	var m *Model
	if isSentencePiece(data) {
		m, err = newSentencePiece(data)
	} else {
		var file textFile
		if err := addLines(&file, data, name); err != nil {
			return nil, err
		}
		m, err = file.finish()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return m, nil
}

func readAll(in io.Reader) ([]byte, error) {
	plain, err := corpus.Decompress(in)
	if err != nil {
		return nil, err
	}
	defer plain.Close()
	data, err := io.ReadAll(io.LimitReader(plain, maxFileBytes+1))
	if len(data) > maxFileBytes {
		return nil, fmt.Errorf("over %d MiB, which is too large for a subword model", maxFileBytes>>20)
	}
	return data, err
}

// A builder makes a model from the lines of its file.
type builder interface {
	addLine(line string) error
	finish() (*Model, error)
}

func addLines(b builder, data []byte, name string) error {
	r, err := corpus.NewReader(bytes.NewReader(data), name)
	if err != nil {
		return err
	}
	defer r.Close()
	for r.Scan() {
		if err := b.addLine(r.Text()); err != nil {
			return fmt.Errorf("%s:%d: %w", name, r.Line(), err)
		}
	}
	return r.Err()
}

// textFile hands the lines of a file to the builder that the first one calls for.
type textFile struct {
	body   builder
	size   string // that the header promises
	nested bool   // within the file of a renumbered model
}

func (f *textFile) addLine(line string) error {
	if f.body != nil {
		return f.body.addLine(line)
	}
	header := text.Fields(line)
	if len(header) == 0 {
		return nil
	}
	if len(header) != 4 || header[0] != fileMagic {
		f.body = newCodes()
		return f.body.addLine(line)
	}
	switch kind := header[2]; {
	case header[1] != fileVersion:
		return fmt.Errorf("subword model of version %.20s; this Tandem reads version %s", header[1], fileVersion)
	case kind == BPE:
		f.body = newBPE()
	case kind == Unigram:
		f.body = newUnigram()
	case kind == kindCodes:
		f.body = newCodes()
	case kind == kindSentencePiece:
		f.body = &sentencePieceFile{}
	case kind == kindRenumbered && !f.nested:
		f.body = &renumberedFile{base: textFile{nested: true}}
	default:
		return fmt.Errorf("subword model of the unknown kind %.20q", kind)
	}
	f.size = header[3]
	return nil
}

func (f *textFile) finish() (*Model, error) {
	if f.body == nil {
		return nil, errNotModel
	}
	m, err := f.body.finish()
	if err == nil && f.size != "" && f.size != strconv.Itoa(m.Size()) {
		return nil, fmt.Errorf("the header promises %.20s pieces but the file has %d", f.size, m.Size())
	}
	return m, err
}
