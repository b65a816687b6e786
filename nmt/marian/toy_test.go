package marian

import (
	"context"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/subword"
	"github.com/tandem-mt/tandem/core/synthetic"
	"github.com/tandem-mt/tandem/nmt"
	"github.com/tandem-mt/tandem/nmt/network"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// toyText starts with the pairs that tests translate and score.
func toyText() []corpus.Pair {
	return append([]corpus.Pair{
		{Source: ">>en<< Der Hund schläft.", Target: "The dog sleeps."},
		{Source: "Fünf Kühe ☃ grüßen", Target: "Five ☃ cows"},
	}, must(synthetic.Generate(synthetic.Names()[0]))[:200]...)
}

func toyPairs() []corpus.Pair { return toyText()[:4] }

func toyArchitecture() network.Architecture {
	return network.Architecture{
		Kind: network.Transformer, EncoderLayers: 2, DecoderLayers: 2, Width: 16, FeedForward: 24, Heads: 2,
		Tie: "all", Norm: "post", Activation: "relu", Cell: "gru", Hidden: 8, Attention: "additive",
	}
}

// toyModel has random weights, and one vocabulary only if all its tables are tied.
func toyModel(a network.Architecture, kind string) Checkpoint {
	source, target := subword.NewCounter(), subword.NewCounter()
	if a.Tie == "all" {
		target = source
	}
	for _, pair := range toyText() {
		source.Add(pair.Source)
		target.Add(pair.Target)
	}
	v := nmt.Vocabularies{
		Source: must(subword.Learn(context.Background(), kind, source, 320, 1)), Target: must(subword.Learn(context.Background(), kind, target, 320, 1)),
	}
	n, random := must(network.New(a, v.Source.Size(), v.Target.Size())), rand.New(rand.NewPCG(1, 2))
	weights := n.InitialWeights(random)
	for i := range weights {
		weights[i] += 0.2 * float32(random.NormFloat64())
	}
	member := must(nmt.NewMember(a, v, n.Split(weights)))
	for id := range subword.MinSize { // stray bytes are decoded otherwise by SentencePiece
		if strings.HasPrefix(v.Target.Piece(int32(id)), "<0x") {
			member.Tensors[biasName].Data[id] -= 6
		}
	}
	return Checkpoint{&nmt.Model{Vocabularies: v, SourceLanguage: "de", LongestSource: 100, Members: []nmt.Member{member}}, "en"}
}

// toyModels are the kinds of model that can be exported.
func toyModels() map[string]Checkpoint {
	with := func(kind string, change func(*network.Architecture)) Checkpoint {
		a := toyArchitecture()
		change(&a)
		return toyModel(a, kind)
	}
	return map[string]Checkpoint{
		"tied":        with(subword.BPE, func(*network.Architecture) {}),
		"target-tied": with(subword.Unigram, func(a *network.Architecture) { a.Tie, a.Activation = "target", "gelu" }),
		"untied":      with(subword.BPE, func(a *network.Architecture) { a.Tie, a.UnscaledEmbeddings = "none", true }),
		"marian":      with(subword.BPE, func(a *network.Architecture) { a.Activation, a.MarianFrequencies = "swish", true }),
	}
}

func exported(t *testing.T, c Checkpoint) string {
	dir := t.TempDir()
	check(Export(c, dir))
	return dir
}

// greedy translates the toy pairs into at most ten pieces each.
func greedy(c Checkpoint) (lines []string) {
	options := nmt.DefaultDecodeOptions()
	options.Beam, options.MaxLengthRatio = 1, 0
	for _, pair := range toyPairs() {
		lines = append(lines, pair.Source)
	}
	for i, list := range must(must(c.NewTranslator(options, 1)).Translate(context.Background(), lines, 1)) {
		lines[i] = list[0].Text
	}
	return lines
}

func logProbs(c Checkpoint) (logProbs []float64) {
	for _, score := range must(must(c.NewScorer(nmt.DefaultDecodeOptions(), 1)).Score(context.Background(), toyPairs())) {
		logProbs = append(logProbs, score.LogProb)
	}
	return logProbs
}

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-3 }

func write(dir, name, content string) {
	check(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666))
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want one with %q", err, want)
	}
}
