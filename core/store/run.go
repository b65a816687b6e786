package store

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tandem-mt/tandem/core/lease"
)

const (
	experimentsDir   = "experiments"
	experimentFile   = "experiment.json"
	experimentFormat = 1
	keysExtension    = ".keys"
	stopExtension    = ".stop"
	// collectLock is held to add to a run's keys, and by the collector while it decides.
	collectLock = "collect"
)

// keyPattern matches a key.
var keyPattern = regexp.MustCompile(`\b[0-9a-f]{64}\b`)

// Experiment is a config together with an output folder. The store keeps what its latest complete run
// used, and all that later runs did, whatever becomes of the config and the folder.
type Experiment struct {
	Format int    `json:"format"`
	ID     string `json:"-"`
	Config string `json:"config"` // absolute paths, as last seen
	Out    string `json:"out"`
	// Settings are the overrides of the run that is entering.
	Settings []string `json:"-"`
}

// Use is a key that a run needs.
type Use struct {
	Key  string
	Step int // its position in the plan; -1 for an input or a program
}

// RunID names a run in a store: "EXPERIMENT/RUN.SETTINGS".
type RunID string

func (id RunID) lock() string { return "run-" + filepath.Base(string(id)) }

func settingsMark(settings []string) string {
	return "." + Hash(append([]string(nil), settings...))[:8]
}

func (id RunID) settings() string { return filepath.Ext(string(id)) }

// plain reports whether a run had no overrides.
func (id RunID) plain() bool { return id.settings() == settingsMark(nil) }

func (s *Store) runFile(id RunID, extension string) string {
	return filepath.Join(s.dir, experimentsDir, string(id)+extension)
}

// Run is the list of the keys that a live run uses. It is not safe for concurrent use.
type Run struct {
	ID RunID

	store *Store
	lock  *lease.Lock
	kept  map[Use]bool
	ended []RunID // the runs of the experiment that were over when this one began
}

// Enter starts a run of an experiment. Its holder must call Close.
func (s *Store) Enter(ctx context.Context, e Experiment) (_ *Run, err error) {
	name := time.Now().UTC().Format("20060102T150405-") + rand.Text()[:8] + settingsMark(e.Settings)
	r := &Run{ID: RunID(e.ID + "/" + name), store: s, kept: map[Use]bool{}}
	if r.lock, err = s.lock(ctx, r.ID.lock()); err != nil {
		return nil, err
	}
	dir := filepath.Dir(s.runFile(r.ID, ""))
	err = s.exclusively(ctx, func() error {
		runs, err := s.Runs(e.ID)
		if err != nil {
			return err
		}
		for _, run := range runs {
			if !s.Live(run) {
				r.ended = append(r.ended, run)
			}
		}
		e.Format = experimentFormat
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return err
		} else if err := os.WriteFile(s.runFile(r.ID, keysExtension), nil, 0o666); err != nil {
			return err
		} else if err := WriteJSON(filepath.Join(dir, experimentFile), e); err != nil {
			return err
		}
		return errors.Join(syncDir(filepath.Dir(dir)), syncDir(s.dir))
	})
	if err != nil {
		r.Close()
		return nil, err
	}
	s.reserve()
	return r, nil
}

func (s *Store) exclusively(ctx context.Context, do func() error) error {
	lock, err := s.lock(ctx, collectLock)
	if err != nil {
		return err
	}
	defer lock.Unlock()
	return do()
}

// Keep protects keys from the collector, and reports whether any was new. What a lookup finds after this stays.
func (r *Run) Keep(ctx context.Context, uses ...Use) (added bool, err error) {
	var lines []byte
	for _, use := range uses {
		if !r.kept[use] {
			lines = fmt.Appendf(lines, "\n%s %d.", use.Key, use.Step) // a torn line lacks its stop, and spoils no other
		}
	}
	if lines == nil {
		return false, nil
	}
	err = r.store.exclusively(ctx, func() error {
		file, err := os.OpenFile(r.store.runFile(r.ID, keysExtension), os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return err
		}
		_, err = file.Write(lines)
		return errors.Join(err, file.Sync(), file.Close())
	})
	if err != nil {
		return false, err
	}
	for _, use := range uses {
		r.kept[use] = true
	}
	return true, nil
}

// Complete says that every step is done, so that the experiment no longer needs what only its earlier runs used.
// A run with other settings stays while it has checkpoints, since its own command can still resume from them.
// One with none stays too: a trial with overrides does not replace the results of the config as it is written.
func (r *Run) Complete() {
	for _, run := range r.ended {
		if run.settings() != r.ID.settings() && (run.plain() || r.store.resumable(run)) {
			continue
		}
		os.Remove(r.store.runFile(run, stopExtension))
		os.Remove(r.store.runFile(run, keysExtension))
	}
}

func (s *Store) resumable(id RunID) bool {
	uses, err := s.Uses(id)
	return err != nil || slices.ContainsFunc(uses, func(use Use) bool { return s.Folder(use.Key).HasCheckpoints() })
}

// Stopped reports whether [Store.Stop] has asked the run to end. It is safe for concurrent use.
func (r *Run) Stopped() bool { return exists(r.store.runFile(r.ID, stopExtension)) }

// Close ends the run. Its keys stay protected.
func (r *Run) Close() { r.lock.Unlock() }

// Live reports whether a run's process is at work.
func (s *Store) Live(id RunID) bool { return s.held(id.lock()) }

// Stop asks a live run to end, and waits until it has.
func (s *Store) Stop(ctx context.Context, id RunID) error {
	if err := os.WriteFile(s.runFile(id, stopExtension), nil, 0o666); err != nil {
		return err
	}
	return s.Wait(ctx, id.lock())
}

// Runs lists the runs of an experiment whose keys are kept.
func (s *Store) Runs(experiment string) (runs []RunID, _ error) {
	names, err := list(filepath.Join(s.dir, experimentsDir, experiment))
	for _, name := range names {
		if name, ok := strings.CutSuffix(name, keysExtension); ok {
			runs = append(runs, RunID(experiment+"/"+name))
		}
	}
	return runs, err
}

// Uses returns the keys that a run has come to know.
func (s *Store) Uses(id RunID) (uses []Use, _ error) {
	data, err := os.ReadFile(s.runFile(id, keysExtension))
	if errors.Is(err, fs.ErrNotExist) { // a later run is complete
		return nil, nil
	}
	for line := range bytes.SplitSeq(data, []byte("\n")) {
		key, rest, _ := strings.Cut(string(line), " ")
		number, _, whole := strings.Cut(rest, ".")
		if step, err := strconv.Atoi(number); err == nil && whole && isKey(key) {
			uses = append(uses, Use{key, step})
		}
	}
	return uses, err
}

// Experiments lists the experiments that have used the store.
func (s *Store) Experiments() (experiments []Experiment, _ error) {
	ids, err := list(filepath.Join(s.dir, experimentsDir))
	for _, id := range ids {
		if strings.HasPrefix(id, ".") { // a file manager's
			continue
		}
		e := Experiment{Format: experimentFormat, ID: id}
		path := filepath.Join(s.dir, experimentsDir, id, experimentFile)
		if err := ReadJSON(path, &e); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		} else if e.Format != experimentFormat {
			return nil, fmt.Errorf("%s is from a newer Tandem", path)
		}
		experiments = append(experiments, e)
	}
	return experiments, err
}

func isKey(name string) bool { return name != "" && keyPattern.FindString(name) == name }

// list returns the names in a folder, which may be missing.
func list(dir string) (names []string, _ error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names, err
}
