package sdk

import (
	"context"
	"slices"
	"testing"

	"github.com/tandem-mt/tandem/core/protocol"
)

// glossed is an engine with a file for training and one for decoding.
type glossed struct {
	Engine `toml:"-"`
	Words  File `toml:"words"`
	Decode struct {
		Terms File `toml:"terms"`
	} `toml:"decode"`
	seen *File
}

func (glossed) Plan(Setup) ([]Step, error) {
	return []Step{{Name: "learn", Options: []string{AllOptions}, Inputs: []string{"words"}}}, nil
}

func (g glossed) Train(context.Context, *Job) error {
	*g.seen = g.Words
	return nil
}

func TestFileOptionsBecomeInputs(t *testing.T) {
	var seen File
	service := NewService(NewEngine("glossed", "", glossed{seen: &seen}))
	plan, err := service.Plan(t.Context(), protocol.PlanRequest{Kind: protocol.Engine, Component: "glossed",
		Options: protocol.Values{"words": "a.txt", "decode.terms": "b.txt"}})
	if err != nil || len(plan.Steps[0].Options)+len(plan.Decode.Options) > 0 || !slices.Contains(plan.Decode.Inputs, "decode.terms") {
		t.Fatalf("got %+v, %v", plan, err)
	}
	err = service.Run(t.Context(), protocol.Task{Kind: protocol.Engine, Component: "glossed", Operation: "learn",
		Inputs: map[string]Input{"words": {Path: "copy.txt"}}}, protocol.Monitor{})
	if err != nil || seen != "copy.txt" {
		t.Errorf("the step saw %q, %v", seen, err)
	}
}
