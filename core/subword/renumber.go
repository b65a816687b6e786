package subword

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const kindRenumbered = "renumbered"

// renumbered segments with one model and takes its ids from a separate list.
type renumbered struct {
	*Model
	base    *Model
	ids     []int32 // of the base's pieces; none for those that are not listed
	unknown int32
}

// Renumber returns a model that segments as m does, and whose ids are positions in pieces, as in
// Marian's vocabularies. The first piece is the end of a sentence, and one that is not listed
// encodes as unknown. A listed tag such as ">>fr<<" at the start of a line is one piece.
//
// Decoding follows MarianTokenizer with special tokens skipped: listed pieces decode whether or not
// m has them; the first, unknown, "<pad>", "<s>" and m's control symbols decode to nothing; and if m
// was imported, white space around the line is dropped.
func (m *Model) Renumber(pieces []string, unknown string) (*Model, error) {
	if r, ok := m.segmenter.(*renumbered); ok {
		m = r.base
	}
	r := &renumbered{Model: newModel(), base: m, unknown: int32(slices.Index(pieces, unknown))}
	r.segmenter, r.foreign = r, r
	if r.unknown <= EOS {
		return nil, fmt.Errorf("the vocabulary must list the unknown piece %.40q after the end of a sentence", unknown)
	}
	if m.foreign != nil {
		r.trim = func(line string) string { return strings.TrimSpace(m.trim(line)) }
	}
	for id, piece := range pieces {
		if earlier, known := r.ID(piece); known {
			return nil, fmt.Errorf("the vocabulary lists %.40q twice, as %d and %d", piece, earlier, id)
		}
		if id == EOS || piece == unknown || piece == "<pad>" || piece == "<s>" {
			r.add(piece, "")
		} else {
			r.add(piece, r.surface(piece))
		}
	}
	for id := range int32(m.Size()) {
		r.ids = append(r.ids, r.listed(m.Piece(id)))
	}
	return r.Model, nil
}

// listed returns the id of a piece of text, or none. No text encodes as a special piece.
func (r *renumbered) listed(piece string) int32 {
	if id, ok := r.ID(piece); ok && r.surfaces[id] != "" {
		return id
	}
	return none
}

func (r *renumbered) line(e *Encoder, dst []int32, line string) []int32 {
	if strings.HasPrefix(line, ">>") {
		tag, rest, closed := strings.Cut(line, "<<")
		if id := r.listed(tag + "<<"); closed && id != none {
			dst, line = append(dst, id), strings.TrimPrefix(rest, " ")
		}
	}
	if e.base == nil {
		e.base = r.base.NewEncoder()
	}
	for _, old := range e.base.segment(line) {
		var id int32
		if old >= 0 {
			id = r.ids[old]
		} else {
			id = r.listed(e.base.name(old))
		}
		if id == none {
			id = e.stranger(e.base.name(old))
		}
		dst = append(dst, id)
	}
	return dst
}

func (r *renumbered) spell(dst []int32, _ string) []int32 { return append(dst, r.unknown) }

func (r *renumbered) surface(piece string) string {
	if id, ok := r.base.ID(piece); ok {
		return r.base.surfaces[id]
	}
	if r.base.foreign != nil {
		return r.base.foreign.surface(piece)
	}
	return surfaceOf(piece)
}

// lines has the unknown piece and then all pieces, quoted as in Go, and then the base's file.
func (r *renumbered) lines() (kind string, lines []string) {
	lines = []string{strconv.Quote(r.Piece(r.unknown))}
	for id := range int32(r.Size()) {
		lines = append(lines, strconv.Quote(r.Piece(id)))
	}
	return kindRenumbered, append(lines, r.base.fileLines()...)
}

type renumberedFile struct {
	names []string
	base  textFile
}

func (f *renumberedFile) addLine(line string) error {
	if f.base.body != nil || !strings.HasPrefix(line, `"`) {
		return f.base.addLine(line)
	}
	name, err := strconv.Unquote(strings.TrimSpace(line))
	if err != nil {
		return errors.New("want a piece in double quotes")
	}
	f.names = append(f.names, name)
	return nil
}

func (f *renumberedFile) finish() (*Model, error) {
	if len(f.names) == 0 || f.base.body == nil {
		return nil, errors.New("the renumbered model is cut short")
	}
	base, err := f.base.finish()
	if err != nil {
		return nil, err
	}
	return base.Renumber(f.names[1:], f.names[0])
}
