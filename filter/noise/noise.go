// Package noise adds simulated noise to a parallel corpus, after Khayrallah and Koehn 2018,
// "On the Impact of Various Types of Noise on Neural Machine Translation".
package noise

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/text"
)

// MaxAmount is the largest amount of noise.
const MaxAmount = 100

// The random streams of one seed.
const (
	orderStream = 0x9e3779b97f4a7c15
	wordStream  = 0xd1b54a32d192ed03
)

// Options says what noise to add.
type Options struct {
	Kind   string  `toml:"kind" help:"kind of noise" choices:"misaligned,misordered-source,misordered-target,wrong-language-source,wrong-language-target,untranslated-source,untranslated-target,short-2,short-5,raw-crawl"`
	Amount float64 `toml:"amount" help:"added source words as a share of the clean corpus's; 1 doubles it" min:"0" max:"100"`
}

// DefaultOptions returns the defaults. The kind has none.
func DefaultOptions() Options { return Options{Amount: 1} }

// Validate checks the kind and the amount.
func (o Options) Validate() error {
	if !slices.Contains(Kinds(), o.Kind) {
		return fmt.Errorf("unknown kind of noise %q; the kinds are %s", o.Kind, strings.Join(Kinds(), ", "))
	}
	if !(o.Amount >= 0 && o.Amount <= MaxAmount) {
		return fmt.Errorf("the amount of noise must be from 0 to %d, not %g", MaxAmount, o.Amount)
	}
	return nil
}

// Job says what to add noise to.
type Job struct {
	Options
	Seed    uint64
	Clean   corpus.Parallel
	With    corpus.Parallel // the second corpus, if NeedsCorpus(Kind), with its sides as Sides picks them
	TempDir string          // holds the pool meanwhile; "" is the system's folder for Stream, and Out's for Add
	Log     *slog.Logger    // may be nil

	Out    corpus.Parallel // where Add writes; it creates the folder
	Labels string          // where Add writes each pair's label; "" for nowhere
}

// Stats counts what was written. Words are those of the source side.
type Stats struct {
	CleanPairs, CleanWords int64
	NoisyPairs, NoisyWords int64
	Rounds                 int // passes over the pool; above 1 it was repeated
}

// Stream emits the clean corpus and then noisy pairs, until these hold Amount times its source words.
// A label is Clean or the kind. With one seed, the output for a smaller amount is the beginning of
// that for a larger one. Each input is read once.
func Stream(ctx context.Context, job Job, emit func(pair corpus.Pair, label string) error) (Stats, error) {
	if err := job.Validate(); err != nil {
		return Stats{}, err
	}
	if NeedsCorpus(job.Kind) && job.With == (corpus.Parallel{}) {
		return Stats{}, fmt.Errorf("%s noise needs a second corpus to draw on", job.Kind)
	}
	pool, err := newPool(job.TempDir, job.Seed)
	if err != nil {
		return Stats{}, err
	}
	defer pool.close()
	r := run{Job: job, pool: pool, write: emit}
	for _, step := range []func(context.Context) error{r.copyClean, r.readSecond, r.addNoise} {
		if err := step(ctx); err != nil {
			return Stats{}, err
		}
	}
	if r.Rounds > 1 && job.Log != nil {
		job.Log.Warn("the pool is smaller than the amount of noise, so it is repeated",
			"kind", job.Kind, "pool_pairs", len(pool.entries), "passes", r.Rounds)
	}
	return r.Stats, nil
}

// Add writes what Stream emits to files, which appear only on success and never replace an input.
func Add(ctx context.Context, job Job) (Stats, error) {
	paths := []string{job.Out.Source, job.Out.Target}
	if job.Labels != "" {
		paths = append(paths, job.Labels)
	}
	if err := corpus.Distinct([]string{job.Clean.Source, job.Clean.Target, job.With.Source, job.With.Target}, paths); err != nil {
		return Stats{}, err
	}
	var writers []*corpus.Writer
	for _, path := range paths {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return Stats{}, err
		}
		w, err := corpus.Create(path)
		if err != nil {
			return Stats{}, err
		}
		defer w.Close()
		writers = append(writers, w)
	}
	job.TempDir = cmp.Or(job.TempDir, filepath.Dir(job.Out.Source))
	stats, err := Stream(ctx, job, func(pair corpus.Pair, label string) error {
		lines := [...]string{pair.Source, pair.Target, label}
		for i, w := range writers {
			if err := w.WriteLine(lines[i]); err != nil {
				return err
			}
		}
		return nil
	})
	for _, w := range writers {
		if err == nil {
			err = w.Commit()
		}
	}
	return stats, err
}

type run struct {
	Job
	Stats
	pool  *pool
	write func(pair corpus.Pair, label string) error
}

func (r *run) offer(pair corpus.Pair) error {
	if pair, ok := admit(r.Kind, pair); ok && r.Amount > 0 {
		return r.pool.add(pair)
	}
	return nil
}

// budget returns the number of source words to add.
func (r *run) budget() int64 { return int64(math.Round(r.Amount * float64(r.CleanWords))) }

func each(ctx context.Context, c corpus.Parallel, do func(corpus.Pair) error) error {
	for pair, err := range c.Pairs() {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if err := do(pair); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) copyClean(ctx context.Context) error {
	return each(ctx, r.Clean, func(pair corpus.Pair) error {
		r.CleanPairs++
		r.CleanWords += int64(text.CountFields(pair.Source))
		if err := r.write(pair, Clean); err != nil || NeedsCorpus(r.Kind) {
			return err
		}
		return r.offer(pair)
	})
}

func (r *run) readSecond(ctx context.Context) error {
	if !NeedsCorpus(r.Kind) {
		return nil
	}
	r.pool.budget = r.budget()
	return each(ctx, r.With, r.offer)
}

func (r *run) addNoise(ctx context.Context) error {
	if err := r.pool.shuffle(); err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(r.Seed, wordStream))
	for budget := r.budget(); r.NoisyWords < budget; r.Rounds++ {
		before := r.NoisyWords
		for i := 0; i < len(r.pool.entries) && r.NoisyWords < budget; i++ {
			pair, ok, err := draw(r.Kind, r.pool, r.Rounds, i, random)
			if err := cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
			if !ok {
				continue
			}
			if err := r.write(pair, r.Kind); err != nil {
				return err
			}
			r.NoisyPairs++
			r.NoisyWords += int64(r.pool.entries[i].words)
		}
		if r.NoisyWords == before {
			from := r.Clean
			if NeedsCorpus(r.Kind) {
				from = r.With
			}
			return fmt.Errorf("%s and %s have no pair that can serve as %s noise", from.Source, from.Target, r.Kind)
		}
	}
	return nil
}
