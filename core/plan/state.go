package plan

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/store"
)

// State holds the results of a plan's finished steps. It is not safe for concurrent use.
type State struct {
	store   *store.Store
	results []*store.Result // by Step.Index
	keys    []string        // by Step.Index; empty until asked for
	winners map[*Step]int
}

// Survey finds the steps that the store already holds.
func (p *Plan) Survey(st *store.Store) *State {
	s := &State{st, make([]*store.Result, len(p.Steps)), make([]string, len(p.Steps)), map[*Step]int{}}
	for _, step := range p.Steps {
		if s.Ready(step) {
			s.results[step.Index] = st.Lookup(s.Key(step))
		}
	}
	return s
}

// Result returns a step's result, or nil.
func (s *State) Result(step *Step) *store.Result { return s.results[step.Index] }

// Finish records a step's result.
func (s *State) Finish(step *Step, result *store.Result) { s.results[step.Index] = result }

// Left counts the steps that are not finished.
func (s *State) Left() (n int) {
	for _, result := range s.results {
		if result == nil {
			n++
		}
	}
	return n
}

// Ready reports whether every step that step reads is finished.
func (s *State) Ready(step *Step) bool {
	return !slices.ContainsFunc(step.Needs, func(need *Step) bool { return s.Result(need) == nil })
}

// Key returns the key of a ready step.
func (s *State) Key(step *Step) string {
	if s.keys[step.Index] == "" {
		s.keys[step.Index] = step.hash(func(a Artifact) string {
			if a.text != nil && a.text.unfetched {
				return a.text.id // matches no digest
			}
			return s.Locate(a).Digest()
		})
	}
	return s.keys[step.Index]
}

// Task returns the task of a ready step, less its folder and its threads.
func (s *State) Task(step *Step) protocol.Task {
	r := step.recipe
	return protocol.Task{Kind: r.Kind, Component: r.Component, Languages: r.Languages, Operation: r.Operation, Options: r.Options, Losses: step.losses,
		Inputs: step.render(func(a Artifact) string { return s.Locate(a).Path })}
}

// Location is where an artifact is, and what it holds.
type Location struct {
	Path  string
	File  store.File            // of a file
	Files map[string]store.File // of a folder
}

// Digest is equal for artifacts with equal contents.
func (l *Location) Digest() string {
	if l.Files != nil {
		return store.Hash(l.Files)
	}
	return l.File.Digest
}

// Locate finds an artifact. It returns nil if the artifact has not been made.
func (s *State) Locate(a Artifact) *Location {
	if a.text != nil && a.text.dir != "" {
		return &Location{Path: s.store.Dir(a.text.key()), Files: a.text.files}
	} else if a.text != nil {
		return &Location{Path: filepath.Join(s.store.Dir(a.text.key()), textFile), File: a.text.file}
	}
	if a.step == nil || a.step.Index < 0 || s.Result(a.step) == nil {
		return nil
	}
	result := s.Result(a.step)
	switch {
	case a.among != nil:
		return s.Locate(a.among[s.Winner(a)])
	case a.file != "":
		return &Location{Path: filepath.Join(result.Dir, a.file), File: result.Files[a.file]}
	}
	return &Location{Path: result.Dir, Files: result.Files}
}

// Winner returns the position of the candidate that a finished artifact stands for: 0 if it had no rivals.
func (s *State) Winner(a Artifact) int {
	if a.among == nil {
		return 0
	}
	winner, known := s.winners[a.step]
	if !known {
		// Lookup has just seen the file, which the host itself wrote.
		data, _ := os.ReadFile(filepath.Join(s.Result(a.step).Dir, winnerFile))
		winner, _ = strconv.Atoi(string(data))
		s.winners[a.step] = winner
	}
	return winner
}
