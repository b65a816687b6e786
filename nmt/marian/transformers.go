package marian

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"github.com/tandem-mt/tandem/nmt/network"
)

const (
	safetensorsFile      = "model.safetensors"
	pickleFile           = "pytorch_model.bin"
	vocabularyFile       = "vocab.json"
	targetVocabularyFile = "target_vocab.json"

	sharedTensor          = "model.shared.weight"
	sourceTensor          = "model.encoder.embed_tokens.weight"
	targetTensor          = "model.decoder.embed_tokens.weight"
	outputTensor          = "lm_head.weight"
	biasTensor            = "final_logits_bias"
	sourcePositionsTensor = "model.encoder.embed_positions.weight"
	targetPositionsTensor = "model.decoder.embed_positions.weight"
)

func transformersDialect() dialect {
	return dialect{transposed: true, names: func(at place) (weight, bias string) {
		var name string
		switch attention := map[string]string{"self": "self_attn", "cross": "encoder_attn"}[at.sublayer]; {
		case attention == "" && at.part == "norm":
			name = "final_layer_norm"
		case attention == "":
			name = "fc" + at.part
		case at.part == "norm":
			name = attention + "_layer_norm"
		case at.part == "o":
			name = attention + ".out_proj"
		default:
			name = attention + "." + at.part + "_proj"
		}
		name = fmt.Sprintf("model.%s.layers.%d.%s", at.side, at.layer, name)
		return name + ".weight", name + ".bias"
	}}
}

func importTransformers(dir string) (Checkpoint, error) {
	c, err := readTransformersConfig(dir)
	if err != nil {
		return Checkpoint{}, err
	}
	tokenizer, err := readTokenizerConfig(dir)
	if err != nil {
		return Checkpoint{}, err
	}
	p, err := c.readWeights(dir)
	if err != nil {
		return Checkpoint{}, err
	}

	side := func(file, subwords string, size int) (v vocabulary, err error) {
		v = vocabulary{path: filepath.Join(dir, file), subwordsPath: filepath.Join(dir, subwords), end: c.end, unknown: tokenizer.unknown}
		v.pieces, err = readJSONVocabulary(v.path, size)
		return v, err
	}
	if p.source, err = side(vocabularyFile, sourceSubwordsFile, c.sourceSize); err != nil {
		return Checkpoint{}, err
	}
	targetFile := vocabularyFile
	if tokenizer.separate {
		targetFile = targetVocabularyFile
	}
	if p.target, err = side(targetFile, targetSubwordsFile, c.targetSize); err != nil {
		return Checkpoint{}, err
	}
	p.source.end = slices.Index(p.source.pieces, p.target.pieces[c.end])

	m, err := p.model(c.start, min(longestSource, c.positions-1))
	if err != nil {
		return Checkpoint{}, err
	}
	m.SourceLanguage = tokenizer.source
	return Checkpoint{m, tokenizer.target}, nil
}

func (c transformersConfig) readWeights(dir string) (p parts, err error) {
	file := safetensorsFile
	if !exists(dir, file) {
		if file = pickleFile; !exists(dir, file) {
			return p, fmt.Errorf("%s has neither %s nor %s", dir, safetensorsFile, pickleFile)
		}
	}
	s, err := openStore(filepath.Join(dir, file))
	if err != nil {
		return p, err
	}
	p = parts{architecture: c.Architecture, layers: s.layers(transformersDialect(), c.Architecture)}

	// A tied table may be stored under any of its names, or under all.
	tied := func(rows int, names ...string) table {
		first := names[max(0, slices.IndexFunc(names, s.has))]
		t := s.take(first, rows, c.Width)
		for _, name := range names {
			if s.has(name) && !slices.Equal(s.take(name, rows, c.Width).data, t.data) {
				s.fail("the tensor %s differs from %s, to which %s ties it", name, first, configFile)
			}
		}
		return t
	}
	t := &p.tables
	switch {
	case c.Tie == "all":
		t.source = tied(c.sourceSize, sharedTensor, sourceTensor, targetTensor, outputTensor)
		t.target, t.output = t.source, t.source
	case c.Tie == "target":
		t.source, t.target = tied(c.sourceSize, sourceTensor), tied(c.targetSize, targetTensor, outputTensor)
		t.output = t.target
	case c.shared && (!s.has(sourceTensor) || !s.has(targetTensor)):
		t.source, t.output = tied(c.sourceSize, sharedTensor, sourceTensor, targetTensor), tied(c.targetSize, outputTensor)
		t.target = t.source
	default:
		delete(s.tensors, sharedTensor) // stored, but not used
		t.source, t.target, t.output = tied(c.sourceSize, sourceTensor), tied(c.targetSize, targetTensor), tied(c.targetSize, outputTensor)
	}
	if t.bias = (table{cols: 1}); s.has(biasTensor) { // transformers takes a missing one for zeros
		t.bias.data = s.take(biasTensor, 1, c.targetSize).data
	}
	p.architecture.MarianFrequencies = c.takePositions(s)
	return p, s.finish()
}

// takePositions checks stored position encodings, and reports whether they are Marian's.
func (c transformersConfig) takePositions(s *store) (marian bool) {
	const tolerance = 1.0 / 256 // of bfloat16
	fits := func(stored table, marian bool) bool {
		return slices.EqualFunc(stored.data, sinusoids(stored.rows(), c.Width, marian).data, func(a, b float32) bool {
			return math.Abs(float64(a-b)) <= tolerance
		})
	}
	both := s.has(sourcePositionsTensor) && s.has(targetPositionsTensor)
	for i, name := range []string{sourcePositionsTensor, targetPositionsTensor} {
		if !s.has(name) {
			continue
		}
		stored := s.take(name, c.positions, c.Width)
		if i == 0 {
			marian = both && !fits(stored, false)
		}
		if !fits(stored, marian) {
			s.fail("the tensor %s is no table of sinusoids, and learned positions are not supported", name)
		}
	}
	return marian
}

// sinusoids returns position encodings [positions x width]: sines, then cosines.
func sinusoids(positions, width int, marian bool) table {
	return table{network.Sinusoids(positions, width, marian), width}
}
