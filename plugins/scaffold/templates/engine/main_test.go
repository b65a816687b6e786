package main

import (
	"testing"

	"github.com/tandem-mt/tandem/plugins/sdk"
	"github.com/tandem-mt/tandem/plugins/sdk/conformance"
)

func TestTranslate(t *testing.T) {
	e := engine{Decode: decode{Unknown: "copy"}, memory: map[string]string{"Hund": "dog"}}
	got, err := e.Translate(t.Context(), []string{"Hund", "Katze"})
	if err != nil || got[0][0].Text != "dog" || got[1][0].Text != "Katze" {
		t.Errorf("got %v, %v", got, err)
	}
}

// TestConformance runs the checks of tandem plugin check.
func TestConformance(t *testing.T) { conformance.Test(t, sdk.NewService(component())) }
