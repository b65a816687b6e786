package main

import (
	"context"
	"math"
	"os"
	"slices"
	"time"

	"github.com/tandem-mt/tandem/plugins/sdk"
)

// nll is the negative log-likelihood as a plugin. It keeps the time of its own arithmetic in a file.
type nll struct {
	Logits bool   `toml:"logits" help:"work on whole logits"`
	Clock  string `toml:"clock" help:"the file"`
	spent  time.Duration
}

func (l *nll) Needs() sdk.Needs { return sdk.Needs{Logits: l.Logits} }

func (l *nll) Compute(_ context.Context, c *sdk.Chunk) error {
	start := time.Now()
	for i, logProb := range c.LogProb {
		if c.Loss[i] = -logProb; !l.Logits {
			c.DLogProb[i] = -1
			continue
		}
		row := c.Logits[i*c.Vocabulary:][:c.Vocabulary]
		highest, sum := slices.Max(row), float32(0)
		for v, z := range row {
			row[v] = float32(math.Exp(float64(z - highest)))
			sum += row[v]
		}
		for v := range row {
			row[v] /= sum
		}
		row[c.Token[i]]--
	}
	if !l.Logits {
		return nil
	}
	l.spent += time.Since(start)
	return os.WriteFile(l.Clock, []byte(l.spent.String()), 0o666)
}
