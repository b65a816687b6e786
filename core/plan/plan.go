// Package plan turns a config into a graph of steps, and gives each step its key.
//
// A key is the hash of what a step does and of the contents of what it reads, so it is known only
// once the steps before it are done. Steps that are alike in the config are merged when the graph
// is built; steps that merely turn out alike meet in the store.
package plan

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/tandem-mt/tandem/core/config"
	"github.com/tandem-mt/tandem/core/corpus/wmt"
	"github.com/tandem-mt/tandem/core/datasets"
	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/store"
)

// Plan is the work that a config asks for.
type Plan struct {
	// Steps come after the steps that they read, system by system.
	Steps      []*Step
	Systems    []*System // in the order of the config
	Selections []*Selection
	Exports    []*Export
	Filters    []*Filter
	Inputs     []string // the files that the config names, and the manifests of its model folders
	Unfetched  []string // in a dry run, the datasets that the cache lacks
	Notices    []string // what the user should know of the data

	texts []*text // those that a step or an output needs
}

// Step is a unit of work whose result is kept.
type Step struct {
	Name      string // for people; a shared step is named after its first user
	Index     int    // in Plan.Steps
	Needs     []*Step
	Resources protocol.Resources

	recipe recipe
	inputs map[string]input
	losses map[string][]protocol.LossUse
	run    func(context.Context, protocol.Task, protocol.Monitor) error
	id     string // what it does and where its inputs come from

	filtered string // the corpus, if the step selects the pairs that a filter keeps
}

// recipe is all of a step's key but its inputs. [Step.identify] covers each of its fields too.
type recipe struct {
	Plugin    string // its identity
	Kind      protocol.Kind
	Component string
	Languages protocol.Languages
	Operation string
	Options   protocol.Values
	Losses    map[string][]protocol.LossUse `json:",omitempty"`
	Model     bool                          // the result is a model folder
}

// Artifact is a file or a folder that steps read: a user's text, or a step's result.
type Artifact struct {
	text  *text
	step  *Step
	file  string     // in the step's folder; empty for the whole folder
	among []Artifact // if set, step chooses the one that this stands for
}

func (a Artifact) absent() bool { return a.text == nil && a.step == nil }

// input is a [protocol.Input] whose files may not exist yet.
type input struct {
	path, source, target Artifact
	references           []Artifact
	languages            protocol.Languages
}

// render replaces each artifact by a string: a path or a digest.
func (in input) render(as func(Artifact) string) protocol.Input {
	present := func(a Artifact) string {
		if a.absent() {
			return ""
		}
		return as(a)
	}
	out := protocol.Input{Path: present(in.path), Source: present(in.source), Target: present(in.target), Languages: in.languages}
	for _, reference := range in.references {
		out.References = append(out.References, as(reference))
	}
	return out
}

func (s *Step) render(as func(Artifact) string) map[string]protocol.Input {
	inputs := make(map[string]protocol.Input, len(s.inputs))
	for _, name := range slices.Sorted(maps.Keys(s.inputs)) {
		inputs[name] = s.inputs[name].render(as)
	}
	return inputs
}

func (s *Step) hash(as func(Artifact) string) string {
	return store.Hash([]any{s.recipe, s.render(as)})
}

// Scores reports whether the step only scores or compares texts.
func (s *Step) Scores() bool {
	return s.recipe.Kind == protocol.Metric || s.recipe.Kind == "" && (s.recipe.Operation == "choose" || s.recipe.Operation == overlapOperation)
}

// Run carries out a task that [State.Task] made for this step, and checks what it wrote.
func (s *Step) Run(ctx context.Context, task protocol.Task, monitor protocol.Monitor) error {
	return s.run(ctx, task, monitor)
}

// builder holds what has been planned so far.
type builder struct {
	ctx     context.Context
	config  *config.Config
	catalog *catalog
	options Options

	steps      map[string]*Step // by id
	texts      map[string]*text // by id
	unread     []*text          // the same, in the order of the config
	corpora    map[*config.Variant]map[string]*dataset
	systems    map[*config.Variant]*System
	selections map[*config.Choice]*Selection
	markedSets map[string]*wmt.Set // by path
	checks     []func() error      // of the data, to be made once it has been read
	plan       Plan
}

// Options says what a plan is built with.
type Options struct {
	Plugins []Plugin // the built-in one first
	// Installed, if not nil, is asked for a component that Plugins lack. It returns nil if no plugin has it.
	Installed func(ctx context.Context, kind protocol.Kind, name string) (*Plugin, error)
	Datasets  datasets.Cache
	Threads   int
	// DryRun leaves the datasets that the cache lacks unread. Such a plan can be surveyed, but not run.
	DryRun bool
}

