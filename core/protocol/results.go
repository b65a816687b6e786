package protocol

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
)

// Files that the standard steps leave in their folders.
const (
	OutputFile = "output.txt" // a translation: one line for each line of the source
	ScoreFile  = "score.json" // a [Score]
	ScoresFile = "scores.tsv" // a filter's verdicts: a header that starts with "score" and "reason", then a row for each pair
	SourceFile = "source.txt" // the source side of a noisy corpus, clean pairs included
	TargetFile = "target.txt" // its target side
	LabelsFile = "labels.txt" // for each of its pairs, "clean" or the kind of noise
)

// Score is a metric's verdict on a system's output.
type Score struct {
	// Name is how the metric is shown, such as "chrF2++".
	Name      string  `json:"name"`
	Score     float64 `json:"score"`
	Signature string  `json:"signature"`
	// CI holds the ends of the 95% confidence interval, if the metric gives one.
	CI *[2]float64 `json:"ci,omitempty"`
	// PValue is that of a paired test against the baseline, if there is one and the metric tests.
	PValue *float64 `json:"p_value,omitempty"`
	// LowerIsBetter is set by error rates.
	LowerIsBetter bool `json:"lower_is_better,omitempty"`
	// Ideal, if set, is the best score, as 1 is of a ratio: closer is better.
	Ideal *float64 `json:"ideal,omitempty"`
	// Decimals is how many to show, if not 2.
	Decimals  int        `json:"decimals,omitempty"`
	Breakdown *Breakdown `json:"breakdown,omitempty"`
}

// Beats reports whether the score is better than another by the same metric.
func (s Score) Beats(other float64) bool {
	switch {
	case s.Ideal != nil:
		return math.Abs(s.Score-*s.Ideal) < math.Abs(other-*s.Ideal)
	case s.LowerIsBetter:
		return s.Score < other
	}
	return s.Score > other
}

// Breakdown is a score on parts of a test set.
type Breakdown struct {
	By    string `json:"by"`   // what tells the parts apart, such as "source length"
	Unit  string `json:"unit"` // what they count, such as "lines"
	Bands []Band `json:"bands"`
}

// Band is one part of a [Breakdown].
type Band struct {
	Label string  `json:"label"` // such as "10-19"
	From  int     `json:"from"`  // its lower end, by which bands are ordered
	Count int     `json:"count"`
	Score float64 `json:"score"`
}

// ReadScore reads the result of a metric's step from its folder.
func ReadScore(dir string) (Score, error) {
	var score Score
	path := filepath.Join(dir, ScoreFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return score, err
	}
	if err := json.Unmarshal(data, &score); err != nil {
		return score, fmt.Errorf("%s: %w", path, err)
	}
	return score, nil
}
