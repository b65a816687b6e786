package selection

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tandem-mt/tandem/core/text"
)

// The ways to choose pairs. Each is also the name of a flag and of a config key.
const (
	Threshold = "threshold" // those that score at least the value
	Share     = "share"     // the best, up to this share of all pairs
	Words     = "words"     // the best, up to this many target words
)

// A Rule chooses among the pairs that have no reason against them. Of equal scores, the earlier wins.
type Rule struct {
	By    string  `json:"by"` // Threshold, Share or Words
	Value float64 `json:"value"`
}

// Default keeps the pairs that score at least 0.5.
func Default() Rule { return Rule{Threshold, 0.5} }

// Validate returns an error if the rule cannot be applied.
func (r Rule) Validate() error {
	switch {
	case r.By != Threshold && r.By != Share && r.By != Words:
		return fmt.Errorf("pairs are selected by %s, %s or %s, not by %q", Threshold, Share, Words, r.By)
	case math.IsNaN(r.Value) || math.IsInf(r.Value, 0):
		return fmt.Errorf("%s must be a finite number", r.By)
	case r.By == Share && (r.Value < 0 || r.Value > 1):
		return fmt.Errorf("share must be from 0 to 1, not %g", r.Value)
	case r.By == Words && (r.Value < 0 || r.Value != math.Trunc(r.Value)):
		return fmt.Errorf("words must be a whole number that is not negative, not %g", r.Value)
	}
	return nil
}

// cost is what keeping a pair takes from the rule's budget.
func (r Rule) cost(target []byte) float64 {
	if r.By == Words {
		return float64(text.CountFields(target))
	}
	return 1
}

// A cutoff admits every pair above a score, and those at it while an allowance lasts.
type cutoff struct{ score, allowance float64 }

func (c *cutoff) admits(score, cost float64) bool {
	if score != c.score {
		return score > c.score
	}
	c.allowance -= cost
	return c.allowance >= 0
}

func findCutoff(ctx context.Context, job Job) (cutoff, error) {
	if job.Rule.By == Threshold {
		return cutoff{job.Rule.Value, math.Inf(1)}, nil
	}
	type candidate struct{ score, cost float64 }
	var candidates []candidate
	pairs := 0
	err := job.each(ctx, func(_, target []byte, row Row) error {
		pairs++
		if row.Reason == "" {
			candidates = append(candidates, candidate{row.Score, job.Rule.cost(target)})
		}
		return nil
	})
	if err != nil {
		return cutoff{}, err
	}
	budget := job.Rule.Value
	if job.Rule.By == Share {
		budget = math.Round(budget * float64(pairs))
	}
	slices.SortFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	last := cutoff{math.Inf(1), budget}
	for _, c := range candidates {
		if c.score != last.score {
			last = cutoff{c.score, budget}
		}
		if budget -= c.cost; budget < 0 {
			break
		}
	}
	return last, nil
}
