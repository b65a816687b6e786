package sdk_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/plugins/sdk"
)

type mixer struct {
	sdk.Engine
	Loss    sdk.Losses   `toml:"loss"`
	Members []sdk.System `toml:"members"`
	Lists   []sdk.File   `toml:"lists"`
	seen    *string
}

type nearTeacher struct {
	Alpha   float64    `toml:"alpha"`
	Teacher sdk.System `toml:"teacher"`
}

func (m mixer) Plan(setup sdk.Setup) ([]sdk.Step, error) {
	if use := m.Loss[0]; setup.Referents[use.Input("teacher")].Engine != "nmt" {
		return nil, &sdk.OptionError{Key: use.Input("teacher"), Reason: "is not neural"}
	}
	return []sdk.Step{{Name: "first", Inputs: setup.List("members")}, {Name: "second", Options: []string{sdk.AllOptions}, Inputs: setup.List("lists")}}, nil
}

func (m mixer) Train(_ context.Context, job *sdk.Job) error {
	use := m.Loss[0]
	*m.seen = fmt.Sprint(use.Weight, use.Native.(*nearTeacher).Alpha, job.Inputs[use.Input("teacher")].Path, m.Lists)
	return nil
}

func TestLossesAndListsReachTheStepsThatDeclareThem(t *testing.T) {
	var seen string
	service := sdk.NewService(sdk.NewEngine("mixer", "", mixer{seen: &seen}), sdk.NewNativeLoss("near", "", nearTeacher{Alpha: 0.1}))
	lossRequest := protocol.PlanRequest{Kind: protocol.Loss, Component: "near", Options: protocol.Values{"teacher": "general"}}
	lossPlan, err := service.Plan(t.Context(), lossRequest)
	if err != nil {
		t.Fatal(err)
	}
	request := protocol.PlanRequest{Kind: protocol.Engine, Component: "mixer", Options: protocol.Values{"members": []any{"a", "b"}, "lists": "words"},
		Losses: map[string][]protocol.LossUse{"loss": {protocol.NewLossUse(lossRequest, lossPlan, 2, "", protocol.Program{})}}}
	_, err = service.Plan(t.Context(), request)
	if fault, ok := errors.AsType[*sdk.OptionError](err); !ok || fault.Key != "loss.0.teacher" {
		t.Errorf("got %v", err)
	}

	request.Referents = map[string]sdk.Referent{"loss.0.teacher": {Engine: "nmt"}}
	plan, err := service.Plan(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	first, second := plan.Steps[0], plan.Steps[1]
	if !slices.Equal(first.Inputs, []string{"members.0", "members.1"}) || first.Losses != nil || len(second.Options) > 0 ||
		!slices.Equal(second.Inputs, []string{"lists.0", "loss.0.teacher"}) || !slices.Equal(second.Losses, []string{"loss"}) {
		t.Errorf("got %+v", plan.Steps)
	}
	err = service.Run(t.Context(), protocol.Task{Kind: protocol.Engine, Component: "mixer", Operation: "second", Losses: request.Losses,
		Inputs: map[string]sdk.Input{"lists.0": {Path: "/words"}, "loss.0.teacher": {Path: "/general"}}}, protocol.Monitor{})
	if want := "2 0.1/general[/words]"; err != nil || seen != want {
		t.Errorf("got %q, %v; want %q", seen, err, want)
	}
}
