package nmt

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tandem-mt/tandem/core/corpus"
)

// point is the outcome of a validation. Losses are in nats a piece, without label smoothing.
type point struct {
	Epoch, Updates              int
	TrainLoss, DevLoss, DevBLEU float64
}

type curve []point

// ranking returns the indices of the points, best first by "loss" or "bleu". The loss settles ties
// in BLEU, and then the earlier point wins.
func (c curve) ranking(by string) []int {
	indices := make([]int, len(c))
	for i := range indices {
		indices[i] = i
	}
	slices.SortStableFunc(indices, func(i, j int) int {
		order := cmp.Compare(c[i].DevLoss, c[j].DevLoss)
		if by == "bleu" {
			order = cmp.Or(cmp.Compare(c[j].DevBLEU, c[i].DevBLEU), order)
		}
		return order
	})
	return indices
}

// stalled reports whether patience has run out. A new lowest loss is always progress, since BLEU
// says little early in training.
func (c curve) stalled(o Options) bool {
	progress, last := max(c.ranking(o.Validate)[0], c.ranking("loss")[0]), len(c)-1
	return last-progress >= o.Patience && c[last].Updates-c[progress].Updates >= o.PatienceUpdates
}

// plateaus counts the validations at which the dev loss was above its lowest so far.
func (c curve) plateaus() (n int) {
	lowest := 0
	for i, p := range c {
		if p.DevLoss > c[lowest].DevLoss {
			n++
		} else {
			lowest = i
		}
	}
	return n
}

func (c curve) write(path string, dev bool) error {
	lines := []string{"epoch\tupdate\ttrain_loss\tdev_loss\tdev_bleu"}
	for _, p := range c {
		devColumns := "\t"
		if dev {
			devColumns = fmt.Sprintf("%.4f\t%.2f", p.DevLoss, p.DevBLEU)
		}
		lines = append(lines, fmt.Sprintf("%d\t%d\t%.4f\t%s", p.Epoch, p.Updates, p.TrainLoss, devColumns))
	}
	return corpus.WriteLines(path, lines)
}
