package builtin

import (
	"context"
	"slices"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/filter/noise"
	"github.com/tandem-mt/tandem/plugins/sdk"
)

func noises() []sdk.Component {
	var components []sdk.Component
	for _, kind := range noise.Kinds() {
		own := ownNoise{kind: kind, Amount: noise.DefaultOptions().Amount, Seed: 1}
		if noise.NeedsCorpus(kind) {
			components = append(components, sdk.NewNoise(kind, "noisy pairs drawn from a second corpus", borrowedNoise{ownNoise: own}))
		} else {
			components = append(components, sdk.NewNoise(kind, "noisy pairs made from the corpus itself", own))
		}
	}
	return components
}

// ownNoise is made from the clean corpus.
type ownNoise struct {
	kind   string
	Amount float64 `toml:"amount" min:"0" max:"100" help:"added source words as a share of the clean corpus's; 1 doubles it"`
	Seed   int64   `toml:"seed" help:"seed of the random choices"`
}

func (n ownNoise) Add(ctx context.Context, job *sdk.Job, out sdk.NoisyCorpus) error {
	return n.add(ctx, job, corpus.Parallel{}, out)
}

func (n ownNoise) add(ctx context.Context, job *sdk.Job, with corpus.Parallel, out sdk.NoisyCorpus) error {
	scratch, err := job.Scratch()
	if err != nil {
		return err
	}
	stats, err := noise.Add(ctx, noise.Job{
		Kind: n.kind, Amount: n.Amount, Seed: uint64(n.Seed),
		Clean: sides(job.Inputs[sdk.Clean]), With: with, TempDir: scratch,
		Out: corpus.Parallel{Source: out.Source, Target: out.Target}, Labels: out.Labels, Log: job.Log})
	if err == nil {
		job.Log.Info("added noise", "kind", n.kind, "clean_pairs", stats.CleanPairs, "noisy_pairs", stats.NoisyPairs)
	}
	return err
}

// borrowedNoise is drawn from a second corpus.
type borrowedNoise struct {
	ownNoise
	With sdk.Corpus `toml:"with" required:"true" help:"the corpus to draw noisy pairs from"`
}

// sides picks the languages of the second corpus that go on the source and the target side.
func (n borrowedNoise) sides(clean, with sdk.Languages) (source, target string, err error) {
	languages := slices.DeleteFunc([]string{with.Source, with.Target}, func(l string) bool { return l == "" })
	if source, target, err = noise.Sides(n.kind, clean.Source, clean.Target, languages); err != nil {
		return "", "", &sdk.OptionError{Key: "with", Reason: err.Error()}
	}
	return source, target, nil
}

func (n borrowedNoise) CheckSetup(setup sdk.Setup) error {
	_, _, err := n.sides(setup.Languages, setup.Referents["with"].Languages)
	return err
}

func (n borrowedNoise) Add(ctx context.Context, job *sdk.Job, out sdk.NoisyCorpus) error {
	with := job.Inputs["with"]
	source, target, err := n.sides(job.Languages, with.Languages)
	if err != nil {
		return err
	}
	files := map[string]string{with.Languages.Source: with.Source, with.Languages.Target: with.Target}
	return n.add(ctx, job, corpus.Parallel{Source: files[source], Target: files[target]}, out)
}
