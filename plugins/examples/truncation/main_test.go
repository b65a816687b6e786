package main

import (
	"slices"
	"testing"

	"github.com/tandem-mt/tandem/plugins/sdk"
	"github.com/tandem-mt/tandem/plugins/sdk/conformance"
)

func TestLeavesOutTheWorst(t *testing.T) {
	loss := &truncation{Drop: 0.25, After: 2, Window: 4}
	for update, want := range [][]float32{{-1, -1, -1, -1, -1}, {-1, -1, -1, -1, -1}, {-1, 0, 0, -1, -1}} {
		chunk := &sdk.Chunk{Rows: 5, Update: int64(update), Position: []int32{0, 0, 1, 0, 0}, LogProb: []float32{-1, -2, -2, -3, -2},
			Loss: make([]float32, 5), DLogProb: make([]float32, 5)}
		if err := loss.Compute(t.Context(), chunk); err != nil || !slices.Equal(chunk.DLogProb, want) {
			t.Errorf("update %d: got %v, %v; want %v", update, chunk.DLogProb, err, want)
		}
	}
}

// TestConformance runs the checks of tandem plugin check.
func TestConformance(t *testing.T) {
	conformance.Test(t, sdk.NewService(component()), map[string]any{"window": 500, "drop": 0.4})
}