// Build plans a config, and reads, checks and hashes its data. It writes nothing but the datasets
// that the cache lacks. A mistake in the config is a [*config.Error].
func Build(ctx context.Context, cfg *config.Config, options Options) (_ *Plan, err error) {
	catalog, err := openCatalog(ctx, cfg, options)
	if err != nil {
		return nil, err
	}
	defer catalog.close()
	defer func() {
		if err != nil && len(catalog.broken) > 0 { // which may be the cause
			err = errors.Join(append(catalog.faults(), err)...)
		}
	}()
	b := &builder{ctx: ctx, config: cfg, catalog: catalog, steps: map[string]*Step{}, texts: map[string]*text{},
		corpora: map[*config.Variant]map[string]*dataset{}, systems: map[*config.Variant]*System{},
		selections: map[*config.Choice]*Selection{}, options: options, markedSets: map[string]*wmt.Set{}}
	for _, fault := range catalog.faults() {
		b.plan.Notices = append(b.plan.Notices, "warning: "+fault.Error())
	}
	items, err := cfg.Expand(b.link, b.findOutputs)
	if err != nil {
		return nil, err
	}
	for _, item := range items {
		if err := b.addItem(item); err != nil {
			return nil, err
		}
	}
	if len(b.plan.Systems)+len(b.plan.Exports) == 0 {
		return nil, items[0].Variants[0].Errorf("", "nothing to do: the config has no [system.NAME], and no corpus has export = true")
	}
	if err := b.addComparisons(); err != nil {
		return nil, err
	}
	if err := b.readTexts(options.Threads); err != nil {
		return nil, err
	}
	b.collect()
	b.plan.Filters = slices.DeleteFunc(b.plan.Filters, func(f *Filter) bool { return f.Summary.step.Index < 0 })
	return &b.plan, nil
}

// link tells the config which items a table names.
func (b *builder) link(section config.Section, table config.Table) ([]config.Ref, error) {
	if section == config.System {
		return b.linkSystem(table)
	}
	return b.linkData(table)
}

func (b *builder) addItem(item *config.Expansion) error {
	for _, v := range item.Variants {
		add := b.addSystem
		if item.Item.Section == config.Data {
			add = b.addData
		}
		if err := add(v); err != nil {
			return err
		}
	}
	for _, choice := range item.Choices {
		if choice.Candidates[0].Has("select") {
			selection, err := b.selection(choice)
			if err != nil {
				return err
			}
			b.plan.Selections = append(b.plan.Selections, selection)
		}
	}
	return nil
}

// add returns the graph's step that is like the given one, which is the given one if it is new.
func (b *builder) add(step *Step) *Step {
	step.id = step.identify()
	if twin := b.steps[step.id]; twin != nil {
		return twin
	}
	step.Index = -1
	step.refuseEmptied()
	b.steps[step.id] = step
	return step
}

// collect lists the steps and texts that the outputs need.
func (b *builder) collect() {
	var need func(Artifact)
	need = func(a Artifact) {
		if a.text != nil && !a.text.needed {
			a.text.needed, b.plan.texts = true, append(b.plan.texts, a.text)
		}
		if a.step == nil || a.step.Index >= 0 {
			return
		}
		seen := map[*Step]bool{nil: true}
		a.step.render(func(in Artifact) string {
			if need(in); !seen[in.step] {
				seen[in.step], a.step.Needs = true, append(a.step.Needs, in.step)
			}
			return ""
		})
		a.step.Index, b.plan.Steps = len(b.plan.Steps), append(b.plan.Steps, a.step)
	}
	for _, export := range b.plan.Exports {
		for _, file := range export.Files {
			need(file.Text)
		}
	}
	for _, system := range b.plan.Systems {
		overlaps := slices.Clone(system.DevLeakage.Learned) // first, so that no score appears without its marks
		for _, test := range system.Tests {
			overlaps = slices.Concat(overlaps, test.Leakage.Learned, test.Leakage.Tuned)
		}
		for _, overlap := range overlaps {
			need(overlap)
		}
		need(system.Model)
		for _, test := range system.Tests {
			need(test.Source)
			need(test.Reference)
			need(test.Output)
			for _, score := range test.Scores {
				need(score.Alone)
			}
		}
	}
	for _, selection := range b.plan.Selections {
		need(selection.Model)
	}
	for _, system := range b.plan.Systems {
		for _, test := range system.Tests {
			for _, score := range test.Scores {
				need(score.Paired)
				need(score.BaselineAlone)
			}
		}
	}
}
