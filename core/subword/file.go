package subword

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/text"
)

const (
	fileMagic   = "tandem-subword"
	fileVersion = "1"
	fileKind    = "bpe"
)

// Save writes the model as text: the header "tandem-subword VERSION KIND SIZE", then a line for each
// piece after the bytes, which is a character or the two pieces that merge into it.
func (m *Model) Save(path string) error {
	lines := []string{fmt.Sprint(fileMagic, " ", fileVersion, " ", fileKind, " ", m.Size())}
	for id := MinSize; id < m.Size(); id++ {
		if p := m.parts[id]; p == (pair{}) {
			lines = append(lines, m.surfaces[id])
		} else {
			lines = append(lines, m.Piece(p.left)+" "+m.Piece(p.right))
		}
	}
	return corpus.WriteLines(path, lines)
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

func read(r *corpus.Reader) (*Model, error) {
	if !r.Scan() && r.Err() != nil {
		return nil, r.Err()
	}
	header := text.Fields(r.Text())
	switch {
	case len(header) != 4 || header[0] != fileMagic:
		return nil, fmt.Errorf("%s:1: not a subword model; make one with 'tandem subword learn'", r.Name())
	case header[1] != fileVersion || header[2] != fileKind:
		return nil, fmt.Errorf("%s:1: subword model of version %s and kind %s; this Tandem reads version %s, kind %s",
			r.Name(), header[1], header[2], fileVersion, fileKind)
	}
	m := newModel()
	for r.Scan() {
		if err := m.addLine(text.Fields(r.Text())); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", r.Name(), r.Line(), err)
		}
	}
	if r.Err() != nil {
		return nil, r.Err()
	}
	if strconv.Itoa(m.Size()) != header[3] {
		return nil, fmt.Errorf("%s: the header promises %s pieces but the file has %d", r.Name(), header[3], m.Size())
	}
	return m, nil
}

func (m *Model) addLine(fields []string) error {
	name := strings.Join(fields, "")
	if _, known := m.ID(name); known {
		return fmt.Errorf("the piece %q is defined twice", name)
	}
	switch r, size := utf8.DecodeRuneInString(name); {
	case len(fields) == 0:
	case len(fields) == 1 && size == len(name) && classOf(r) != opaque:
		m.addCharacter(r)
	case len(fields) == 2:
		var ids [2]int32
		for i, field := range fields {
			id, known := m.ID(field)
			if !known || nameOf(m.surfaces[id]) != field {
				return fmt.Errorf("%.40q is not an earlier character or merge", field)
			}
			ids[i] = id
		}
		m.addMerge(pair{ids[0], ids[1]})
	default:
		return errors.New("want one character, or two pieces to merge")
	}
	return nil
}
