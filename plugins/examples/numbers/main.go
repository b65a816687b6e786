// Command numbers offers a metric of whether translations get their numbers right, which hardly moves
// BLEU and matters much to readers. It is the F-score of the numbers in the output against the reference's.
package main

import (
	"context"
	"errors"
	"regexp"
	"strings"

	"github.com/tandem-mt/tandem/plugins/sdk"
)

func main() { sdk.Serve(component()) }

func component() sdk.Component {
	return sdk.NewMetric("numbers", "F-score of the numbers in the translations", numbers{Against: "reference"})
}

type numbers struct {
	Against string `toml:"against" choices:"reference,source" help:"where the right numbers are: the first reference, or the source"`
}

var (
	number = regexp.MustCompile(`[0-9]+([.,][0-9]+)*`)
	// Languages differ in their marks, so 1,000.5 matches 1.000,5.
	marks = strings.NewReplacer(".", "", ",", "")
)

func (n numbers) Score(_ context.Context, e sdk.Evaluation) (sdk.Score, error) {
	right := e.References[0]
	if n.Against == "source" {
		if right = e.Source; right == nil {
			return sdk.Score{}, errors.New("the test set has no source")
		}
	}
	var matches, total int
	for i, line := range e.Output {
		wanted := map[string]int{}
		for _, x := range number.FindAllString(right[i], -1) {
			wanted[marks.Replace(x)]++
			total++
		}
		for _, x := range number.FindAllString(line, -1) {
			if x = marks.Replace(x); wanted[x] > 0 {
				wanted[x]--
				matches++
			}
			total++
		}
	}
	score := sdk.Score{Score: 100, Signature: "against:" + n.Against} // with no numbers, none is wrong
	if total > 0 {
		score.Score = 200 * float64(matches) / float64(total)
	}
	return score, nil
}
