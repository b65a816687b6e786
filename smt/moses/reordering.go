package moses

import (
	"fmt"
	"strings"

	"github.com/tandem-mt/tandem/smt/phrase"
)

// A ReorderingType is one of Moses's kinds of reordering table, seen as one of Tandem's. A class
// that is coarser than Tandem's, such as "not monotone", gives its score and its weight to several.
type ReorderingType struct {
	Name   string // as in "wbe-msd-bidirectional-fe"
	Scores int    // on each line of the table
	Model  phrase.Reordering

	columns    []int // by score of Model: the column that has it, or -1
	sourceOnly bool  // lines have no target phrase
}

// TypeOf returns the kind of table that has exactly a model's scores.
func TypeOf(model phrase.Reordering) ReorderingType {
	name := [...]string{phrase.WordMSD: "wbe-msd", phrase.HierMSLR: "hier-mslr", phrase.WordMSLR: "wbe-mslr"}[model]
	t, _ := ParseReorderingType(name + "-bidirectional-fe")
	return t
}

// ParseReorderingType reads the type of a LexicalReordering feature.
func ParseReorderingType(name string) (ReorderingType, error) {
	t := ReorderingType{Name: strings.TrimSuffix(name, "-allff"), Model: phrase.WordMSLR}
	var classes []int // by phrase.Orientation
	directions := [2]bool{true, false}
	for part := range strings.SplitSeq(t.Name, "-") {
		switch part {
		case "wbe", "phrase", "fe": // the first two differ in training only
		case "hier":
			t.Model = phrase.HierMSLR
		case "f":
			t.sourceOnly = true
		case "mslr":
			classes = []int{0, 1, 2, 3}
		case "msd":
			classes = []int{0, 1, 2, 2}
		case "monotonicity":
			classes = []int{0, 1, 1, 1}
		case "leftright":
			classes = []int{0, 1, 1, 0}
		case "backward", "unidirectional", "forward", "bidirectional":
			directions = [2]bool{part != "forward", part == "forward" || part == "bidirectional"}
		default:
			return t, fmt.Errorf("Tandem lacks %.40q in the reordering type %.60q", part, name) //nolint:staticcheck // a name
		}
	}
	if classes == nil {
		return t, fmt.Errorf("the reordering type %.60q has none of msd, mslr, monotonicity and leftright", name)
	}
	if t.Model == phrase.WordMSLR && classes[phrase.JumpLeft] == classes[phrase.JumpRight] {
		t.Model = phrase.WordMSD
	}
	for _, present := range directions {
		first := t.Scores
		for _, class := range classes[:t.Model.Orientations()] {
			column := -1
			if present {
				column, t.Scores = first+class, max(t.Scores, first+class+1)
			}
			t.columns = append(t.columns, column)
		}
	}
	return t, nil
}

// Spread appends the scores or the weights of t.Model, given those of the table. What it lacks is 0.
func (t ReorderingType) Spread(out, values []float32) []float32 {
	for _, column := range t.columns {
		if out = append(out, 0); column >= 0 {
			out[len(out)-1] = values[column]
		}
	}
	return out
}
