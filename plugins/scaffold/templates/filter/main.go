// Command tandem-plugin-my-component is a filter for Tandem. It must not write to standard output.
package main

import (
	"context"
	"unicode/utf8"

	"github.com/tandem-mt/tandem/plugins/sdk"
)

func main() { sdk.Serve(component()) }

func component() sdk.Component {
	return sdk.NewFilter("my-component", "rejects pairs whose sides differ much in length", filter{MaxRatio: 3})
}

var _ sdk.Filter = filter{}

// The tagged fields are options, and the value above holds their defaults.
type filter struct {
	MaxRatio float64 `toml:"max_ratio" min:"1" help:"how many times as long as the other a side may be"`
}

// Judge scores a batch of pairs. Those with a reason are rejected, and by default those below 0.5.
// To load a model first, add the method Prepare(context.Context, *sdk.Job) error on *filter.
func (f filter) Judge(_ context.Context, pairs []sdk.Pair) ([]sdk.Verdict, error) {
	verdicts := make([]sdk.Verdict, len(pairs))
	for i, pair := range pairs {
		source, target := float64(utf8.RuneCountInString(pair.Source)), float64(utf8.RuneCountInString(pair.Target))
		if shorter, longer := min(source, target), max(source, target); shorter == 0 || longer > f.MaxRatio*shorter {
			verdicts[i].Reason = "length ratio"
		} else {
			verdicts[i].Score = 0.5 + 0.5*shorter/longer
		}
	}
	return verdicts, nil
}
