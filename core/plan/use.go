package plan

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/tandem-mt/tandem/core/config"
	"github.com/tandem-mt/tandem/core/protocol"
)

// use is one application of a component.
type use struct {
	*component
	table     config.Table // for errors
	languages protocol.Languages
	options   protocol.Values
	given     []string // the options that the config sets
	losses    map[string][]protocol.LossUse
	lossFault error            // of a loss whose plugin could not plan it
	inputs    map[string]input // what the host supplies
	linked    map[string]input // by reference options
	referents map[string]protocol.Referent
	parents   []*Selection // the systems that its options name; nil stands for a model folder
}

// configure checks and completes the options in the use's table, which may also hold the given keys of the host.
func (u *use) configure(seed any, hostKeys ...string) (err error) {
	own := u.table.Without(slices.Concat(hostKeys, u.lossKeys())...)
	for key := range own.Flat() {
		if _, known := u.Option(key); known {
			u.given = append(u.given, key)
		}
	}
	for _, key := range u.lossKeys() {
		if u.table.Has(key) {
			u.given = append(u.given, key)
		}
	}
	slices.Sort(u.given)
	u.options, err = u.resolve(own, seed, hostKeys...)
	return err
}

func (u *use) request() protocol.PlanRequest {
	return protocol.PlanRequest{Kind: u.Kind, Component: u.Name, Languages: u.languages, Options: u.options, Given: u.given,
		Losses: u.losses, Inputs: slices.Sorted(maps.Keys(u.inputs)), Referents: u.referents}
}

// ask returns the plugin's plan.
func (b *builder) ask(u *use) (protocol.Plan, error) {
	if u.fault != nil {
		return u.failingPlan(), nil
	}
	request := u.request()
	id := requestID(request)
	plan, known := b.catalog.plans[id]
	if known {
		return plan, nil
	}
	plan, err := u.service.Plan(b.ctx, request)
	if err != nil && b.died(u) {
		u.fault = err
		return u.failingPlan(), nil
	}
	if err != nil {
		return plan, u.locate(err)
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

func (u *use) step(name string, planned protocol.Step, available map[string]input) (_ *Step, err error) {
	plugin, fault := u.plugin, u.fault
	if planned.Resources.GPUs > 0 && plugin.OnGPU != nil {
		if plugin, err = plugin.OnGPU(); err != nil {
			return nil, err
		}
	}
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
	for _, key := range planned.Losses {
		if step.losses == nil {
			step.losses = map[string][]protocol.LossUse{}
		}
		step.losses[key], fault = u.losses[key], cmp.Or(fault, u.lossFault)
	}
	step.recipe.Losses = keyed(step.losses)
	step.run = func(ctx context.Context, task protocol.Task, monitor protocol.Monitor) error {
		if fault != nil {
			return fault
		}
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

// named yields the name of each input that an option stands for, with what the config calls it.
func (u *use) named(option protocol.Option) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		value := u.options[option.Key]
		for i, input := range option.Inputs(value) {
			name, _ := value.(string)
			if option.List {
				name, _ = value.([]any)[i].(string)
			}
			if !yield(input, name) {
				return
			}
		}
	}
}

// linkOptions turns the reference options that are set into inputs.
func (b *builder) linkOptions(v *config.Variant, u *use) (err error) {
	u.linked, u.referents = map[string]input{}, map[string]protocol.Referent{}
	for _, option := range u.Options {
		for key, name := range u.named(option) {
			switch option.Type {
			case protocol.Corpus:
				var d *dataset
				if d, err = b.dataset(v, u.table, option.Key, name); err == nil {
					u.linked[key] = d.facing(u.languages)
					u.referents[key] = protocol.Referent{Languages: u.linked[key].languages}
				}
			case protocol.System:
				var model Artifact
				model, u.referents[key], err = b.model(v, u, option.Key, name)
				u.linked[key] = input{path: model}
			}
			if err != nil {
				return err
			}
		}
	}
	return b.linkFiles(u)
}

// model returns the model that a use names under key: a system's, or else a folder's.
func (b *builder) model(v *config.Variant, u *use, key, name string) (Artifact, protocol.Referent, error) {
	choice, _ := v.Link(config.System, name)
	if choice == nil {
		u.parents = append(u.parents, nil)
		return b.modelFolder(u.table, key, name)
	}
	selection, err := b.translator(choice, u.table, key)
	if err != nil {
		return Artifact{}, protocol.Referent{}, err
	}
	u.parents = append(u.parents, selection)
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
		for key, path := range u.named(option) {
			t, err := found(u.table, option.Key, b.config.Resolve(path))
			if err != nil {
				return err
			}
			t.blame = blamer(u.table, option.Key)
			linked[key] = input{path: b.text(t)}
		}
	}
	u.linked = linked
	return nil
}
