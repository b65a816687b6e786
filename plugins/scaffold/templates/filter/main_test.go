package main

import (
	"slices"
	"testing"

	"github.com/tandem-mt/tandem/plugins/sdk"
	"github.com/tandem-mt/tandem/plugins/sdk/conformance"
)

func TestFilter(t *testing.T) {
	pairs := []sdk.Pair{{Source: "Hund", Target: "dogs"}, {Source: "Ja", Target: "Click here to subscribe"}}
	got, err := filter{MaxRatio: 3}.Judge(t.Context(), pairs)
	if want := []sdk.Verdict{{Score: 1}, {Reason: "length ratio"}}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

// TestConformance runs the checks of tandem plugin check.
func TestConformance(t *testing.T) { conformance.Test(t, sdk.NewService(component())) }
