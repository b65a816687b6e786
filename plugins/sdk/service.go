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
	if checker, ok := value.(Checker); ok {
		if err := checker.Check(); err != nil {
			return protocol.Plan{}, err
		}
	}
	// From here on, references are inputs, and the preset has done its work.
	request.Inputs = slices.Clone(request.Inputs)
	delete(request.Options, protocol.PresetKey)
	for _, option := range c.description.Options {
		if !option.Type.IsReference() {
			continue
		}
		if request.Options[option.Key] != "" && !slices.Contains(request.Inputs, option.Key) {
			request.Inputs = append(request.Inputs, option.Key)
		}
		delete(request.Options, option.Key)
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
	return func(_ any, request protocol.PlanRequest) (protocol.Plan, error) {
		step := protocol.Step{Name: operation, Operation: operation, Options: request.Options, Inputs: request.Inputs,
			Resources: Resources{Threads: 1}}
		return protocol.Plan{Steps: []protocol.Step{step}}, nil
	}
}

func (s service) Run(ctx context.Context, task protocol.Task, monitor protocol.Monitor) error {
	c, err := s.find(task.Kind, task.Component)
	if err != nil {
		return err
	}
	options := protocol.Values{}
	maps.Copy(options, task.Options)
	for key, input := range task.Inputs {
		if option, _ := c.description.Option(key); option.Type == protocol.File {
			options[key] = input.Path
		}
	}
	value, err := c.options.fill(options)
	if err != nil {
		return err
	}
	job, finish := startJob(ctx, task, monitor)
	defer finish()
	return c.run(ctx, value, job)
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
