package subword

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
	"unsafe"
)

const kindSentencePiece = "sentencepiece"

// sentencePiece segments as SentencePiece does with the same file. Ids are the file's, except that
// the end of a sentence, which is added last if there is none, changes places with piece 0.
type sentencePiece struct {
	*Model
	viterbi
	file       []byte
	spec       *modelSpec
	normalizer *normalizer
	unknownID  int32
	byteIDs    []int32 // with byte fallback
	byWord     bool    // no piece, and no run of unknown characters, goes on from a word to the next
}

func newSentencePiece(file []byte) (*Model, error) {
	spec, err := parseModel(file)
	if err != nil {
		return nil, fmt.Errorf("the SentencePiece model is damaged: %w", err)
	}
	if spec.algorithm != typeUnigram && spec.algorithm != typeBPE {
		return nil, errors.New("only SentencePiece models of the types unigram and bpe can be read, not word or char")
	}
	s := &sentencePiece{Model: newModel(), file: file, spec: spec, unknownID: none}
	s.segmenter, s.foreign = s, s
	spec.moveEOSFirst()
	if err := s.addPieces(); err != nil {
		return nil, err
	}
	var protected []string
	keys := make([]string, s.Size())
	s.scores, s.unknown = make([]float32, s.Size()), math.MaxFloat32
	for id, p := range spec.pieces {
		switch p.kind {
		case normalPiece:
			keys[id], s.scores[id], s.unknown = p.name, p.score, min(s.unknown, p.score)
		case userDefinedPiece:
			keys[id], s.scores[id] = p.name, float32(0.1*float64(len(p.name)-1))
			protected = append(protected, p.name)
		}
	}
	s.unknown -= unknownPenalty
	if spec.algorithm == typeUnigram {
		s.pieces = newTrie(keys)
	}
	if s.normalizer, err = newNormalizer(spec.normalizer, spec.suffix, protected); err != nil {
		return nil, err
	}
	space := s.normalizer.space
	s.byWord = slices.Contains(keys, space) && !slices.ContainsFunc(keys, func(key string) bool {
		return strings.Contains(strings.TrimLeft(key, space), space)
	})
	s.trim, err = spec.trimmer()
	return s.Model, err
}

func (m *modelSpec) moveEOSFirst() {
	eos := slices.IndexFunc(m.pieces, func(p pieceSpec) bool { return p.kind == controlPiece && p.name == m.eosName })
	if eos < 0 {
		name := "</s>"
		if slices.ContainsFunc(m.pieces, func(p pieceSpec) bool { return p.name == name }) {
			name = "<end-of-sentence>"
		}
		eos, m.pieces = len(m.pieces), append(m.pieces, pieceSpec{name: name, kind: controlPiece})
	}
	m.pieces[EOS], m.pieces[eos] = m.pieces[eos], m.pieces[EOS]
}

func (s *sentencePiece) addPieces() error {
	for _, p := range s.spec.pieces {
		surface := surfaceOf(p.name)
		switch _, known := s.ID(p.name); {
		case known:
			return fmt.Errorf("the piece %.40q is defined twice", p.name)
		case !utf8.ValidString(p.name) || !(math.Abs(float64(p.score)) <= math.MaxFloat32) || p.kind < normalPiece || p.kind > bytePiece:
			return fmt.Errorf("the piece %.40q has an invalid name, score or type", p.name)
		case p.kind == unusedPiece && s.spec.algorithm == typeBPE:
			return fmt.Errorf("the piece %.40q is marked unused, which is not supported in BPE models", p.name)
		case p.kind == unknownPiece:
			s.unknownID, surface = int32(s.Size()), s.spec.unknownSurface
		case p.kind == controlPiece:
			surface = ""
		}
		s.add(p.name, surface)
	}
	if s.unknownID == none {
		return errors.New("the SentencePiece model has no unknown piece")
	}
	for b := 0; s.spec.byteFallback && b < 256; b++ {
		id, ok := s.ID(byteName(b))
		if !ok || s.spec.pieces[id].kind != bytePiece {
			return errors.New("the SentencePiece model falls back on bytes but lacks " + strconv.Quote(byteName(b)))
		}
		s.byteIDs, s.surfaces[id] = append(s.byteIDs, id), string([]byte{byte(b)})
	}
	return nil
}

// trimmer returns what finishes a decoded line.
func (m *modelSpec) trimmer() (func(string) string, error) {
	denormalizer, err := newNormalizer(m.denormalizer, false, nil)
	return func(line string) string {
		switch {
		case m.normalizer.squeezeSpaces:
			line = strings.TrimLeft(line, " ")
		case m.normalizer.dummySpace && !m.suffix:
			line = strings.TrimPrefix(line, " ")
		}
		if m.normalizer.dummySpace && m.suffix {
			line = strings.TrimSuffix(line, " ")
		}
		if len(m.denormalizer.rules) > 0 {
			return string(denormalizer.normalize(nil, line))
		}
		return line
	}, err
}

