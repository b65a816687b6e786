package search

import (
	"slices"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/core/lattice"
)

// unigrams is a model whose pieces are letters, with these log-probabilities or else -1.
type unigrams map[int32]float32

func (unigrams) Start([][]int32) (int32, error)              { return 0, nil }
func (unigrams) Step([]Extension, int) (*Predictions, error) { panic("a lattice search only scores") }

func (u unigrams) Score(extensions []Extension, tokens []int32) (*Predictions, error) {
	out := &Predictions{K: len(tokens) / len(extensions)}
	for _, token := range tokens {
		logProb, ok := u[token]
		if !ok {
			logProb = -1
		}
		out.LogProbs = append(out.LogProbs, logProb)
	}
	return out, nil
}

func letters(dst []int32, text string) []int32 { return append(dst, []rune(text)...) }

// chain searches a lattice with a choice of tokens at each step, each scoring minus its place among them.
func chain(t *testing.T, model unigrams, options LatticeOptions, choices ...[]string) []Path {
	var b lattice.Builder
	for from, tokens := range choices {
		for i, token := range tokens {
			b.Add(from, from+1, []string{token}, -float64(i))
		}
	}
	l, err := b.Build(0, len(choices))
	if err != nil {
		t.Fatal(err)
	}
	options.Segments, options.MaxLength = slices.Clone, 100
	found, err := Lattices(t.Context(), model, [][]int32{nil}, []*lattice.Lattice{l}, options)
	if err != nil {
		t.Fatal(err)
	}
	return found[0]
}

// Paths that put off a word that the model dislikes lead the stacks, and lose in the end.
func TestPuttingOffAHardWordDoesNotLoseTheBestPath(t *testing.T) {
	options := LatticeOptions{Spelling: Spelling{Encode: letters}, Weights: Features{Neural: 1, Lattice: 1}, Size: 2}
	paths := chain(t, unigrams{'x': -100}, options, []string{"a"}, []string{"x", "bx", "cx"})
	if paths[0].Text != "ax" {
		t.Errorf("%+v", paths)
	}
}

// SentencePiece makes one unknown piece of a whole run of unknown characters.
func TestTokensThatAddNoPieceDoNotMultiply(t *testing.T) {
	const steps = 40
	spelled := 0
	options := LatticeOptions{Weights: Features{Neural: 1, Lattice: 1}, Size: 2}
	options.Encode = func(dst []int32, _ string) []int32 {
		if spelled++; spelled > 1000*steps {
			t.Fatal("the search spells every path")
		}
		return append(dst, '?')
	}
	paths := chain(t, nil, options, slices.Repeat([][]string{{"北", "京"}}, steps)...)
	if want := (Features{Neural: -2, Length: 2}); paths[0].Text != strings.Repeat("北", steps) || paths[0].Features != want {
		t.Errorf("%+v", paths[0])
	}
}
