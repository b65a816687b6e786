// Package search finds translations with any model that predicts one piece at a time.
// It works on all the sentences of a batch at once. Logarithms are natural.
package search

import (
	"context"
	"math"
	"slices"

	"github.com/tandem-mt/tandem/core/subword"
)

// State is a target prefix that a Stepper has read. Any number of extensions may share one.
type State int32

// Initial is the state before the first piece.
const Initial State = -1

// Extension is a prefix followed by one more piece.
type Extension struct {
	Sentence int
	Prefix   State
	Token    int32
}

// Predictions are the likeliest next pieces of some extensions, K for each, best first.
type Predictions struct {
	K        int
	Tokens   []int32
	LogProbs []float32
	First    State // extension i has become the state First+i
}

// Stepper is a model as a search sees it.
type Stepper interface {
	// Start begins a batch of sentences and ends all earlier states. It returns the piece that must
	// follow Initial, which is never part of a translation unless it is the end mark.
	Start(sources [][]int32) (first int32, err error)
	// Step reads extensions of any lengths, and predicts up to k pieces for each. The result is
	// valid until the next call.
	Step(extensions []Extension, k int) (*Predictions, error)
	// Score is Step for given pieces, the same number for each extension, in place of the likeliest.
	Score(extensions []Extension, tokens []int32) (*Predictions, error)
}

// Options are the settings of a search.
type Options struct {
	Size           int // of the beam, or the number of samples
	LengthPenalty  float64
	MaxLengthRatio float64
	// Drop, if not nil, keeps the paths that it returns true for out of a beam, so that a sentence may get no result.
	Drop func(sentence int, tokens []int32) bool
}

// MaxLength is the most pieces, the end mark included, in the translation of a source of that many.
func (o Options) MaxLength(source int) int { return int(o.MaxLengthRatio*float64(source)) + 10 }

// Result is a translation.
type Result struct {
	Tokens  []int32 // with the end mark, unless the length limit came first
	LogProb float64
	Score   float64 // LogProb divided by the length to the power of the length penalty
	// Detour is the most by which the log-probability of a piece fell short of the likeliest in its place.
	Detour float32
}

// Finished reports whether the model ended the translation itself.
func (r Result) Finished() bool { return r.Tokens[len(r.Tokens)-1] == subword.EOS }

// path is a sequence of target pieces, linked from its end.
type path struct {
	previous *path
	token    int32
	prefix   State   // after previous
	logProb  float64 // of the whole path
	detour   float32 // as in Result
}

// tokens returns the pieces of a path of that length.
func (p *path) tokens(length int) []int32 {
	tokens := make([]int32, length)
	for i := length - 1; i >= 0; i, p = i-1, p.previous {
		tokens[i] = p.token
	}
	return tokens
}

// sentence is the search for one source.
type sentence struct {
	Options
	live      []*path
	results   []Result // best first, at most Size
	maxLength int
}

func (s *sentence) score(p *path, length int) float64 {
	return p.logProb / math.Pow(float64(length), s.LengthPenalty)
}

// finish makes a result of a path.
func (s *sentence) finish(p *path, length int) {
	r := Result{p.tokens(length), p.logProb, s.score(p, length), p.detour}
	at := len(s.results)
	for at > 0 && s.results[at-1].Score < r.Score {
		at--
	}
	s.results = slices.Insert(s.results, at, r)
	s.results = s.results[:min(len(s.results), s.Size)]
}

// strategy replaces a sentence's live paths, given their continuations of the given length: those of
// one path are together, best first.
type strategy func(index int, s *sentence, continuations []path, length int)

// run starts each sentence with the given number of empty paths, and offers advance k usable
// continuations of each path. A path may end once it has shortest pieces.
func run(ctx context.Context, model Stepper, sources [][]int32, options Options, paths, k, shortest int, advance strategy) ([][]Result, error) {
	first, err := model.Start(sources)
	if err != nil {
		return nil, err
	}
	sentences := make([]sentence, len(sources))
	for i, source := range sources {
		sentences[i] = sentence{Options: options, maxLength: options.MaxLength(len(source))}
		for range paths {
			sentences[i].live = append(sentences[i].live, &path{token: first, prefix: Initial})
		}
	}
	var extensions []Extension
	var continuations []path
	for length := 1; ; length++ {
		extensions = extensions[:0]
		for i, s := range sentences {
			for _, p := range s.live {
				extensions = append(extensions, Extension{i, p.prefix, p.token})
			}
		}
		if len(extensions) == 0 {
			break
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		usable := func(token int32) bool {
			return token == subword.EOS && length > shortest || token != subword.EOS && token != first
		}
		spare := 0 // for what is not usable
		if first != subword.EOS || length <= shortest {
			spare = 2
		}
		next, err := model.Step(extensions, k+spare)
		if err != nil {
			return nil, err
		}
		row := 0
		for i := range sentences {
			continuations = continuations[:0]
			for _, p := range sentences[i].live {
				for j, end := row*next.K, len(continuations)+k; j < (row+1)*next.K && len(continuations) < end; j++ {
					if usable(next.Tokens[j]) {
						continuations = append(continuations, path{
							p, next.Tokens[j], next.First + State(row), p.logProb + float64(next.LogProbs[j]),
							max(p.detour, next.LogProbs[row*next.K]-next.LogProbs[j]),
						})
					}
				}
				row++
			}
			advance(i, &sentences[i], continuations, length)
		}
	}
	results := make([][]Result, len(sentences))
	for i, s := range sentences {
		if results[i] = s.results; len(s.results) == 0 && options.Drop == nil || len(s.results) > 0 && math.IsNaN(s.results[0].Score) {
			return nil, errNotFinite
		}
	}
	return results, nil
}
