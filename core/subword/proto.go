package subword

import (
	"errors"
	"fmt"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

// The numbers of fields and constants in SentencePiece's sentencepiece_model.proto.
const (
	modelPieces       = 1
	modelTrainer      = 2
	modelNormalizer   = 3
	modelDenormalizer = 5

	pieceName  = 1
	pieceScore = 2
	pieceType  = 3

	trainerType           = 3
	trainerSize           = 4
	trainerSuffix         = 24
	trainerByteFallback   = 35
	trainerUnknownID      = 40
	trainerBOSID          = 41
	trainerEOSID          = 42
	trainerUnknownSurface = 44
	trainerEOSName        = 47

	normalizerName    = 1
	normalizerRules   = 2
	normalizerDummy   = 3
	normalizerSqueeze = 4
	normalizerEscape  = 5

	typeUnigram = 1
	typeBPE     = 2

	normalPiece      = 1
	unknownPiece     = 2
	controlPiece     = 3
	userDefinedPiece = 4
	unusedPiece      = 5
	bytePiece        = 6
)

// modelSpec is what matters of a SentencePiece file for encoding and decoding.
type modelSpec struct {
	pieces                   []pieceSpec
	algorithm                uint64
	suffix, byteFallback     bool
	unknownSurface, eosName  string
	normalizer, denormalizer normalizerSpec
}

type pieceSpec struct {
	name  string
	score float32
	kind  uint64
}

type normalizerSpec struct {
	rules                                   []byte
	dummySpace, squeezeSpaces, escapeSpaces bool
}

// isSentencePiece reports whether data starts with a piece that starts with its name.
func isSentencePiece(data []byte) bool {
	number, kind, n := protowire.ConsumeTag(data)
	if number != modelPieces || kind != protowire.BytesType {
		return false
	}
	piece, _ := protowire.ConsumeBytes(data[n:])
	spec, err := parsePiece(piece)
	return err == nil && spec.name != "" && piece[0] == data[0] && len(piece) <= len(spec.name)+10
}

// fields maps the numbers of a message's fields to the pointers or functions that take their values.
type fields map[protowire.Number]any

func (f fields) parse(data []byte) error {
	for len(data) > 0 {
		number, kind, n := protowire.ConsumeField(data)
		if n < 0 {
			return protowire.ParseError(n)
		}
		_, _, tag := protowire.ConsumeTag(data)
		value := data[tag:n]
		data = data[n:]
		integer, _ := protowire.ConsumeVarint(value)
		bits, _ := protowire.ConsumeFixed32(value)
		content, _ := protowire.ConsumeBytes(value)
		want := protowire.BytesType
		switch to := f[number].(type) {
		case nil:
			continue
		case *bool:
			*to, want = integer != 0, protowire.VarintType
		case *uint64:
			*to, want = integer, protowire.VarintType
		case *float32:
			*to, want = math.Float32frombits(bits), protowire.Fixed32Type
		case *string:
			*to = string(content)
		case *[]byte:
			*to = content
		case func([]byte) error:
			if err := to(content); err != nil {
				return err
			}
		}
		if kind != want {
			return fmt.Errorf("field %d has the wrong type", number)
		}
	}
	return nil
}

func parsePiece(data []byte) (pieceSpec, error) {
	p := pieceSpec{kind: normalPiece}
	err := fields{pieceName: &p.name, pieceScore: &p.score, pieceType: &p.kind}.parse(data)
	return p, err
}

func (n *normalizerSpec) parse(data []byte) error {
	return fields{
		normalizerRules: &n.rules, normalizerDummy: &n.dummySpace,
		normalizerSqueeze: &n.squeezeSpaces, normalizerEscape: &n.escapeSpaces,
	}.parse(data)
}

func parseModel(data []byte) (*modelSpec, error) {
	usual := normalizerSpec{dummySpace: true, squeezeSpaces: true, escapeSpaces: true}
	m := &modelSpec{algorithm: typeUnigram, unknownSurface: " ⁇ ", eosName: "</s>", normalizer: usual, denormalizer: usual}
	complete := false
	err := fields{
		modelPieces: func(data []byte) error {
			piece, err := parsePiece(data)
			if err == nil && (piece.name == "" || len(piece.name) > maxPieceBytes) {
				return fmt.Errorf("piece %d is empty or too long", len(m.pieces))
			}
			m.pieces = append(m.pieces, piece)
			return err
		},
		modelTrainer: fields{
			trainerType: &m.algorithm, trainerSuffix: &m.suffix, trainerByteFallback: &m.byteFallback,
			trainerUnknownSurface: &m.unknownSurface, trainerEOSName: &m.eosName,
		}.parse,
		modelNormalizer: func(data []byte) error {
			complete = true
			return m.normalizer.parse(data)
		},
		modelDenormalizer: m.denormalizer.parse,
	}.parse(data)
	if err == nil && !complete {
		err = errors.New("it ends before its normaliser")
	}
	return m, err
}
