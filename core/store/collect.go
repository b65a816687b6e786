package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

const (
	trashDir = "trash"
	// reserveFile holds the space that the collector needs for its lock and its trash when the disk is full.
	reserveFile = "reserve"
	reserveSize = 64 << 10
)

func (s *Store) reserve() {
	if path := filepath.Join(s.dir, reserveFile); !exists(path) && os.WriteFile(path, make([]byte, reserveSize), 0o666) != nil {
		os.Remove(path) // the next run may have room
	}
}

// Collection says what [Store.Collect] may remove.
type Collection struct {
	DryRun bool
	// Forget lists the IDs of experiments, or of single runs, whose results are no longer wanted.
	Forget []string
	// Untracked includes what runs that kept no list of their keys have made.
	Untracked bool
	// Job returns the description of the job that a folder has on a cluster, if it may still run.
	// The keys in that text are kept.
	Job func(Folder) ([]byte, error)
}

// Entry is a step's folder.
type Entry struct {
	Name string // empty if the step is not finished
	Path string
	Size int64
}

// Collected is what [Store.Collect] found.
type Collected struct {
	Experiments              []Experiment // those that remain
	Resumable                []RunID      // their runs that have stopped, and have checkpoints
	Plain                    []RunID      // their other runs with no overrides, where there are some with overrides too
	Removed, Kept, Untracked []Entry
}

// Collect removes the folders of steps that no experiment, live run or job uses. It is safe beside live runs.
func (s *Store) Collect(ctx context.Context, c Collection) (found Collected, err error) {
	if c.DryRun {
		found, err = s.survey(c)
	} else {
		// Folders only move while runs have to wait. A removal that is cut short leaves no part of a result in use.
		move := func() (err error) {
			if found, err = s.survey(c); err != nil {
				return err
			}
			return s.discard(c.Forget, found.Removed)
		}
		if err = s.exclusively(ctx, move); Full(err) && os.Remove(filepath.Join(s.dir, reserveFile)) == nil {
			err = s.exclusively(ctx, move)
		}
	}
	if err != nil {
		return found, err
	}
	for _, entries := range [][]Entry{found.Removed, found.Kept, found.Untracked} {
		for i := range entries {
			entries[i].measure()
		}
	}
	if c.DryRun {
		return found, nil
	}
	discarded, err := list(filepath.Join(s.dir, trashDir))
	for _, name := range discarded {
		err = errors.Join(err, os.RemoveAll(filepath.Join(s.dir, trashDir, name)))
	}
	return found, err
}

// wanted returns the keys of the runs that are not to be forgotten, and lists what remains in found.
func (s *Store) wanted(forget []string, found *Collected) (map[string]bool, error) {
	experiments, err := s.Experiments()
	if err != nil {
		return nil, err
	}
	used, known := map[string]bool{}, map[string]bool{}
	for _, e := range experiments {
		runs, err := s.Runs(e.ID)
		if err != nil {
			return nil, err
		} else if known[e.ID] = true; !slices.Contains(forget, e.ID) {
			found.Experiments = append(found.Experiments, e)
		}
		for _, run := range runs {
			known[string(run)] = true
			live := s.Live(run)
			switch forgotten := slices.Contains(forget, e.ID) || slices.Contains(forget, string(run)); {
			case forgotten && live:
				return nil, fmt.Errorf("experiment %s is running", e.ID)
			case forgotten:
				continue
			case !live && s.resumable(run):
				found.Resumable = append(found.Resumable, run)
			case !live && run.plain() && slices.ContainsFunc(runs, func(other RunID) bool { return !other.plain() }):
				found.Plain = append(found.Plain, run)
			}
			uses, err := s.Uses(run)
			if err != nil {
				return nil, err
			}
			for _, use := range uses {
				used[use.Key] = true
			}
		}
	}
	if i := slices.IndexFunc(forget, func(id string) bool { return !known[id] }); i >= 0 {
		return nil, fmt.Errorf("the store has no experiment or run %q", forget[i])
	}
	return used, nil
}

// survey sorts the store's folders.
func (s *Store) survey(c Collection) (found Collected, _ error) {
	used, err := s.wanted(c.Forget, &found)
	if err != nil {
		return found, err
	}
	for _, dir := range []string{workDir, stepsDir} { // jobs first, since they keep results
		keys, err := list(filepath.Join(s.dir, dir))
		if err != nil {
			return found, err
		}
		for _, key := range slices.DeleteFunc(keys, func(name string) bool { return !isKey(name) }) {
			entry := Entry{Path: filepath.Join(s.dir, dir, key)}
			if dir == workDir && exists(s.Folder(key).Job()) {
				description, err := c.Job(s.Folder(key))
				if err != nil {
					return found, err
				}
				for _, named := range keyPattern.FindAll(description, -1) {
					used[string(named)] = true
				}
			}
			switch {
			case used[key] || s.Busy(key):
				found.Kept = append(found.Kept, entry)
			case !c.Untracked && !exists(filepath.Join(entry.Path, trackedFile)):
				found.Untracked = append(found.Untracked, entry)
			default:
				found.Removed = append(found.Removed, entry)
			}
		}
	}
	return found, nil
}

// discard moves what is to be forgotten, and entries, to the trash.
func (s *Store) discard(forget []string, entries []Entry) error {
	if err := os.MkdirAll(filepath.Join(s.dir, trashDir), 0o777); err != nil {
		return err
	}
	trash := func() string { return filepath.Join(s.dir, trashDir, rand.Text()) }
	for _, id := range forget {
		for _, path := range []string{filepath.Join(s.dir, experimentsDir, id), s.runFile(RunID(id), keysExtension)} { // it is one of the two
			if err := os.Rename(path, trash()); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	for i, entry := range entries {
		entries[i].Path = trash()
		if err := os.Rename(entry.Path, entries[i].Path); err != nil {
			return err
		}
	}
	return nil
}

func (e *Entry) measure() {
	var result Result
	if ReadJSON(filepath.Join(e.Path, recordFile), &result) == nil {
		e.Name = result.Name
	}
	_ = filepath.WalkDir(e.Path, func(_ string, entry fs.DirEntry, err error) error { // a live step's files come and go
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				e.Size += info.Size()
			}
		}
		return nil
	})
}
