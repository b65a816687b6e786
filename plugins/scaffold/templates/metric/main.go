// Command tandem-plugin-my-component is a metric for Tandem. It must not write to standard output.
package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tandem-mt/tandem/plugins/sdk"
)

func main() { sdk.Serve(component()) }

func component() sdk.Component {
	return sdk.NewMetric("my-component", "percentage of translations that equal a reference", metric{})
}

// The tagged fields are options, and the value above holds their defaults.
type metric struct {
	IgnoreCase bool `toml:"ignore_case" help:"let upper and lower case match"`
}

// Score judges a whole test set. The signature names every setting that affects the score.
func (m metric) Score(_ context.Context, e sdk.Evaluation) (sdk.Score, error) {
	matches := 0.0
	for i, line := range e.Output {
		if slices.ContainsFunc(e.References, func(reference []string) bool {
			return line == reference[i] || m.IgnoreCase && strings.EqualFold(line, reference[i])
		}) {
			matches++
		}
	}
	return sdk.Score{Score: 100 * matches / float64(len(e.Output)), Signature: fmt.Sprint("ignore_case:", m.IgnoreCase)}, nil
}
