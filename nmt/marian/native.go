package marian

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/subword"
	"github.com/tandem-mt/tandem/nmt/network"
)

const (
	decoderFile      = "decoder.yml"
	nativeConfigName = "special:model.yml"
	// geluFactor makes Marian's GELU of a swish: gelu(x) = x sigmoid(1.702 x) = swish(1.702 x) / 1.702.
	geluFactor = 1.702
)

func nativeDialect() dialect {
	return dialect{names: func(at place) (weight, bias string) {
		sublayer := map[string]string{"self": "self", "cross": "context", "feed_forward": "ffn"}[at.sublayer]
		prefix := fmt.Sprintf("%s_l%d_%s_", at.side, at.layer+1, sublayer)
		switch {
		case at.part != "norm":
			return prefix + "W" + at.part, prefix + "b" + at.part
		case sublayer == "ffn":
			return prefix + "ffn_ln_scale", prefix + "ffn_ln_bias"
		}
		return prefix + "Wo_ln_scale", prefix + "Wo_ln_bias"
	}}
}

// nativeFiles are the files that decoder.yml names. Its other keys are about the search.
type nativeFiles struct {
	Models []string `yaml:"models"`
	Vocabs []string `yaml:"vocabs"`
}

// findNativeFiles returns names within dir, since decoder.yml often has the paths of another machine.
func findNativeFiles(dir string, archives []string) (f nativeFiles, err error) {
	path := filepath.Join(dir, decoderFile)
	if !exists(dir, decoderFile) {
		f = nativeFiles{archives, []string{"vocab.yml", "vocab.yml"}}
	} else if content, err := readText(path); err != nil {
		return f, err
	} else if err := yaml.Unmarshal(content, &f); err != nil {
		return f, fmt.Errorf("%s: %w", path, err)
	}
	if len(f.Models) != 1 || len(f.Vocabs) != 2 {
		return f, fmt.Errorf("%s must list one file under models and two under vocabs", path)
	}
	for _, names := range [][]string{f.Models, f.Vocabs} {
		for i, name := range names {
			names[i] = filepath.Join(dir, filepath.Base(name))
		}
	}
	if filepath.Ext(f.Models[0]) != ".npz" {
		return f, fmt.Errorf("%s: only Marian's .npz models can be imported", f.Models[0])
	}
	return f, nil
}

func importNative(dir string, archives []string) (Checkpoint, error) {
	files, err := findNativeFiles(dir, archives)
	if err != nil {
		return Checkpoint{}, err
	}
	s, err := openStore(files.Models[0])
	if err != nil {
		return Checkpoint{}, err
	}
	a, sizes, err := readNativeConfig(s)
	if err != nil {
		return Checkpoint{}, err
	}
	p := parts{architecture: a, layers: s.layers(nativeDialect(), a), tables: takeNativeTables(s, a, sizes)}
	if err := s.finish(); err != nil {
		return Checkpoint{}, err
	}
	if a.Activation == "gelu" {
		p.architecture.Activation = "swish"
		for name, t := range p.layers {
			if strings.Contains(name, ".feed_forward.in.") {
				p.layers[name] = tableOf(t).scaled(geluFactor).tensor()
			} else if strings.HasSuffix(name, ".feed_forward.out.weight") {
				p.layers[name] = tableOf(t).scaled(1 / geluFactor).tensor()
			}
		}
	}
	if p.source, err = readNativeVocabulary(files.Vocabs[0], filepath.Join(dir, sourceSubwordsFile), sizes[0]); err != nil {
		return Checkpoint{}, err
	}
	if p.target, err = readNativeVocabulary(files.Vocabs[1], filepath.Join(dir, targetSubwordsFile), sizes[1]); err != nil {
		return Checkpoint{}, err
	}
	// The decoder starts from a zero vector, which becomes the embedding of a piece that is never produced.
	for _, v := range []*vocabulary{&p.source, &p.target} {
		if id := slices.Index(v.pieces, padPiece); id >= 0 {
			v.pieces[id] = unusedPiece(id)
		}
		v.pieces = append(v.pieces, padPiece)
	}
	p.tables.bias = p.tables.bias.with(never)
	m, err := p.model(sizes[1], longestSource)
	return Checkpoint{Model: m}, err
}

