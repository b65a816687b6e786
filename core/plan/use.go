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
	referents map[string]protocol.Referent
}

// ask returns the plugin's plan.
func (b *builder) ask(u *use) (protocol.Plan, error) {
	request := protocol.PlanRequest{Kind: u.Kind, Component: u.Name, Languages: u.languages, Options: u.options,
		Inputs: slices.Sorted(maps.Keys(u.inputs)), Referents: u.referents}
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
	u.linked, u.referents = map[string]input{}, map[string]protocol.Referent{}
	for _, option := range u.Options {
		names := u.table.Texts(option.Key)
		switch {
		case option.Type != protocol.Corpus && option.Type != protocol.System || len(names) == 0 || slices.Contains(names, ""):
		case option.Type == protocol.Corpus:
			var d *dataset
			if d, err = b.concatenate(v, u.table, option.Key, nil); err == nil {
				u.linked[option.Key] = d.facing(u.languages)
				u.referents[option.Key] = protocol.Referent{Languages: u.linked[option.Key].languages}
			}
		case len(names) > 1:
			err = u.table.Errorf(option.Key, "want one system")
		default:
			var model Artifact
			model, u.referents[option.Key], err = b.model(v, u.table, option.Key)
			u.linked[option.Key] = input{path: model}
		}
		if err != nil {
			return err
		}
	}
	return b.linkFiles(u)
}

// model returns the model that a table names under key: a system's, or else a folder's.
func (b *builder) model(v *config.Variant, table config.Table, key string) (Artifact, protocol.Referent, error) {
	choice, _ := v.Link(config.System, table.Texts(key)[0])
	if choice == nil {
		return b.modelFolder(table, key)
	}
	selection, err := b.translator(choice, table, key)
	if err != nil {
		return Artifact{}, protocol.Referent{}, err
	}
	first := selection.Candidates[0]
	referent := protocol.Referent{Languages: first.Languages(), Engine: first.Engine()}
	if slices.ContainsFunc(selection.Candidates, func(s *System) bool { return s.Engine() != referent.Engine }) {
		referent.Engine = ""
	}
	return selection.Model, referent, nil
}

// linkFiles turns the file options that are set into inputs.
func (b *builder) linkFiles(u *use) error {
	linked := map[string]input{} // a copied use shares the old map
	maps.Copy(linked, u.linked)
	for _, option := range u.Options {
		if option.Type != protocol.File {
			continue
		}
		delete(linked, option.Key)
		if path, _ := u.options[option.Key].(string); path != "" {
			t, err := found(u.table, option.Key, b.config.Resolve(path))
			if err != nil {
				return err
			}
			t.blame = blamer(u.table, option.Key)
			linked[option.Key] = input{path: b.text(t)}
		}
	}
	u.linked = linked
	return nil
}
