package plan

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tandem-mt/tandem/core/protocol"
)

const (
	overlapOperation = "overlap"
	// overlapFile has a digit for each line of a set: the sum of the sides that were found.
	overlapFile = "found.txt"
)

// The sides of a line.
const (
	SourceFound    = 1
	ReferenceFound = 2
)

// Leakage says which lines of a dev or test set a system has met. Its artifacts are for [ReadOverlap].
type Leakage struct {
	Learned []Artifact // one for each text that the system learned from
	Tuned   []Artifact // one for each set that it was tuned or selected on
	Partial bool       // it also learned from a model folder, whose texts are unknown
}

// ReadOverlap returns, for each line of a set, the sum of [SourceFound] and [ReferenceFound] that applies.
func ReadOverlap(path string) ([]byte, error) {
	found, err := os.ReadFile(path)
	for i := range found {
		found[i] -= '0'
	}
	return found, err
}

// lineage is what a system learned from, directly or through other systems.
type lineage struct {
	texts, devs []input
	partial     bool
	seen        map[*Step]bool
}

func (s *System) lineage() *lineage {
	l := &lineage{seen: map[*Step]bool{}}
	l.inputs(s.use.inputs)
	l.inputs(s.use.linked)
	l.model(s.Model)
	return l
}

// inputs follows what an engine reads.
func (l *lineage) inputs(inputs map[string]input) {
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		switch in := inputs[name]; {
		case !in.path.absent():
			l.model(in.path)
		case strings.HasPrefix(name, protocol.Train+".") && !inputs[protocol.Train].source.absent(): // a part of it
		case name == protocol.Dev:
			l.devs = append(l.devs, in)
		default:
			l.texts = append(l.texts, in)
			l.derived(in.source)
			l.derived(in.target)
		}
	}
}

// model follows a model, an earlier step of its training, or a file that an option names.
// Every candidate of a selection counts.
func (l *lineage) model(a Artifact) {
	switch {
	case a.text != nil && a.text.dir != "":
		l.partial = true
	case a.text != nil:
		l.texts = append(l.texts, input{source: a})
	case a.step == nil || l.seen[a.step]:
	case a.among != nil:
		l.seen[a.step] = true
		for i, score := range a.step.inputs["scores"].references {
			l.devs = append(l.devs, score.step.inputs[protocol.Test])
			l.model(a.among[i])
		}
	default:
		l.seen[a.step] = true
		l.inputs(a.step.inputs)
	}
}

// derived finds the models that helped to make a text. The corpora that it was cut from do not
// count: what it kept of them is in the text itself.
func (l *lineage) derived(a Artifact) {
	switch {
	case a.among != nil && a.among[0].file != "":
		for _, text := range a.among {
			l.derived(text)
		}
	case a.among != nil || a.text != nil && a.text.dir != "" || a.step != nil && a.step.recipe.Model:
		l.model(a)
	case a.step != nil && !l.seen[a.step]:
		l.seen[a.step] = true
		for _, name := range slices.Sorted(maps.Keys(a.step.inputs)) {
			if name != otherInput {
				a.step.inputs[name].render(func(in Artifact) string { l.derived(in); return "" })
			}
		}
	}
}

// addLeakage plans the search for a system's dev and test lines in all that it learned from.
func (b *builder) addLeakage(s *System) {
	l := s.lineage()
	if len(l.texts)+len(l.devs) == 0 && !l.partial {
		return
	}
	search := func(name string, set input, texts []input, what string) (found []Artifact) {
		seen := map[string]bool{}
		for _, text := range texts {
			text.languages, set.languages = protocol.Languages{}, protocol.Languages{}
			if id := text.id(); !seen[id] {
				step := b.hostStep(fmt.Sprintf("%s: look for %s in %s %d", s.Variant, name, what, len(found)+1), overlapOperation, nil,
					map[string]input{"set": set, "text": text}, findOverlap)
				seen[id], found = true, append(found, Artifact{step: step, file: overlapFile})
			}
		}
		return found
	}
	if dev, ok := s.use.inputs[protocol.Dev]; ok {
		s.DevLeakage = Leakage{Learned: search("dev", dev, l.texts, "training text"), Partial: l.partial}
	}
	for _, test := range s.Tests {
		test.Leakage = Leakage{search(test.Name, test.set, l.texts, "training text"), search(test.Name, test.set, l.devs, "dev set"), l.partial}
	}
}

// findOverlap holds a set in memory and streams a text past it. Any side of the text matches any side of the set.
func findOverlap(ctx context.Context, task protocol.Task, _ protocol.Monitor) error {
	var key []byte
	each := func(in protocol.Input, visit func(side byte, line int)) error {
		for i, path := range append([]string{in.Source, in.Target}, in.References...) {
			if path == "" {
				continue
			}
			line := -1
			err := fileLines(path)(func(text []byte) error {
				line, key = line+1, fingerprint(key[:0], text)
				visit(byte(min(i+1, ReferenceFound)), line)
				return ctx.Err()
			})
			if err != nil {
				return err
			}
		}
		return nil
	}
	type place struct {
		side byte
		line int
	}
	var found []byte
	places := map[string][]place{}
	err := each(task.Inputs["set"], func(side byte, line int) {
		if line == len(found) {
			found = append(found, '0')
		}
		if len(key) > 0 {
			places[string(key)] = append(places[string(key)], place{side, line})
		}
	})
	if err != nil {
		return err
	}
	err = each(task.Inputs["text"], func(byte, int) {
		if matches := places[string(key)]; matches != nil {
			for _, p := range matches {
				found[p.line] |= p.side
			}
			delete(places, string(key))
		}
	})
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(task.Dir, overlapFile), found, 0o666)
}

// fingerprint appends the letters and digits of a line, in lower case.
func fingerprint(key, line []byte) []byte {
	for _, r := range string(line) {
		switch {
		case 'a' <= r && r <= 'z':
			key = append(key, byte(r))
		case r > ' ' && (unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)):
			key = utf8.AppendRune(key, unicode.ToLower(r))
		}
	}
	return key
}
