// Command focal offers focal loss (Lin et al. 2017, "Focal Loss for Dense Object Detection"), which
// spends less on the tokens that a model already predicts well:
//
//	loss = -(1 - p)^gamma ln p
package main

import (
	"context"
	"math"

	"github.com/tandem-mt/tandem/plugins/sdk"
)

func main() { sdk.Serve(component()) }

func component() sdk.Component {
	return sdk.NewLoss("focal", "NLL that counts for less where the model is sure of the gold token", focal{Gamma: 1})
}

type focal struct {
	Gamma float64 `toml:"gamma" min:"0" max:"10" help:"how much less; 0 gives NLL"`
}

func (focal) Needs() sdk.Needs { return sdk.Needs{} }

func (f focal) Compute(_ context.Context, chunk *sdk.Chunk) error {
	for i, value := range chunk.LogProb {
		logProb := min(float64(value), -1e-30) // at p = 1 the derivative is a limit
		rest := -math.Expm1(logProb)           // 1 - p
		factor := math.Pow(rest, f.Gamma)
		chunk.Loss[i] = float32(-factor * logProb)
		chunk.DLogProb[i] = float32(factor * (f.Gamma*(1-rest)*logProb/rest - 1))
	}
	return nil
}
