package main

import (
	"testing"

	"github.com/tandem-mt/tandem/plugins/sdk"
	"github.com/tandem-mt/tandem/plugins/sdk/conformance"
)

func TestMetric(t *testing.T) {
	e := sdk.Evaluation{Output: []string{"a dog", "a cat"}, References: [][]string{{"A dog", "A cow"}}}
	if got, err := (metric{IgnoreCase: true}).Score(t.Context(), e); err != nil || got.Score != 50 {
		t.Errorf("got %v, %v; want 50", got.Score, err)
	}
}

// TestConformance runs the checks of tandem plugin check.
func TestConformance(t *testing.T) { conformance.Test(t, sdk.NewService(component())) }
