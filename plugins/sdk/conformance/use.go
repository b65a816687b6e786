package conformance

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/tandem-mt/tandem/core/protocol"
)

// use is a component with its options and its plan.
type use struct {
	*run
	protocol.Component
	report  func(Result)
	request protocol.PlanRequest
	linked  map[string]protocol.Input // by reference options
	plan    protocol.Plan
	reverse bool // it is an engine that trains from the target language
}

func (u *use) direction() protocol.Languages {
	if u.reverse {
		return protocol.Languages{Source: languages().Target, Target: languages().Source}
	}
	return languages()
}

func hostInputs(kind protocol.Kind) []string {
	return map[protocol.Kind][]string{
		protocol.Engine: {protocol.Dev, protocol.Train},
		protocol.Metric: {protocol.Baseline, protocol.BaselineTrain, protocol.Output, protocol.Test, protocol.Train},
		protocol.Noise:  {protocol.Clean},
		protocol.Filter: {protocol.Unfiltered},
	}[kind]
}

// prepare plans the component. A made-up corpus is offered in each pair of languages until one is accepted,
// and an input that is refused is left out.
func (u *use) prepare() (err error) {
	given := protocol.Values{}
	if u.Suite.Options != nil {
		values, err := u.Suite.Options(u.Component)
		if err != nil {
			return err
		}
		maps.Copy(given, values)
	}
	offers := []protocol.Languages{languages(), {Source: "de", Target: "fr"}, {Source: "fr", Target: "en"}}
	inputs := hostInputs(u.Kind)
	for {
		if err = u.link(given, offers[0]); err == nil {
			u.request.Inputs = inputs
			u.plan, err = u.ask()
		}
		var blamed protocol.Option
		if fault, ok := errors.AsType[*protocol.OptionError](err); ok {
			if i := slices.Index(inputs, fault.Key); i >= 0 { // an engine that does not train
				inputs = slices.Delete(inputs, i, i+1)
				continue
			}
			blamed, _ = u.Option(fault.Key)
		}
		if blamed.Type == protocol.System && u.Kind == protocol.Loss && given[blamed.Key] == nil {
			given[blamed.Key] = madeUp // a teacher, whose values the suite makes up
		} else if offers = offers[1:]; blamed.Type != protocol.Corpus || len(offers) == 0 {
			break
		}
	}
	if err != nil {
		return err
	}
	again, err := u.ask()
	if err == nil && !reflect.DeepEqual(again, u.plan) {
		err = errors.New("the same request got two different plans")
	}
	return err
}

func (u *use) ask() (plan protocol.Plan, err error) {
	err = u.with(func(service protocol.Service) (err error) {
		plan, err = service.Plan(u.ctx, u.request)
		return err
	})
	return plan, err
}

// madeUp stands for a reference that the suite supplies.
const madeUp = "(made up)"

// link makes the request for a plan, and finds what the options refer to.
func (u *use) link(given protocol.Values, offered protocol.Languages) (err error) {
	given = maps.Clone(given)
	for _, option := range u.Options {
		if option.Type == protocol.Corpus && option.Default == nil && given[option.Key] == nil {
			given[option.Key] = madeUp
		}
	}
	u.linked = map[string]protocol.Input{}
	u.request = protocol.PlanRequest{Kind: u.Kind, Component: u.Name, Languages: u.direction(), Given: slices.Sorted(maps.Keys(given)),
		Referents: map[string]protocol.Referent{}}
	if u.Kind == protocol.Metric {
		u.request.Referents[protocol.Test] = protocol.Referent{Languages: languages()}
	}
	if u.request.Options, err = u.Resolve(given); err != nil {
		return err
	}
	for _, option := range u.Options {
		for name, value := range option.References(u.request.Options[option.Key]) {
			if u.linked[name], u.request.Referents[name], err = u.reference(option.Type, value, offered); err != nil {
				return fmt.Errorf("%s: %w", option.Key, err)
			}
		}
	}
	return nil
}

func (u *use) reference(t protocol.Type, value string, offered protocol.Languages) (in protocol.Input, referent protocol.Referent, err error) {
	referent.Languages = languages()
	name, reverse := strings.CutSuffix(value, Reverse)
	engine := slices.IndexFunc(u.components, func(c protocol.Component) bool { return c.Kind == protocol.Engine && c.Name == name })
	path, err := filepath.Abs(value)
	switch {
	case t == protocol.Corpus && value == madeUp:
		in, err = u.writeCorpus(sample(300, 3))
		in.Languages, referent.Languages = offered, offered
	case t == protocol.Corpus:
		in = protocol.Input{Source: path + ".de", Target: path + ".en", Languages: languages()}
	case t == protocol.System && engine >= 0:
		trainer := &use{run: u.run, Component: u.components[engine], reverse: reverse}
		in.Path, err = trainer.model()
		referent = protocol.Referent{Engine: name, Languages: trainer.direction()}
	case value == madeUp:
		in.Path, err = os.MkdirTemp(u.dir, "")
	default:
		_, missing := os.Stat(path)
		in.Path, err = path, cmp.Or(err, missing)
	}
	return in, referent, err
}

// runStep carries out a step in a new folder.
func (u *use) runStep(step protocol.Step, available map[string]protocol.Input, threads int) (task protocol.Task, err error) {
	task = protocol.Task{Kind: u.Kind, Component: u.Name, Languages: u.direction(), Operation: step.Operation, Options: step.Options,
		Inputs: map[string]protocol.Input{}, Threads: threads, MaxThreads: threads}
	for _, name := range step.Inputs {
		if in, ok := available[name]; ok {
			task.Inputs[name] = in
		} else if in, ok := u.linked[name]; ok {
			task.Inputs[name] = in
		}
	}
	if task.Dir, err = os.MkdirTemp(u.dir, ""); err != nil {
		return task, err
	}
	if err := u.with(func(service protocol.Service) error { return service.Run(u.ctx, task, protocol.Monitor{}) }); err != nil {
		return task, err
	}
	return task, os.RemoveAll(filepath.Join(task.Dir, protocol.ScratchDir))
}

// runOn carries out the only step of a component that reads one corpus, and returns the lines of its files.
func (u *use) runOn(input string, pairs []pair, threads int, files ...string) (texts [][]string, err error) {
	in, err := u.writeCorpus(pairs)
	if err != nil {
		return nil, err
	}
	task, err := u.runStep(u.plan.Steps[0], map[string]protocol.Input{input: in}, threads)
	texts = make([][]string, len(files))
	for i, file := range files {
		if err == nil {
			texts[i], err = readLines(filepath.Join(task.Dir, file))
		}
	}
	return texts, err
}
