package main

import (
	"math"
	"testing"

	"github.com/tandem-mt/tandem/plugins/sdk"
	"github.com/tandem-mt/tandem/plugins/sdk/conformance"
)

func TestLoss(t *testing.T) {
	chunk := &sdk.Chunk{Rows: 1, LogProb: []float32{-math.Ln2}, Loss: make([]float32, 1), DLogProb: make([]float32, 1)}
	if err := (loss{Epsilon: 2}).Compute(t.Context(), chunk); err != nil {
		t.Fatal(err)
	}
	if want := math.Ln2 + 1; math.Abs(float64(chunk.Loss[0])-want) > 1e-6 {
		t.Errorf("at p = 0.5 the loss is %v, want %v", chunk.Loss[0], want)
	}
}

// TestConformance runs the checks of tandem plugin check.
func TestConformance(t *testing.T) { conformance.Test(t, sdk.NewService(component())) }
