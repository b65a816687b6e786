package align_test

import (
	"context"
	"fmt"
	"log"

	"github.com/tandem-mt/tandem/align"
	"github.com/tandem-mt/tandem/core/corpus"
)

func ExampleTrain() {
	pairs := align.Pairs([]corpus.Pair{
		{Source: "das Haus", Target: "the house"},
		{Source: "das Buch", Target: "the book"},
		{Source: "ein Buch", Target: "a book"},
	})
	model, err := align.Train(context.Background(), pairs, align.DefaultOptions(), align.Run{}, nil)
	if err != nil {
		log.Fatal(err)
	}
	aligner := model.NewAligner(align.GrowDiagFinalAnd)
	fmt.Println(aligner.Align([]string{"ein", "Haus"}, []string{"a", "house"}).Links)
	// Output: 0-0 1-1
}

func ExampleHeuristic_Symmetrize() {
	forward, _ := align.ParseLinks("0-0 1-1 1-2")
	reverse, _ := align.ParseLinks("0-0 1-1 4-0")
	fmt.Println(align.Intersect.Symmetrize(forward, reverse))
	fmt.Println(align.GrowDiagFinalAnd.Symmetrize(forward, reverse))
	// Output:
	// 0-0 1-1
	// 0-0 1-1 1-2
}
