// Command tandem-plugin-my-component is a kind of noise for Tandem. It must not write to standard output.
package main

import (
	"context"
	"math/rand/v2"
	"strings"

	"github.com/tandem-mt/tandem/plugins/sdk"
)

func main() { sdk.Serve(component()) }

func component() sdk.Component {
	return sdk.NewNoise("my-component", "copies of pairs whose targets are cut in half", noise{Amount: 0.2, Seed: 1})
}

// The tagged fields are options, and the value above holds their defaults. Tandem sets the one named seed.
type noise struct {
	Amount float64 `toml:"amount" min:"0" max:"1" help:"share of the pairs that get a noisy copy"`
	Seed   uint64  `toml:"seed" help:"seed of the random choices"`
}

// Add writes the clean pairs, and then the noisy ones.
func (n noise) Add(_ context.Context, job *sdk.Job, out sdk.NoisyCorpus) error {
	random := rand.New(rand.NewPCG(n.Seed, 0))
	return out.Extend(job.Inputs[sdk.Clean], "my-component", func(clean sdk.Pair) []sdk.Pair {
		if random.Float64() >= n.Amount {
			return nil
		}
		return []sdk.Pair{{Source: clean.Source, Target: firstHalf(clean.Target)}}
	})
}

func firstHalf(sentence string) string {
	words := strings.Fields(sentence)
	return strings.Join(words[:(len(words)+1)/2], " ")
}
