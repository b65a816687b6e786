package builtin

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/plugins/sdk"
)

var germanEnglish = sdk.Languages{Source: "de", Target: "en"}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func textFile(t *testing.T, lines ...string) string {
	path := filepath.Join(t.TempDir(), "text")
	must(t, corpus.WriteLines(path, lines))
	return path
}

func readLines(t *testing.T, dir, name string) []string {
	t.Helper()
	lines, err := corpus.ReadLines(filepath.Join(dir, name))
	must(t, err)
	return lines
}

func plan(t *testing.T, kind protocol.Kind, name string, options protocol.Values, inputs ...string) (protocol.Plan, error) {
	with := germanEnglish // the languages of a second corpus are its name, if that is a pair
	if source, target, isPair := strings.Cut(fmt.Sprint(options["with"]), "-"); isPair {
		with = sdk.Languages{Source: source, Target: target}
	}
	referents := map[string]sdk.Referent{"with": {Languages: with}, "domain": {Languages: germanEnglish}}
	return sdk.NewService(Components()...).Plan(t.Context(),
		protocol.PlanRequest{Kind: kind, Component: name, Languages: germanEnglish, Options: options, Inputs: inputs, Referents: referents})
}

// runSteps plans a component and runs its steps as a host would. It returns the folder of the last.
func runSteps(t *testing.T, kind protocol.Kind, name string, options protocol.Values, inputs map[string]sdk.Input) (dir string) {
	t.Helper()
	planned, err := plan(t, kind, name, options, slices.Sorted(maps.Keys(inputs))...)
	must(t, err)
	inputs = maps.Clone(inputs)
	for _, step := range planned.Steps {
		dir = t.TempDir()
		task := protocol.Task{Kind: kind, Component: name, Languages: germanEnglish, Operation: step.Operation,
			Options: step.Options, Inputs: map[string]sdk.Input{}, Dir: dir}
		for _, input := range step.Inputs {
			task.Inputs[input] = inputs[input]
		}
		must(t, sdk.NewService(Components()...).Run(t.Context(), task, protocol.Monitor{}))
		inputs[step.Name] = sdk.Input{Path: dir}
	}
	return dir
}

func TestOptionsHaveHelpAndValidDefaults(t *testing.T) {
	components, err := sdk.NewService(Components()...).Describe(t.Context())
	must(t, err)
	for _, c := range components {
		given, needsSystems := protocol.Values{}, false
		for _, option := range c.Options {
			if option.Help == "" {
				t.Errorf("%s: %s has no help", c.Name, option.Key)
			}
			if option.Type.IsReference() && option.Default == nil {
				given[option.Key], needsSystems = "other", needsSystems || option.Type == protocol.System
			}
		}
		if needsSystems { // the conformance suite plans these, with real parents
			continue
		}
		if with, ok := map[string]string{"wrong-language-source": "fr-en", "wrong-language-target": "de-fr"}[c.Name]; ok {
			given["with"] = with
		}
		_, err := plan(t, c.Kind, c.Name, given, sdk.Train, sdk.Dev)
		must(t, err)
		for preset := range c.Presets {
			_, err := plan(t, c.Kind, c.Name, protocol.Values{protocol.PresetKey: preset}, sdk.Train, sdk.Dev)
			must(t, err)
		}
	}
}
