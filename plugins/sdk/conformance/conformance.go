// Package conformance checks that a plugin's components keep the promises on which Tandem's results rest:
// that they are deterministic, keep the order of their input, do not depend on its batches and, for
// a loss, give the right derivatives and save their whole state. It runs them on a small made-up corpus.
package conformance

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/protocol/process"
)

// Suite says what to check.
type Suite struct {
	// Program starts the plugin, anew for each step. If it is zero, Service is checked in this process.
	Program protocol.Program
	Service protocol.Service
	// Only, if not empty, names the components to check.
	Only []string
	// Options, if not nil, returns the options to give a component. A file is given by its path and a corpus by
	// the prefix of its plain .de and .en files; a corpus that is required and not given is a made-up one.
	// A system is a model folder, or the name of an engine of the plugin, which is then trained; see [Reverse].
	Options func(protocol.Component) (protocol.Values, error)
	// Finish, if not nil, completes a model folder as the host would.
	Finish func(model protocol.Task) error
}

// Reverse follows the name of an engine, to ask for a system from the target language to the source language.
const Reverse = ":reverse"

// Result is the outcome of one check of one component.
type Result struct {
	Kind      protocol.Kind
	Component string
	Check     string
	Err       error  // nil if it passed
	Skipped   string // why it does not apply, if it does not
}

// T is the part of [testing.T] that [Test] needs.
type T interface {
	Helper()
	Context() context.Context
	Errorf(format string, args ...any)
}

// Test checks every component of a service, such as sdk.NewService returns, with these options.
func Test(t T, service protocol.Service, options ...map[string]any) {
	t.Helper()
	for i := range max(1, len(options)) {
		suite := Suite{Service: service}
		if len(options) > 0 {
			suite.Options = func(protocol.Component) (protocol.Values, error) { return options[i], nil }
		}
		err := suite.Run(t.Context(), func(r Result) {
			if r.Err != nil {
				t.Errorf("%s %s: %s: %v", r.Kind, r.Component, r.Check, r.Err)
			}
		})
		if err != nil {
			t.Errorf("%v", err)
		}
	}
}

// Run reports each result as it comes. The error says why nothing, or not everything, could be checked.
func (s Suite) Run(ctx context.Context, report func(Result)) (err error) {
	r := &run{Suite: s, ctx: ctx, models: map[string]string{}}
	if r.dir, err = os.MkdirTemp("", "tandem-check"); err != nil {
		return err
	}
	defer os.RemoveAll(r.dir)
	if err := r.with(func(service protocol.Service) (err error) {
		r.components, err = service.Describe(ctx)
		return err
	}); err != nil {
		return err
	}
	var names []string
	for _, c := range r.components {
		names = append(names, c.Name)
	}
	for _, name := range s.Only {
		if !slices.Contains(names, name) {
			return fmt.Errorf("the plugin has no component %q%s", name, protocol.Suggest(name, names))
		}
	}
	if len(names) == 0 {
		return errors.New("the plugin has no components")
	}
	for i, c := range r.components {
		if len(s.Only) > 0 && !slices.Contains(s.Only, c.Name) {
			continue
		}
		u := &use{run: r, Component: c, report: report}
		if slices.ContainsFunc(r.components[:i], func(o protocol.Component) bool { return o.Kind == c.Kind && o.Name == c.Name }) {
			u.check("options", errors.New("two components have this name"))
		} else if u.check("options", u.prepare()) {
			u.checkKind()
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return nil
}

// run is a suite at work.
type run struct {
	Suite
	ctx        context.Context
	dir        string
	components []protocol.Component
	models     map[string]string // folders, by engine and direction; empty while it trains
}

// with calls f with a new instance of the plugin.
func (r *run) with(f func(protocol.Service) error) error {
	if len(r.Program.Command) == 0 {
		return f(r.Service)
	}
	plugin, err := process.Start(r.ctx, r.Program)
	if err != nil {
		return err
	}
	defer plugin.Close()
	return f(plugin)
}

// The checks that several kinds have.
const (
	works       = "results"
	determinism = "determinism"
	order       = "order"
	batching    = "batch independence"
)

// check reports a result, and whether it passed.
func (u *use) check(name string, err error) bool {
	if u.ctx.Err() == nil {
		u.report(Result{Kind: u.Kind, Component: u.Name, Check: name, Err: err})
	}
	return err == nil
}

func (u *use) skip(name, why string) {
	u.report(Result{Kind: u.Kind, Component: u.Name, Check: name, Skipped: why})
}

func (u *use) checkKind() {
	switch u.Kind {
	case protocol.Loss:
		u.checkLoss()
	case protocol.Filter:
		u.checkFilter()
	case protocol.Noise:
		u.checkNoise()
	case protocol.Metric:
		u.checkMetric()
	case protocol.Engine:
		u.checkEngine()
	default:
		u.check(works, errors.New("this Tandem does not know the kind"))
	}
}

// same tells how two lists of results for the same items differ, unless err has kept them from being made.
func same[Item any, R comparable](items []Item, want, got []R, err error, when string) error {
	if err != nil {
		return err
	} else if len(got) != len(want) {
		return fmt.Errorf("there were %d results, and %s %d", len(want), when, len(got))
	}
	for i := range want {
		if got[i] != want[i] {
			return fmt.Errorf("%.80q gave %+v, and %s %+v", any(items[i]), want[i], when, got[i])
		}
	}
	return nil
}
