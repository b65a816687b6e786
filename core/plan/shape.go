package plan

import (
	"context"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/tandem-mt/tandem/core/config"
	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/store"
)

// Shape is a system's place in its experiment. It is read from the graph of steps, so it does not depend on names.
type Shape struct {
	Options string // a hash of the engine's options

	// Parts is the source side of the training corpus before noise, filters and oversampling, less what
	// a system translated. Corpus identifies the parts, and Origin the texts that they are taken from.
	Parts          []Artifact
	Corpus, Origin string
	Noise          string // the kind that was added last, if any
	Amount         float64
	Filtered       bool // after the noise

	// Adapted means that it trains from, or towards, a model of its own direction. Parent is that model.
	Adapted bool
	Parent  Artifact

	// Settings holds the formatted values of the keys, of the system and of its corpora, that a variable may have filled:
	// seed, train, noise, sample (which head shares) and decode.
	Settings map[string][]string
}

// Shape describes the system.
func (s *System) Shape() Shape {
	t := trace{Options: store.Hash(s.use.options), Settings: map[string][]string{}, seen: map[string]bool{}}
	t.set(protocol.SeedKey, seed(s.Variant))
	t.set(protocol.Train, s.Variant.Get(protocol.Train))
	for key, value := range s.use.options {
		if strings.HasPrefix(key, protocol.DecodePrefix) {
			t.set("decode", value)
		}
	}
	if s.train != nil {
		t.follow(s.train.sides[0], true)
	}
	var parts []string
	for _, part := range t.Parts {
		parts = append(parts, part.id())
	}
	if parts != nil {
		t.Corpus, t.Origin = store.Hash(slices.Sorted(slices.Values(parts))), store.Hash(slices.Sorted(slices.Values(t.texts)))
	}
	if _, trains := s.use.inputs[protocol.Train]; trains {
		for _, key := range slices.Sorted(maps.Keys(s.use.referents)) { // init comes before a loss's teacher
			if model := s.use.linked[key].path; !t.Adapted && !model.absent() && s.use.referents[key].Languages == s.Languages() {
				t.Adapted, t.Parent = true, model
			}
		}
	}
	return t.Shape
}

// trace follows a side of a corpus back to the user's texts.
type trace struct {
	Shape
	texts []string
	seen  map[string]bool
}

func (t *trace) set(key string, value any) {
	if value != nil {
		t.Settings[key] = append(t.Settings[key], config.Format(value))
	}
}

// follow visits an artifact. whole says that all its lines reach the system.
func (t *trace) follow(a Artifact, whole bool) {
	if a.among != nil {
		a = a.among[0]
	}
	if a.absent() || t.seen[a.id()] {
		return
	}
	t.seen[a.id()] = true
	if a.text != nil {
		if t.texts = append(t.texts, a.text.id); whole {
			t.Parts = append(t.Parts, a)
		}
		return
	}
	r := a.step.recipe
	t.set(protocol.SeedKey, r.Options[protocol.SeedKey])
	if r.Kind == protocol.Noise {
		if t.Noise == "" {
			t.Noise = r.Component
			t.Amount, _ = r.Options["amount"].(float64)
		}
		t.set("noise", r.Component)
		t.set("noise", r.Options["amount"])
		side := a.step.inputs[protocol.Clean].source
		if a.file == protocol.TargetFile {
			side = a.step.inputs[protocol.Clean].target
		}
		t.follow(side, whole)
		return
	}
	t.Filtered = t.Filtered || a.step.filtered != "" && t.Noise == ""
	t.set("sample", r.Options["take"])
	texts, cuts := len(t.texts), r.Kind == "" && (r.Operation == "excerpt" || r.Operation == "without")
	// A host step makes each column from the input of the same name. An engine's output has none.
	from := a.step.inputs[a.file]
	for _, in := range append([]Artifact{from.path}, from.references...) {
		t.follow(in, whole && !cuts)
	}
	if whole && cuts && len(t.texts) > texts {
		t.Parts = append(t.Parts, a)
	}
}

// Steps returns the last steps of the system's model, translations and scores.
func (s *System) Steps() []*Step {
	steps := []*Step{s.Model.step}
	for _, test := range s.Tests {
		steps = append(steps, test.Output.step)
		for _, score := range test.Scores {
			steps = append(steps, score.Alone.step)
		}
	}
	return slices.DeleteFunc(steps, func(step *Step) bool { return step == nil })
}

// Lines counts the lines of a text. It returns 0 if the text has not been made.
func (s *State) Lines(a Artifact) (int, error) {
	if a.text != nil {
		return a.text.count, nil
	} else if location := s.Locate(a); location != nil {
		return copyLines(context.Background(), io.Discard, fileLines(location.Path))
	}
	return 0, nil
}
