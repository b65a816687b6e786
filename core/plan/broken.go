package plan

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tandem-mt/tandem/core/protocol"
)

// A plugin that does not start, or dies while it plans, fails the steps that would have been its own, and
// keeps no other from running. A dry run refuses it, because it is there to check the whole config.

// faults returns the errors of the plugins that did not start.
func (c *catalog) faults() (errs []error) {
	for _, name := range slices.Sorted(maps.Keys(c.broken)) {
		errs = append(errs, c.broken[name])
	}
	return errs
}

// standIn returns a component that a broken plugin may have had. It takes any options.
func (c *catalog) standIn(kind protocol.Kind, name string) *component {
	fault := c.broken[name]
	if fault == nil {
		fault = errors.Join(c.faults()...)
	}
	return &component{Kind: kind, Name: name, plugin: Plugin{Identity: "broken"}, fault: fault}
}

// died tells a plugin that is gone from one that has refused a request.
func (b *builder) died(u *use) bool {
	_, err := u.service.Describe(b.ctx)
	return err != nil && b.ctx.Err() == nil && !b.options.DryRun
}

// failingPlan stands for the plan of a component with a fault. No result has the keys of its steps.
func (u *use) failingPlan() protocol.Plan {
	step := func(name string, inputs ...string) protocol.Step {
		return protocol.Step{Name: name, Operation: name, Inputs: inputs, Resources: protocol.Resources{Threads: 1},
			Options: protocol.Values{"not planned": fmt.Sprint(u.options)}}
	}
	return protocol.Plan{Steps: []protocol.Step{step(string(u.Kind), slices.Sorted(maps.Keys(u.inputs))...)}, Decode: step("decode", protocol.Model, protocol.Test)}
}
