package marian

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/tandem-mt/tandem/core/subword"
)

const (
	endPiece     = "</s>"
	unknownPiece = "<unk>"
	padPiece     = "<pad>"
)

// vocabulary is one language's pieces by a checkpoint's ids, which are not those of its SentencePiece model.
type vocabulary struct {
	path, subwordsPath string
	pieces             []string
	end                int
	unknown            string
}

// renumber returns the subword model with the end of a sentence first, and the checkpoint's id for each of its own.
func (v vocabulary) renumber() (m *subword.Model, order []int, err error) {
	m, err = subword.Load(v.subwordsPath)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil, fmt.Errorf("%s is missing: only models with SentencePiece subwords can be imported", v.subwordsPath)
	case err != nil:
		return nil, nil, err
	case v.end < 0:
		return nil, nil, fmt.Errorf("%s has no piece for the end of a sentence", v.path)
	}
	pieces := slices.Clone(v.pieces)
	for id := range pieces {
		order = append(order, id)
	}
	order[subword.EOS], order[v.end] = v.end, subword.EOS
	pieces[subword.EOS], pieces[v.end] = pieces[v.end], pieces[subword.EOS]
	if m, err = m.Renumber(pieces, v.unknown); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", v.path, err)
	}
	return m, order, nil
}

// listPieces orders a vocabulary whose last id is size-1. Converters lose a piece now and then, so
// one id in a hundred may be missing; those get names that no text has.
func listPieces(path string, ids map[string]int, size int) ([]string, error) {
	pieces := make([]string, size)
	for _, piece := range slices.Sorted(maps.Keys(ids)) {
		switch id := ids[piece]; {
		case id < 0 || id >= size:
			return nil, fmt.Errorf("%s gives %.40q the id %d, and the model has %d pieces", path, piece, id, size)
		case pieces[id] != "":
			return nil, fmt.Errorf("%s gives the id %d to both %.40q and %.40q", path, id, pieces[id], piece)
		default:
			pieces[id] = piece
		}
	}
	if pieces[size-1] == "" || len(ids) < size-size/100-1 {
		return nil, fmt.Errorf("%s has %d pieces, and the model %d", path, len(ids), size)
	}
	for id, piece := range pieces {
		if piece == "" {
			pieces[id] = unusedPiece(id)
		}
	}
	return pieces, nil
}

func unusedPiece(id int) string { return fmt.Sprintf("<unused_%d>", id) }

func readJSONVocabulary(path string, size int) ([]string, error) {
	var ids map[string]int
	if err := readJSON(path, &ids); err != nil {
		return nil, err
	}
	return listPieces(path, ids, size)
}

// readYAMLVocabulary takes keys as they are spelled, so that null, 1.0 and << stay pieces. As in
// Marian, ids from size on are dropped, and the last entry of a piece counts.
func readYAMLVocabulary(path string, size int) ([]string, error) {
	content, err := readText(path)
	if err != nil {
		return nil, err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(content, &document); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	} else if len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
		return nil, fmt.Errorf(`%s: want a line "PIECE: ID" for each piece`, path)
	}
	ids := map[string]int{}
	for entry := range slices.Chunk(document.Content[0].Content, 2) {
		var id int
		if entry[0].Kind != yaml.ScalarNode || entry[1].ShortTag() != "!!int" || entry[1].Decode(&id) != nil {
			return nil, fmt.Errorf(`%s:%d: want "PIECE: ID"`, path, entry[0].Line)
		} else if id < size {
			ids[entry[0].Value] = id
		}
	}
	return listPieces(path, ids, size)
}

func piecesOf(m *subword.Model) []string {
	pieces := make([]string, m.Size())
	for id := range pieces {
		pieces[id] = m.Piece(int32(id))
	}
	return pieces
}
