package main

import (
	"testing"

	"github.com/tandem-mt/tandem/plugins/sdk"
	"github.com/tandem-mt/tandem/plugins/sdk/conformance"
)

func TestFirstHalf(t *testing.T) {
	if got := firstHalf("The dog sees a ball."); got != "The dog sees" {
		t.Errorf("got %q", got)
	}
}

// TestConformance runs the checks of tandem plugin check.
func TestConformance(t *testing.T) { conformance.Test(t, sdk.NewService(component())) }
