// Command truncation offers loss truncation (Kang and Hashimoto 2020, "Improved Natural Language Generation
// via Loss Truncation"): after a start on plain NLL, the sentences with the highest loss, which are likely
// to be noise, are left out. The threshold is a quantile of recent sentences, and is saved with checkpoints.
//
// Under label smoothing, a sentence that is left out still gives the smoothing term.
package main

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/tandem-mt/tandem/plugins/sdk"
)

func main() { sdk.Serve(component()) }

func component() sdk.Component {
	return sdk.NewLoss("truncation", "NLL without the sentences that the model finds least likely",
		&truncation{Drop: 0.1, After: 1000, Window: 10_000, PerToken: true})
}

type truncation struct {
	Drop     float64 `toml:"drop" min:"0" max:"0.99" help:"share of the sentences to leave out"`
	After    int64   `toml:"after" min:"0" help:"updates on plain NLL before that begins"`
	Window   int     `toml:"window" min:"1" help:"sentences from which each new threshold is found"`
	PerToken bool    `toml:"per_token" help:"compare sentences by their loss per token; otherwise long ones are left out first"`
	state    state
}

type state struct {
	Update    int64     // of the latest chunk
	Recent    []float32 // the losses of the sentences since the threshold was last found
	Threshold *float32  // nil until a window has been full
}

func (*truncation) Needs() sdk.Needs { return sdk.Needs{} }

func (t *truncation) Compute(_ context.Context, chunk *sdk.Chunk) error {
	s := &t.state
	// The threshold moves only between updates, so that it does not matter how a batch is cut into chunks.
	if chunk.Update != s.Update && len(s.Recent) >= t.Window {
		slices.Sort(s.Recent)
		s.Threshold, s.Recent = new(s.Recent[len(s.Recent)-1-int(t.Drop*float64(len(s.Recent)))]), s.Recent[:0]
	}
	s.Update = chunk.Update
	for start, end := range chunk.Sentences() {
		var loss float32
		for _, logProb := range chunk.LogProb[start:end] {
			loss -= logProb
		}
		if t.PerToken {
			loss /= float32(end - start)
		}
		s.Recent = append(s.Recent, loss)
		var weight float32 = 1
		if t.Drop > 0 && chunk.Update >= t.After && s.Threshold != nil && loss > *s.Threshold {
			weight = 0
		}
		for i := start; i < end; i++ {
			chunk.Loss[i], chunk.DLogProb[i] = -weight*chunk.LogProb[i], -weight
		}
	}
	return nil
}

func (t *truncation) State() ([]byte, error) { return json.Marshal(t.state) }

func (t *truncation) Restore(state []byte) error { return json.Unmarshal(state, &t.state) }
