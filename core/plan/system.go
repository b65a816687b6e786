package plan

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/tandem-mt/tandem/core/config"
	"github.com/tandem-mt/tandem/core/manifest"
	"github.com/tandem-mt/tandem/core/protocol"
)

// System is one variant of a [system.NAME].
type System struct {
	Variant    *config.Variant
	Model      Artifact // absent if its outputs exist already
	Tests      []*Test
	DevLeakage Leakage

	use *use
}

// Engine returns the name of the system's engine.
func (s *System) Engine() string { return s.use.Name }

// Languages returns the direction that the system translates in.
func (s *System) Languages() protocol.Languages { return s.use.languages }

var (
	languageCode = regexp.MustCompile(`^[\pL\pN][\pL\pN_.-]*$`)
	language     = config.Type{Want: `a language code, such as "de" or "pt-BR"`,
		Accepts: func(v any) bool { s, _ := v.(string); return len(s) <= 35 && languageCode.MatchString(s) }}

	// systemKeys are the keys of a system that the host reads. The rest are the engine's.
	systemKeys = config.Schema{"engine": config.Text, "source": language, "target": language, "seed": config.Natural,
		"train": config.Texts, "dev": config.Texts, "test": config.Texts,
		"metrics": config.Any, "baseline": config.Any, "select": config.Any}
	systemKeyNames = append(slices.Sorted(maps.Keys(systemKeys)), "sweep")
)

// seed returns an item's seed.
func seed(v *config.Variant) int64 {
	if !v.Has("seed") {
		return 1
	}
	return v.Int("seed")
}

func (b *builder) linkSystem(table config.Table) ([]config.Ref, error) {
	options := table.Without(systemKeyNames...)
	if !table.Has("engine") { // perhaps it is misspelt
		for _, key := range options.Keys() {
			if b.catalog.components[protocol.Engine][options.Text(key)] != nil {
				return nil, table.Errorf(key, `unknown key; the nearest is "engine"`)
			}
		}
	}
	engine, err := b.catalog.find(protocol.Engine, table, "engine")
	if err != nil {
		return nil, err
	}
	var refs []config.Ref
	for _, key := range []string{"train", "dev", "test"} {
		refs = append(refs, mentions(table, "", key, config.Data)...)
	}
	return append(refs, engine.references(options, "")...), table.Without(options.Keys()...).Check(systemKeys)
}

// system plans the training of a variant.
func (b *builder) system(v *config.Variant) (*System, error) {
	if s := b.systems[v]; s != nil {
		return s, nil
	}
	engine, err := b.catalog.find(protocol.Engine, v.Table, "engine")
	if err != nil {
		return nil, err
	}
	u := &use{component: engine, table: v.Table, languages: protocol.Languages{Source: v.Text("source"), Target: v.Text("target")},
		inputs: map[string]input{}}
	if u.options, err = engine.resolve(v.Without(systemKeyNames...), seed(v), systemKeyNames...); err != nil {
		return nil, err
	} else if !v.Has("source") || !v.Has("target") {
		return nil, v.Errorf("", "needs source and target, here or at the top of the file")
	} else if err := b.linkOptions(v, u); err != nil {
		return nil, err
	}
	s := &System{Variant: v, use: u}
	for _, key := range []string{protocol.Train, protocol.Dev} {
		if len(v.Texts(key)) == 0 {
			continue
		}
		d, err := b.concatenate(v, v.Table, key, []string{u.languages.Source, u.languages.Target})
		if err != nil {
			return nil, err
		}
		if key == protocol.Train {
			d.references = nil
		}
		u.inputs[key] = d.facing(u.languages)
	}
	if s.isFiles() {
		b.systems[v] = s
		return s, nil
	} else if _, trains := u.inputs[protocol.Train]; !trains && len(u.linked) == 0 {
		return nil, v.Errorf("", "needs train, the name of a corpus")
	}
	last, err := b.apply(u, func(step string) string { return fmt.Sprintf("%s: %s", v, step) }, func(task protocol.Task) error {
		return manifest.Write(task.Dir, manifest.Manifest{Engine: task.Component, Source: task.Languages.Source, Target: task.Languages.Target})
	})
	if err != nil {
		return nil, err
	}
	s.Model = Artifact{step: last}
	b.systems[v] = s
	return s, nil
}

// decode plans the translation of a text with a model, searching as the use of an engine says.
func (b *builder) decode(name string, u *use, model, source Artifact) (Artifact, error) {
	plan, err := b.ask(u)
	if err != nil {
		return Artifact{}, err
	}
	available := maps.Clone(u.linked)
	available[protocol.Model] = input{path: model}
	available[protocol.Test] = input{source: source, languages: u.languages}
	step, err := u.step(name, plan.Decode, available)
	if err != nil {
		return Artifact{}, err
	}
	step.then(u.plugin, func(task protocol.Task) error {
		return sameLength(task.Inputs[protocol.Test].Source, filepath.Join(task.Dir, protocol.OutputFile))
	})
	return Artifact{step: b.add(step), file: protocol.OutputFile}, nil
}

// translator returns the selection behind a table's mention of a system that must have a model.
func (b *builder) translator(choice *config.Choice, table config.Table, key string) (*Selection, error) {
	selection, err := b.selection(choice)
	if err == nil && selection.Model.absent() {
		return nil, table.Errorf(key, "%s has no model: it only scores existing outputs", choice.Item)
	}
	return selection, err
}

// translate derives a corpus from a text and a system's translation of it.
func (b *builder) translate(v *config.Variant, from *dataset) (*dataset, error) {
	table := v.Sub("translate")
	choice, _ := v.Link(config.System, table.Text("system"))
	selection, err := b.translator(choice, table, "system")
	if err != nil {
		return nil, err
	}
	languages := selection.Candidates[0].Languages()
	source, err := from.matching([]string{languages.Source})
	if err != nil {
		return nil, table.Errorf("system", "%s translates %s, but the corpus %v", choice, languages.Source, err)
	}
	uses := make([]*use, len(selection.Candidates))
	searches := map[string]bool{}
	for i, candidate := range selection.Candidates {
		u := *candidate.use
		search := table.Without("system")
		given := search.Flat()
		for key, value := range u.options {
			if _, overridden := given[key]; !overridden {
				given[key] = value
			}
		}
		u.table = search.With(given)
		if u.options, err = u.resolve(u.table, nil); err != nil {
			return nil, err
		} else if err := b.linkFiles(&u); err != nil {
			return nil, err
		}
		plan, err := b.ask(&u)
		if err != nil {
			return nil, err
		}
		uses[i], searches[fmt.Sprint(u.Name, plan.Decode, len(u.linked)*i)] = &u, true
	}
	name := fmt.Sprintf("%s: translate with %s", v, choice)
	outputs := make([]Artifact, len(uses))
	for i, u := range uses {
		model := selection.Candidates[i].Model
		if len(searches) == 1 { // the candidates search alike, so only the winner has to translate
			model = selection.Model
		}
		if outputs[i], err = b.decode(name, u, model, source.sides[0]); err != nil {
			return nil, err
		}
	}
	output := outputs[0]
	if len(searches) > 1 {
		output = b.choose(fmt.Sprintf("%s: select", v), selection.Scores, outputs)
	}
	return &dataset{languages: []string{languages.Source, languages.Target}, sides: []Artifact{source.sides[0], output}, lines: from.lines}, nil
}
