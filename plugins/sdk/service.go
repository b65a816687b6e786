package sdk

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/tandem-mt/tandem/core/protocol"
)

// NewService offers components in this process, as [Serve] does to another.
func NewService(components ...Component) protocol.Service { return service(components) }

type service []Component

func (s service) find(kind protocol.Kind, name string) (Component, error) {
	i := slices.IndexFunc(s, func(c Component) bool { return c.description.Kind == kind && c.description.Name == name })
	if i < 0 {
		return Component{}, fmt.Errorf("the plugin has no %s named %q", kind, name)
	}
	return s[i], s[i].fault()
}

func (c Component) fault() error {
	if c.err != nil {
		return fmt.Errorf("%s %s: %w", c.description.Kind, c.description.Name, c.err)
	}
	return nil
}

func (s service) Describe(context.Context) ([]protocol.Component, error) {
	var descriptions []protocol.Component
	for _, c := range s {
		if err := c.fault(); err != nil {
			return nil, err
		}
		descriptions = append(descriptions, c.description)
	}
	return descriptions, nil
}

func (s service) Plan(_ context.Context, request protocol.PlanRequest) (protocol.Plan, error) {
	c, err := s.find(request.Kind, request.Component)
	if err != nil {
		return protocol.Plan{}, err
	}
	if request.Options, err = c.description.Resolve(request.Options); err != nil {
		return protocol.Plan{}, err
	}
	value, err := c.options.fill(request.Options)
	if err != nil {
		return protocol.Plan{}, err
	}
	if err := s.fillLosses(c, value, request.Losses, nil); err != nil {
		return protocol.Plan{}, err
	}
	if checker, ok := value.(Checker); ok {
		if err := checker.Check(); err != nil {
			return protocol.Plan{}, err
		}
	}
	// From here on, references are inputs, and the preset has done its work.
	delete(request.Options, protocol.PresetKey)
	for _, option := range c.description.Options {
		request.Inputs = union(request.Inputs, option.Inputs(request.Options[option.Key])...)
		request.Inputs = union(request.Inputs, lossInputs(option.Key, request.Losses[option.Key])...)
		if option.Type.IsReference() {
			delete(request.Options, option.Key)
		}
	}
	if checker, ok := value.(SetupChecker); ok {
		if err := checker.CheckSetup(newSetup(request)); err != nil {
			return protocol.Plan{}, err
		}
	}
	return c.plan(value, request)
}

// planOneStep plans a component that does all its work in one step, which reads everything.
func planOneStep(operation string) func(any, protocol.PlanRequest) (protocol.Plan, error) {
	return func(value any, request protocol.PlanRequest) (protocol.Plan, error) {
		step := protocol.Step{Name: operation, Operation: operation, Options: request.Options, Inputs: request.Inputs,
			Resources: Resources{Threads: 1}}
		if demanding, ok := value.(Demanding); ok {
			step.Resources = demanding.Resources()
		}
		return protocol.Plan{Steps: []protocol.Step{step}}, nil
	}
}

func (s service) Run(ctx context.Context, task protocol.Task, monitor protocol.Monitor) error {
	c, err := s.find(task.Kind, task.Component)
	if err != nil {
		return err
	}
	if c.run == nil {
		return fmt.Errorf("the %s %s has no step to run", task.Kind, task.Component)
	}
	value, err := c.instance(task.Options, task.Inputs)
	if err != nil {
		return err
	}
	job, finish := startJob(ctx, task, monitor)
	defer finish()
	if err := s.fillLosses(c, value, task.Losses, job); err != nil {
		return err
	}
	return c.run(ctx, value, job)
}

// instance returns the component's value for a step, with the paths of its inputs in the [File] options.
func (c Component) instance(given protocol.Values, inputs map[string]Input) (any, error) {
	options := protocol.Values{}
	maps.Copy(options, given)
	for _, option := range c.description.Options {
		if option.Type != protocol.File {
			continue
		}
		if input, ok := inputs[option.Key]; ok {
			options[option.Key] = input.Path
		}
		var paths []any
		for _, item := range list(inputs, option.Key) {
			paths = append(paths, item.Path)
			options[option.Key] = paths
		}
	}
	return c.options.fill(options)
}

func (s service) Translate(ctx context.Context, request protocol.TranslateRequest) (protocol.Translator, error) {
	c, err := s.find(protocol.Engine, request.Engine)
	if err != nil {
		return nil, err
	}
	options, err := c.description.Decoder().Resolve(request.Options)
	if err != nil {
		return nil, err
	}
	value, err := c.options.fill(options)
	if err != nil {
		return nil, err
	}
	return openTranslator(ctx, request.Engine, value.(Engine), Model{
		Dir: request.Model, Languages: request.Languages, NBest: request.NBest, Threads: request.Threads, Log: request.Log})
}
