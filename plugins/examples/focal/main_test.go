package main

import (
	"math"
	"testing"

	"github.com/tandem-mt/tandem/plugins/sdk"
	"github.com/tandem-mt/tandem/plugins/sdk/conformance"
)

func TestValues(t *testing.T) {
	for gamma, want := range map[float64]float64{0: math.Ln2, 2: math.Ln2 / 4} {
		chunk := &sdk.Chunk{LogProb: []float32{-math.Ln2}, Loss: make([]float32, 1), DLogProb: make([]float32, 1)}
		if err := (focal{gamma}).Compute(t.Context(), chunk); err != nil || math.Abs(float64(chunk.Loss[0])-want) > 1e-6 {
			t.Errorf("gamma %v: got %v, %v; want %v", gamma, chunk.Loss[0], err, want)
		}
	}
}

// TestConformance runs the checks of tandem plugin check.
func TestConformance(t *testing.T) {
	conformance.Test(t, sdk.NewService(component()), map[string]any{"gamma": 0}, map[string]any{"gamma": 0.5}, map[string]any{"gamma": 2})
}