func readNativeConfig(file *store) (a network.Architecture, sizes [2]int, err error) {
	for name := range file.metadata {
		if name != nativeConfigName {
			return a, sizes, fmt.Errorf("%s: the tensor %.200s is unknown", file.path, name)
		}
	}
	s := &settings{path: file.path + ": " + nativeConfigName}
	if err := yaml.Unmarshal([]byte(file.metadata[nativeConfigName]), &s.values); err != nil {
		return a, sizes, fmt.Errorf("%s: %w", s.path, err)
	} else if len(s.values) == 0 {
		return a, sizes, fmt.Errorf("%s is missing", s.path)
	}
	s.only("type", "transformer")
	a = network.Architecture{
		Kind: network.Transformer, Norm: "post", Tie: "none", Activation: get(s, "transformer-ffn-activation", "swish"),
		EncoderLayers: get(s, "enc-depth", 1), DecoderLayers: get(s, "dec-depth", 1),
		Width: get(s, "dim-emb", 512), FeedForward: get(s, "transformer-dim-ffn", 2048), Heads: get(s, "transformer-heads", 8),
		NormEpsilon: 1e-6, MarianFrequencies: true,
	}
	s.check(a, map[string]string{
		"encoder_layers": "enc-depth", "decoder_layers": "dec-depth", "width": "dim-emb",
		"feed_forward": "transformer-dim-ffn", "heads": "transformer-heads", "activation": "transformer-ffn-activation",
	})
	if get(s, "tied-embeddings", false) {
		a.Tie = "target"
	}
	if both := get(s, "tied-embeddings-src", false); get(s, "tied-embeddings-all", false) || both && a.Tie == "target" {
		a.Tie = "all"
	}
	if sizes = get(s, "dim-vocabs", sizes); min(sizes[0], sizes[1]) < 1 || a.Tie == "all" && sizes[0] != sizes[1] {
		s.fail("dim-vocabs", "is %v, and must give the sizes of both vocabularies", sizes)
	}

	s.only("transformer-preprocess", "", "d")
	s.only("transformer-postprocess", "dan", "an")
	s.only("transformer-postprocess-emb", "d", "")
	s.only("transformer-postprocess-top", "")
	s.only("transformer-decoder-autoreg", "self-attention")
	s.only("transformer-ffn-depth", 2)
	s.only("transformer-decoder-ffn-depth", 0, 2)
	s.only("transformer-decoder-dim-ffn", 0, a.FeedForward)
	s.only("transformer-tied-layers", []int{})
	s.only("input-types", []string{}, []string{"sequence", "sequence"})
	s.only("lemma-dim-emb", 0)
	s.only("lemma-dependency", "")
	s.only("factors-dim-emb", 0)
	for _, key := range []string{
		"right-left", "ulr", "transformer-no-projection", "transformer-pool",
		"transformer-train-position-embeddings", "output-omit-bias",
	} {
		s.only(key, false)
	}
	// These are about training, or about other kinds of model.
	s.ignore(`version special-vocab transformer-guided-alignment-layer dim-rnn enc-cell enc-type enc-cell-depth dec-cell
		dec-cell-base-depth dec-cell-high-depth skip layer-normalization transformer-dim-aan transformer-aan-depth
		transformer-aan-activation transformer-aan-nogate transformer-rnn-projection bert-train-type-embeddings
		bert-type-vocab-size ulr-trainable-transformation ulr-dim-emb factors-combine`)
	return a, sizes, s.finish()
}

func takeNativeTables(s *store, a network.Architecture, sizes [2]int) (t tables) {
	const output = "decoder_ff_logit_out_"
	if s.has("Wemb") || a.Tie == "all" {
		t.source = s.take("Wemb", sizes[0], a.Width)
		t.target = t.source
	} else {
		t.source, t.target = s.take("encoder_Wemb", sizes[0], a.Width), s.take("decoder_Wemb", sizes[1], a.Width)
	}
	switch {
	case a.Tie != "none":
		t.output = t.target
	case s.has(output + "Wt"):
		t.output = s.take(output+"Wt", sizes[1], a.Width)
	default:
		t.output = s.take(output+"W", a.Width, sizes[1]).transposed()
	}
	t.bias = table{s.take(output+"b", 1, sizes[1]).data, 1}
	return t
}

// readNativeVocabulary knows the kind of file by its extension, as Marian does.
func readNativeVocabulary(path, subwordsPath string, size int) (v vocabulary, err error) {
	v = vocabulary{path: path, subwordsPath: subwordsPath, unknown: unknownPiece}
	switch filepath.Ext(path) {
	case ".yml", ".yaml", ".json":
		v.pieces, err = readYAMLVocabulary(path, size)
	case ".spm":
		v.subwordsPath = path
		v.pieces, err = readSubwordVocabulary(path)
	default:
		v.pieces, err = corpus.ReadLines(path)
		v.pieces = v.pieces[:min(size, len(v.pieces))]
	}
	if len(v.pieces) != size {
		return v, cmp.Or(err, fmt.Errorf("%s has %d pieces, and the model %d", path, len(v.pieces), size))
	}
	v.end = slices.Index(v.pieces, endPiece)
	return v, err
}

// readSubwordVocabulary reads a SentencePiece model that Marian trained. Only in those does loading
// leave the ids as they are.
func readSubwordVocabulary(path string) ([]string, error) {
	m, err := subword.Load(path)
	if err != nil {
		return nil, err
	}
	pieces := piecesOf(m)
	if slices.Index(pieces, unknownPiece) != 1 || slices.Contains(pieces, "<s>") || slices.Contains(pieces, padPiece) {
		return nil, fmt.Errorf("%s: the special pieces must be Marian's, </s> = 0 and <unk> = 1", path)
	}
	return pieces, nil
}
