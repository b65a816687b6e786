package plan

import (
	"maps"
	"slices"
	"strconv"

	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/provenance"
	"github.com/tandem-mt/tandem/core/store"
)

// The kinds of step that do not depend on a plugin.
const (
	Train     = "train"
	Translate = "translate"
	Scoring   = "score"
	GPU       = "gpu"
)

// OnHost reports whether the host itself carries out the step, with no plugin.
func (s *Step) OnHost() bool { return s.recipe.Kind == "" }

// Plugin returns the identity of the step's plugin.
func (s *Step) Plugin() string { return s.recipe.Plugin }

// Class says what a plugin's step does: [Train], [Translate], [Scoring], or its kind of component.
func (s *Step) Class() string {
	_, tests := s.inputs[protocol.Test]
	switch {
	case s.recipe.Kind == protocol.Metric:
		return Scoring
	case s.recipe.Kind != protocol.Engine:
		return string(s.recipe.Kind)
	case tests:
		return Translate
	}
	return Train
}

// Kinds lists the groups that a plugin's step belongs to, from the widest: "train", "nmt", "nmt/training", "gpu".
// The last is for a step that asks for a GPU, which no other choice of partition would suit.
func (s *Step) Kinds() []string {
	if s.OnHost() {
		return nil
	}
	operation := s.recipe.Operation
	if s.Class() == Translate {
		operation = Translate
	}
	kinds := []string{s.Class(), s.recipe.Component, s.recipe.Component + "/" + operation}
	if s.Resources.GPUs > 0 {
		kinds = append(kinds, GPU)
	}
	return kinds
}

// Uses lists the keys that are known: those of the plan's texts, and of its ready steps.
func (s *State) Uses(p *Plan) (uses []store.Use) {
	for _, t := range p.texts {
		uses = append(uses, store.Use{Key: t.key(), Step: -1})
	}
	for _, step := range p.Steps {
		if s.Ready(step) {
			uses = append(uses, store.Use{Key: s.Key(step), Step: step.Index})
		}
	}
	return uses
}

// Texts describes the texts and model folders that the plan reads.
func (p *Plan) Texts() (inputs []provenance.Input) {
	for _, t := range p.texts {
		location := Location{File: t.file, Files: t.files}
		inputs = append(inputs, provenance.Input{Name: t.name, Digest: location.Digest(), Size: location.size()})
	}
	return inputs
}

func (l *Location) size() int64 {
	size := l.File.Size
	for _, file := range l.Files {
		size += file.Size
	}
	return size
}

// InputSize returns the bytes in the inputs of a ready step.
func (s *State) InputSize(step *Step) (size int64) {
	step.render(func(a Artifact) string { size += s.Locate(a).size(); return "" })
	return size
}

// Recipe spells out what a step's key is made of, as far as that is known.
func (s *State) Recipe(step *Step) provenance.Recipe {
	const unknown = "?"
	r := step.recipe
	recipe := provenance.Recipe{Plugin: r.Plugin, Kind: string(r.Kind), Component: r.Component, Operation: r.Operation,
		Source: r.Languages.Source, Target: r.Languages.Target, Options: map[string]any{}, Inputs: map[string]string{}}
	maps.Copy(recipe.Options, r.Options)
	for key, losses := range r.Losses {
		for i, loss := range losses {
			prefix := protocol.Item(key, i) + "."
			recipe.Options[prefix+protocol.KindKey], recipe.Options[prefix+protocol.WeightKey] = loss.Kind, loss.Weight
			for key, value := range loss.Options {
				recipe.Options[prefix+key] = value
			}
			recipe.Losses = append(recipe.Losses, loss.Identity)
		}
	}
	slices.Sort(recipe.Losses)
	inputs := step.render(func(a Artifact) string {
		if location := s.Locate(a); location != nil && location.Digest() != "" {
			return location.Digest()
		}
		return unknown
	})
	add := func(name, digest string) {
		if digest == unknown {
			recipe.Inputs[name] = ""
		} else if digest != "" {
			recipe.Inputs[name] = digest
		}
	}
	for name, in := range inputs {
		add(name, in.Path)
		add(name+".source", in.Source)
		add(name+".target", in.Target)
		for i, reference := range in.References {
			add(name+"."+strconv.Itoa(i+1), reference)
		}
	}
	return recipe
}
