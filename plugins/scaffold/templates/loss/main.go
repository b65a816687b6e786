// Command tandem-plugin-my-component is a loss for Tandem. It must not write to standard output.
package main

import (
	"context"
	"math"

	"github.com/tandem-mt/tandem/plugins/sdk"
)

func main() { sdk.Serve(component()) }

func component() sdk.Component {
	return sdk.NewLoss("my-component", "NLL plus a multiple of the probability that the gold token lacks", loss{Epsilon: 1})
}

// The tagged fields are options, and the value above holds their defaults.
type loss struct {
	Epsilon float64 `toml:"epsilon" min:"-1" help:"weight of 1 - p; 0 gives NLL"`
}

// Needs can ask for the entropy, a teacher, or whole rows of logits.
func (loss) Needs() sdk.Needs { return sdk.Needs{} }

// Compute gives each target token its loss, and the derivative by its natural log-probability.
// Tandem averages over the batch, and adds label smoothing.
func (l loss) Compute(_ context.Context, chunk *sdk.Chunk) error {
	for i, logProb := range chunk.LogProb {
		p := math.Exp(float64(logProb))
		chunk.Loss[i] = -logProb + float32(l.Epsilon*(1-p))
		chunk.DLogProb[i] = -1 - float32(l.Epsilon*p)
	}
	return nil
}
