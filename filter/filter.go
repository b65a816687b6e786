// Package filter scores the pairs of a parallel corpus, so that package selection can keep the good ones.
//
// Each [Kind] is a struct of options: [Default] needs no tuning, and the rules and scores it is made of
// are kinds too. Results are the same for any number of threads. Logarithms are natural.
package filter

import (
	"cmp"
	"context"
	"log/slog"
	"math"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/parallel"
	"github.com/tandem-mt/tandem/core/progress"
)

// The reasons for which pairs are rejected.
const (
	Empty         = "empty"
	TooShort      = "too-short"
	TooLong       = "too-long"
	BadRatio      = "ratio"
	NonLinguistic = "non-linguistic"
	Untranslated  = "untranslated"
	BothSource    = "both-source"
	BothTarget    = "both-target"
	Swapped       = "swapped"
	ThirdLanguage = "third-language"
	WrongScript   = "script"
	BadMarkup     = "markup"
	BadNumbers    = "numbers"
	InTestSet     = "test-overlap"
	Duplicate     = "duplicate"
	NearDuplicate = "near-duplicate"
	Misaligned    = "misaligned"
	Misordered    = "misordered"
	OutOfDomain   = "out-of-domain"
)

// batchPairs is the unit of work of a thread.
const batchPairs = 1024

// A Job names the corpus to filter.
type Job struct {
	Corpus                 corpus.Parallel // read more than once, so not a pipe
	SourceLang, TargetLang string

	Threads  int
	TempDir  string        // "" is the system's folder
	Log      *slog.Logger  // may be nil
	Progress progress.Func // may be nil
}

func (j Job) log() *slog.Logger { return cmp.Or(j.Log, slog.New(slog.DiscardHandler)) }

// A Kind is a way to filter, with its options.
type Kind interface {
	// Learn reads what it needs of the corpus, and returns the filter for it.
	Learn(ctx context.Context, job Job) (*Filter, error)
}

// A Verdict is a filter's opinion of a pair.
type Verdict struct {
	Score   float64    // from 0 to 1; a pair below 0.5 is more likely noise than not
	Reason  string     // if not empty, the pair is rejected whatever its score
	Suspect string     // what is most likely wrong, if the score is low
	Columns [4]float64 // the parts of the score, as Filter.Columns names them

	keys  pairKeys
	words float64 // of the longer side
	order float64 // the score of word order, in which near duplicates differ most
}

// A Filter judges pairs. It is safe for concurrent use.
type Filter struct {
	Columns    []string
	newJudge   func() judge
	duplicates *Duplicates // nil to keep them
}

// A judge fills in verdicts, which start as those of perfect pairs. It serves one goroutine.
type judge func(ctx context.Context, pairs []corpus.Pair, verdicts []Verdict) error

// A check lowers the verdict on one pair. It serves one goroutine.
type check func(p *pair, v *Verdict)

// newFilter returns the filter that makes some checks in turn, until one gives a reason.
func newFilter(duplicates *Duplicates, columns []string, newChecks ...func() check) *Filter {
	return &Filter{columns, func() judge {
		var p pair
		var checks []check
		for _, newCheck := range newChecks {
			checks = append(checks, newCheck())
		}
		return func(_ context.Context, pairs []corpus.Pair, verdicts []Verdict) error {
			for i, raw := range pairs {
				p.parse(raw)
				v := &verdicts[i]
				v.words = max(p[source].words, p[target].words)
				for c := 0; c < len(checks) && v.Reason == ""; c++ {
					checks[c](&p, v)
				}
				if duplicates != nil {
					v.keys = duplicates.keys(&p)
				}
			}
			return nil
		}
	}, duplicates}
}

type judged struct {
	pairs    []corpus.Pair
	verdicts []Verdict
}

// judgeAll judges a stream of batches, prepares each on the same thread, and emits them in order.
func judgeAll[T any](ctx context.Context, f *Filter, threads int, batches batches, prepare func(judged) T, emit func(T) error) error {
	judges := make([]judge, parallel.Threads(threads))
	return parallel.Map(ctx, len(judges), batches, func(worker int, pairs []corpus.Pair) (T, error) {
		if judges[worker] == nil {
			judges[worker] = f.newJudge()
		}
		verdicts := make([]Verdict, len(pairs))
		for i := range verdicts {
			verdicts[i].Score = 1
		}
		err := judges[worker](ctx, pairs, verdicts)
		return prepare(judged{pairs, verdicts}), err
	}, emit)
}

// passing returns the pairs that a filter keeps at the default threshold, duplicates included.
func (f *Filter) passing(ctx context.Context, threads int, pairs []corpus.Pair) (kept []corpus.Pair, err error) {
	err = judgeAll(ctx, f, threads, inBatches(pairs), func(j judged) judged { return j }, func(j judged) error {
		for i, v := range j.verdicts {
			if v.Reason == "" && v.Score >= 0.5 {
				kept = append(kept, j.pairs[i])
			}
		}
		return nil
	})
	return kept, err
}

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

// softness flattens scores, so that they still tell sure pairs apart. It does not move 0.5.
const softness = 3

// probability returns the score for the log odds that a pair is good.
func probability(odds float64) float64 { return sigmoid(odds / softness) }
