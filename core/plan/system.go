package plan

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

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

	use   *use
	train *dataset // its own, or else that of the systems that it is made of; nil if unknown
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
	losses, err := b.lossReferences(engine, options)
	return slices.Concat(refs, engine.references(options, ""), losses), cmp.Or(table.Without(options.Keys()...).Check(systemKeys), err)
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
	if err := u.configure(seed(v), systemKeyNames...); err != nil {
		return nil, err
	} else if !v.Has("source") || !v.Has("target") {
		return nil, v.Errorf("", "needs source and target, here or at the top of the file")
	} else if err := b.linkOptions(v, u); err != nil {
		return nil, err
	} else if err := b.linkLosses(v, u); err != nil {
		return nil, err
	}
	s := &System{Variant: v, use: u}
	if err := b.linkCorpora(s); err != nil {
		return nil, err
	} else if s.isFiles() {
		b.systems[v] = s
		return s, nil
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

// linkCorpora offers a system's engine its dev set, its training corpus and the parts of that.
func (b *builder) linkCorpora(s *System) error {
	v, u := s.Variant, s.use
	for _, key := range []string{protocol.Train, protocol.Dev} {
		pieces, err := b.pieces(v, v.Table, key, []string{u.languages.Source, u.languages.Target})
		if err != nil {
			return err
		} else if pieces == nil {
			continue
		}
		for i, piece := range pieces {
			if key == protocol.Train {
				if piece.references = nil; len(pieces) > 1 {
					u.inputs[protocol.Item(key, i)] = piece.facing(u.languages)
				}
			}
		}
		whole := b.join(fmt.Sprintf("%s: join %s", v, strings.Join(v.Texts(key), ", ")), pieces)
		if u.inputs[key] = whole.facing(u.languages); key == protocol.Train {
			s.train = whole
		}
	}
	if s.train == nil {
		s.train = b.inheritedTrain(s)
	}
	return nil
}

// inheritedTrain joins the training corpora of the systems that a system without one names, if all are known.
func (b *builder) inheritedTrain(s *System) *dataset {
	var pieces []*dataset
	for _, parent := range s.use.parents {
		if parent == nil {
			return nil
		}
		var sides [2][]Artifact
		for _, candidate := range parent.Candidates {
			if candidate.train == nil || candidate.Languages() != s.Languages() {
				return nil
			}
			sides[0], sides[1] = append(sides[0], candidate.train.sides[0]), append(sides[1], candidate.train.sides[1])
		}
		d := &dataset{languages: parent.Candidates[0].train.languages}
		for _, side := range sides {
			if slices.ContainsFunc(side, func(a Artifact) bool { return a.id() != side[0].id() }) {
				side[0] = b.choose(fmt.Sprintf("%s: select its corpus", parent.Choice), parent.Scores, slices.Clone(side))
			}
			d.sides = append(d.sides, side[0])
		}
		if !slices.ContainsFunc(pieces, func(p *dataset) bool { return p.facing(s.Languages()).id() == d.facing(s.Languages()).id() }) {
			pieces = append(pieces, d)
		}
	}
	if pieces == nil {
		return nil
	}
	return b.join(fmt.Sprintf("%s: join its systems' corpora", s.Variant), pieces)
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
