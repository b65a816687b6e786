package subword

import (
	"errors"
	"math"
	"os"

	"google.golang.org/protobuf/encoding/protowire"
)

// message builds a protocol buffer.
type message []byte

func (m message) bytes(number protowire.Number, value []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, number, protowire.BytesType), value)
}

func (m message) integer(number protowire.Number, value int) message {
	return protowire.AppendVarint(protowire.AppendTag(m, number, protowire.VarintType), uint64(value))
}

func (m message) piece(name string, score float32, kind int) message {
	piece := protowire.AppendTag(message{}.bytes(pieceName, []byte(name)), pieceScore, protowire.Fixed32Type)
	piece = protowire.AppendFixed32(piece, math.Float32bits(score))
	return m.bytes(modelPieces, message(piece).integer(pieceType, kind))
}

// WriteSentencePiece writes a .model file. An imported one, renumbered or not, is written as it came.
// With a learned one SentencePiece gives the same pieces and ids, except that it takes a "▁" in the
// text for a space, and that its BPE merges across the cuts in runs of over 128 bytes. That file has
// 96 more pieces at its end, which SentencePiece requires and never emits: the bytes of printable
// ASCII, and <unk>. Codes cannot be written.
func (m *Model) WriteSentencePiece(path string) error {
	var data []byte
	switch s := m.segmenter.(type) {
	case *renumbered:
		return s.base.WriteSentencePiece(path)
	case *sentencePiece:
		data = s.file
	case *unigram:
		data = m.export(typeUnigram, func(id int) float32 { return s.scores[id] })
	case *bpe:
		data = m.export(typeBPE, func(id int) float32 { return float32(-id) })
	default:
		return errors.New("the codes of subword-nmt and fastBPE cannot be written as a SentencePiece model")
	}
	return os.WriteFile(path, data, 0o666)
}

func (m *Model) export(algorithm int, score func(id int) float32) []byte {
	out := message{}.piece(m.Piece(EOS), 0, controlPiece)
	for id := firstByte; id < m.Size(); id++ {
		if id < MinSize && !printable(id-firstByte) {
			out = out.piece(m.Piece(int32(id)), 0, bytePiece)
		} else {
			out = out.piece(m.Piece(int32(id)), score(id), normalPiece)
		}
	}
	unknown := m.Size()
	for b := ' '; b <= '~'; b++ {
		out, unknown = out.piece(byteName(int(b)), 0, bytePiece), unknown+1
	}
	trainer := message{}.integer(trainerType, algorithm).integer(trainerSize, unknown+1).integer(trainerByteFallback, 1).
		integer(trainerUnknownID, unknown).integer(trainerBOSID, none).integer(trainerEOSID, EOS)
	identity := message{}.bytes(normalizerName, []byte("identity")).integer(normalizerSqueeze, 0)
	return out.piece("<unk>", 0, unknownPiece).bytes(modelTrainer, trainer).bytes(modelNormalizer, identity)
}
