package plan

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/tandem-mt/tandem/core/config"
	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/store"
)

// use is one application of a component.
type use struct {
	*component
	table     config.Table // for errors
	languages protocol.Languages
	options   protocol.Values
	inputs    map[string]input // what the host supplies
	linked    map[string]input // by reference options
}

// ask returns the plugin's plan.
func (b *builder) ask(u *use) (protocol.Plan, error) {
	request := protocol.PlanRequest{Kind: u.Kind, Component: u.Name, Languages: u.languages, Options: u.options,
		Inputs: slices.Sorted(maps.Keys(u.inputs))}
	id := store.Hash(request)
	plan, known := b.catalog.plans[id]
	if known {
		return plan, nil
	}
	plan, err := u.service.Plan(b.ctx, request)
	if err != nil {
		return plan, locate(u.table, err)
	} else if len(plan.Steps) == 0 {
		return plan, fmt.Errorf("plugin %s planned no step for the %s %s", u.plugin.Name, u.Kind, u.Name)
	}
	b.catalog.plans[id] = plan
	return plan, nil
}

// apply adds the steps of a use, and returns the last, whose work finish completes and checks.
func (b *builder) apply(u *use, name func(step string) string, finish func(protocol.Task) error) (*Step, error) {
	plan, err := b.ask(u)
	if err != nil {
		return nil, err
	}
	available := maps.Clone(u.inputs)
	maps.Copy(available, u.linked)
	var last *Step
	for i, planned := range plan.Steps {
		step, err := u.step(name(planned.Name), planned, available)
		if err != nil {
			return nil, err
		}
		if i == len(plan.Steps)-1 {
			step.recipe.Model = u.Kind == protocol.Engine
			step.then(u.plugin, finish)
		}
		last = b.add(step)
		available[planned.Name] = input{path: Artifact{step: last}}
	}
	return last, nil
}

func (u *use) step(name string, planned protocol.Step, available map[string]input) (*Step, error) {
	plugin := u.plugin
	step := &Step{Name: name, Resources: planned.Resources, inputs: map[string]input{},
		recipe: recipe{Plugin: plugin.Identity, Kind: u.Kind, Component: u.Name, Languages: u.languages,
			Operation: planned.Operation, Options: planned.Options}}
	for _, key := range planned.Inputs {
		in, ok := available[key]
		if !ok {
			return nil, u.table.Errorf("", "the %s %s needs %s", u.Kind, u.Name, key)
		}
		step.inputs[key] = in
	}
	step.run = func(ctx context.Context, task protocol.Task, monitor protocol.Monitor) error {
		service, stop, err := plugin.Start(ctx)
		if err != nil {
			return err
		}
		defer stop()
		return service.Run(ctx, task, monitor)
	}
	return step, nil
}

// then has finish look at what the plugin wrote before it is stored.
func (s *Step) then(plugin Plugin, finish func(protocol.Task) error) {
	run := s.run
	s.run = func(ctx context.Context, task protocol.Task, monitor protocol.Monitor) error {
		if err := run(ctx, task, monitor); err != nil {
			return err
		} else if err := finish(task); err != nil {
			return fmt.Errorf("plugin %s left no usable result: %w", plugin.Name, err)
		}
		return nil
	}
}

// linkOptions turns the reference options that are set into inputs.
func (b *builder) linkOptions(v *config.Variant, u *use) (err error) {
	u.linked = map[string]input{}
	for _, option := range u.Options {
		names := u.table.Texts(option.Key)
		switch {
		case !option.Type.IsReference() || len(names) == 0 || slices.Contains(names, ""):
		case option.Type == protocol.Corpus:
			var d *dataset
			if d, err = b.concatenate(v, u.table, option.Key, nil); err == nil {
				u.linked[option.Key] = d.facing(u.languages)
			}
		case len(names) > 1:
			err = u.table.Errorf(option.Key, "want one system")
		default:
			var selection *Selection
			choice, _ := v.Link(config.System, names[0])
			if selection, err = b.selection(choice); err == nil {
				u.linked[option.Key] = input{path: selection.Model}
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