func (s *sentencePiece) line(e *Encoder, dst []int32, line string) []int32 {
	e.text = s.normalizer.normalize(e.text, line)
	line = unsafe.String(unsafe.SliceData(e.text), len(e.text)) // whatever outlives this call is copied
	start, sum := len(dst), float32(0)
	for rest := line; rest != ""; {
		word := rest[:s.wordLength(rest)]
		rest = rest[len(word):]
		before := len(dst)
		if dst = e.appendWord(s, dst, word); s.spec.algorithm == typeBPE {
			continue
		}
		// SentencePiece sums scores along the whole line, so what precedes a word decides its near
		// ties by rounding. Each of two paths rounds at most once a byte, by a part in 2^24.
		after := sum
		for _, id := range dst[before:] {
			after += s.scores[max(id, 0)]
		}
		bound := max(-sum, sum) + float32(len(word))*max(-s.unknown, unknownPenalty)
		if bound > maxSum/2 {
			dst, _ = s.best(e, dst[:start], line, 0)
			return dst
		}
		if e.margin <= bound*float32(len(word))/(1<<22) {
			dst, after = s.best(e, dst[:before], word, sum)
		}
		sum = after
	}
	return dst
}

// wordLength returns the length of the word that starts text, with the spaces before it.
func (s *sentencePiece) wordLength(text string) int {
	space, start := s.normalizer.space, 0
	for strings.HasPrefix(text[start:], space) {
		start += len(space)
	}
	if end := strings.Index(text[start:], space); s.byWord && end >= 0 {
		return start + end
	}
	return len(text)
}

func (s *sentencePiece) word(e *Encoder, dst []int32, word string) []int32 {
	if s.spec.algorithm == typeUnigram {
		dst, _ = s.best(e, dst, word, 0)
		return dst
	}
	ends, known := e.merger.merge(word, s, false), 0
	for at := 0; at < len(word); at = int(ends[at]) {
		if id, ok := s.mergeable(word[at:ends[at]]); ok {
			dst, known = append(s.appendUnknown(e, dst, word[known:at]), id), int(ends[at])
		}
	}
	return s.appendUnknown(e, dst, word[known:])
}

// best appends the likeliest pieces of text, and adds their scores to sum. It sets the encoder's
// margin, to zero if the ids do not tell the scores.
func (s *sentencePiece) best(e *Encoder, dst []int32, text string, sum float32) ([]int32, float32) {
	e.path, e.margin = s.search(e.path, text, sum), math.MaxFloat32
	known := 0
	for _, step := range e.path {
		sum, e.margin = step.score, min(e.margin, step.score-step.runnerUp)
		if step.id == none {
			e.margin = 0
			continue
		}
		dst = append(s.appendUnknown(e, dst, text[known:step.from]), step.id)
		known = int(step.from) + len(s.Piece(step.id))
	}
	return s.appendUnknown(e, dst, text[known:]), sum
}

// appendUnknown appends a run of characters without pieces, as bytes or as one stranger.
func (s *sentencePiece) appendUnknown(e *Encoder, dst []int32, run string) []int32 {
	if run != "" && s.byteIDs == nil {
		return append(dst, e.stranger(run))
	}
	for i := range len(run) {
		dst = append(dst, s.byteIDs[run[i]])
	}
	return dst
}

func (s *sentencePiece) mergeable(name string) (int32, bool) {
	id, ok := s.ID(name)
	return id, ok && (s.spec.pieces[id].kind == normalPiece || s.spec.pieces[id].kind == userDefinedPiece)
}

func (s *sentencePiece) symbol(text string) int {
	_, size := utf8.DecodeRuneInString(text)
	return max(size, s.normalizer.symbol(text))
}

func (s *sentencePiece) rank(text string, cut int) (float32, bool) {
	id, ok := s.mergeable(text)
	if !ok || s.normalizer.symbol(text[:cut]) > 0 || s.normalizer.symbol(text[cut:]) > 0 {
		return 0, false
	}
	return -s.spec.pieces[id].score, true
}

func (s *sentencePiece) spell(dst []int32, _ string) []int32 { return append(dst, s.unknownID) }

func (s *sentencePiece) surface(piece string) string { return surfaceOf(piece) }

// lines has the original file in base64.
func (s *sentencePiece) lines() (kind string, lines []string) {
	for some := range slices.Chunk(s.file, 57) {
		lines = append(lines, base64.StdEncoding.EncodeToString(some))
	}
	return kindSentencePiece, lines
}

type sentencePieceFile struct{ data []byte }

func (f *sentencePieceFile) addLine(line string) (err error) {
	f.data, err = base64.StdEncoding.AppendDecode(f.data, []byte(strings.TrimSpace(line)))
	return err
}

func (f *sentencePieceFile) finish() (*Model, error) { return newSentencePiece(f.data) }
