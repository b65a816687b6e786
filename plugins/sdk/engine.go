package sdk

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tandem-mt/tandem/core/protocol"
)

// Engine trains models and translates with them. Options under the key "decode" matter to
// translating alone, so that changing them retrains nothing.
type Engine interface {
	// Plan lists the steps that train a system, each after those that it reads. The folder of the last
	// is the model, and must hold all that Open needs. Plan sees every option and reads no file.
	Plan(setup Setup) ([]Step, error)
	// Train carries out job.Step. It sees the options that the step declared; the others are zero.
	// Its result must not depend on the number of threads.
	Train(ctx context.Context, job *Job) error
	// Open loads a model. It sees the decode options; the others are zero.
	Open(ctx context.Context, model Model) (Translator, error)
}

// Setup is what a config gives a component, beside its options.
type Setup struct {
	Languages Languages
	// Inputs lists [Train] and [Dev] if they are given, and the keys of [Corpus], [System] and [File] options that are set.
	// An engine that needs no training corpus just leaves Train out of its steps.
	Inputs []string
	// Given lists the keys that the config set, as opposed to those that have a default or a preset's value.
	Given []string
	// Referents describes what the [Corpus] and [System] options that are set refer to, by their keys.
	Referents map[string]Referent
}

func newSetup(request protocol.PlanRequest) Setup {
	return Setup{Languages: request.Languages, Inputs: request.Inputs, Given: request.Given, Referents: request.Referents}
}

// Has reports whether the system has the named input.
func (s Setup) Has(input string) bool { return slices.Contains(s.Inputs, input) }

// List returns the names of the inputs that are the items of a list of references. List(Train) gives
// the parts of a training corpus that the config gives as a list of several.
func (s Setup) List(key string) (names []string) {
	for s.Has(protocol.Item(key, len(names))) {
		names = append(names, protocol.Item(key, len(names)))
	}
	return names
}

// Step is a part of training. It is rerun only when something that it declares has changed.
type Step struct {
	Name string
	// Options lists the keys that the step reads. A table's key, such as "lm", stands for all in it,
	// and [AllOptions] for all but the decode options.
	Options []string
	// Inputs lists the earlier steps and the [Setup] inputs that it reads.
	Inputs []string
	// Given lists keys of which the step must know whether the config set them. Those that it did are in [Job.Given].
	Given     []string
	Resources Resources
}

// givenKey carries [Step.Given] among a step's options, where no declared key can be its like.
const givenKey = "(given)"

// AllOptions in [Step.Options] stands for every training option.
const AllOptions = "*"

// decodeStep is the name of the step that translates a file.
const decodeStep = "decode"

// Preset is a named set of defaults: a value of the engine's own type.
type Preset struct {
	Name    string
	Options Engine
}

// NewEngine declares an engine. With presets it has the option "preset", whose default is the one
// that equals defaults; if none does, defaults becomes the preset "default".
func NewEngine(name, help string, defaults Engine, presets ...Preset) Component {
	c := newComponent(protocol.Engine, name, help, defaults)
	c.plan = func(value any, request protocol.PlanRequest) (protocol.Plan, error) {
		return planEngine(value.(Engine), c.description, request)
	}
	c.run = func(ctx context.Context, value any, job *Job) error {
		if job.Step == decodeStep {
			return decode(ctx, value.(Engine), job)
		}
		return value.(Engine).Train(ctx, job)
	}
	if c.err == nil && len(presets) > 0 {
		c.err = c.addPresets(presets)
	}
	return c
}

func (c *Component) addPresets(presets []Preset) error {
	option := protocol.Option{Key: protocol.PresetKey, Type: protocol.String, Help: "named set of defaults, which any other key overrides"}
	c.description.Presets = map[string]protocol.Values{}
	for _, preset := range presets {
		changes, err := c.options.changes(preset.Options)
		if err != nil {
			return fmt.Errorf("preset %s: %w", preset.Name, err)
		}
		if len(changes) == 0 && option.Default == nil {
			option.Default = preset.Name
		}
		c.description.Presets[preset.Name] = changes
		option.Choices = append(option.Choices, preset.Name)
	}
	if option.Default == nil {
		option.Default, option.Choices = "default", append(option.Choices, "default")
	}
	c.description.Options = slices.Insert(c.description.Options, 0, option)
	return nil
}

func planEngine(engine Engine, description protocol.Component, request protocol.PlanRequest) (protocol.Plan, error) {
	steps, err := engine.Plan(newSetup(request))
	if err != nil {
		return protocol.Plan{}, err
	}
	if len(steps) == 0 {
		return protocol.Plan{}, fmt.Errorf("engine %s planned no steps", request.Component)
	}
	training, decoding := protocol.Values{}, protocol.Values{}
	for key, value := range request.Options {
		if strings.HasPrefix(key, protocol.DecodePrefix) {
			decoding[key] = value
		} else {
			training[key] = value
		}
	}
	for _, option := range description.Options {
		if option.Type == protocol.Losses {
			training[option.Key] = request.Losses[option.Key]
		}
	}
	plan := protocol.Plan{Decode: protocol.Step{
		Name: decodeStep, Operation: decodeStep, Options: decoding, Inputs: []string{protocol.Model, protocol.Test}}}
	for _, input := range request.Inputs {
		if strings.HasPrefix(input, protocol.DecodePrefix) {
			plan.Decode.Inputs = append(plan.Decode.Inputs, input)
		}
	}
	known := slices.Clone(request.Inputs)
	for _, step := range steps {
		planned, err := step.resolve(training, known)
		if err != nil {
			return protocol.Plan{}, fmt.Errorf("engine %s, step %q: %w", request.Component, step.Name, err)
		}
		var given []any
		for _, key := range step.Given {
			if slices.Contains(request.Given, key) {
				given = append(given, key)
				planned.Options[givenKey] = given
			}
		}
		plan.Steps = append(plan.Steps, planned)
		known = append(known, step.Name)
	}
	return plan, nil
}

// resolve picks the step's options and losses, and checks its inputs against the names known so far.
func (s Step) resolve(options protocol.Values, known []string) (protocol.Step, error) {
	step := protocol.Step{Name: s.Name, Operation: s.Name, Options: protocol.Values{}, Inputs: s.Inputs, Resources: s.Resources}
	if slices.Contains([]string{"", decodeStep, Train, Dev}, s.Name) || slices.Contains(known, s.Name) {
		return step, errors.New("the name is empty or taken")
	}
	for _, input := range s.Inputs {
		switch {
		case slices.Contains(known, input):
		case input == Train || input == Dev:
			return step, &OptionError{Key: input, Reason: "is required by this engine"}
		default:
			return step, fmt.Errorf("its input %q is neither given nor an earlier step", input)
		}
	}
	for _, name := range s.Options {
		found := name == AllOptions
		for key, value := range options {
			if name == AllOptions || key == name || strings.HasPrefix(key, name+".") {
				step.Options[key], found = value, true
			}
		}
		if !found {
			return step, fmt.Errorf("%q is no training option", name)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(step.Options)) {
		uses, areLosses := step.Options[key].([]protocol.LossUse)
		if areLosses {
			delete(step.Options, key)
		}
		if len(uses) > 0 {
			step.Losses, step.Inputs = append(step.Losses, key), union(step.Inputs, lossInputs(key, uses)...)
		}
	}
	return step, nil
}
