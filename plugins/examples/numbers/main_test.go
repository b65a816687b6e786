package main

import (
	"testing"

	"github.com/tandem-mt/tandem/plugins/sdk"
	"github.com/tandem-mt/tandem/plugins/sdk/conformance"
)

func TestScore(t *testing.T) {
	e := sdk.Evaluation{Source: []string{"1.000,5 mg, 3 Tage"}, References: [][]string{{"1,000.5 mg for 2 days"}}, Output: []string{"1,000.5 mg, 3 3 days"}}
	for against, want := range map[string]float64{"reference": 40, "source": 80} {
		if got, err := (numbers{against}).Score(t.Context(), e); err != nil || got.Score != want {
			t.Errorf("against the %s: got %v, %v; want %v", against, got.Score, err, want)
		}
	}
}

// TestConformance runs the checks of tandem plugin check.
func TestConformance(t *testing.T) { conformance.Test(t, sdk.NewService(component())) }
