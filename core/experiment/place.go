package experiment

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tandem-mt/tandem/core/config"
	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/provenance"
	"github.com/tandem-mt/tandem/core/publish"
	"github.com/tandem-mt/tandem/core/store"
)

const (
	runsDir = "runs"
	// folderIDFile tells an output folder from one that had its path before.
	folderIDFile = ".tandem-id"
)

// ErrNoRun is the error of a command that is not told which run it is about, or is told of one that does not exist.
var ErrNoRun = errors.New("name a run's folder or its config")

func name(config string) string {
	if config == corpus.Stdin {
		return "stdin"
	}
	return strings.TrimSuffix(filepath.Base(config), ".toml")
}

func defaultOut(config string) string { return filepath.Join(runsDir, publish.Escape(name(config))) }
func defaultStore(out string) string  { return filepath.Join(out, "store") }

func absolute(path string) string {
	full, err := filepath.Abs(path)
	if err != nil { // the working directory is gone
		return path
	}
	return full
}

// holds reports whether a path lies in a folder, and is not merely linked from it.
func holds(dir, path string) bool {
	dir, dirErr := filepath.EvalSymlinks(absolute(dir))
	path, pathErr := filepath.EvalSymlinks(absolute(path))
	inside, err := filepath.Rel(dir, path)
	return cmp.Or(dirErr, pathErr, err) == nil && filepath.IsLocal(inside)
}

// enter registers a run in the store. Runs belong to one experiment only if they surely have the same
// folder and config, since the latest decides what the collector keeps. A doubt costs only space.
func (e *experiment) enter(ctx context.Context) (*store.Run, error) {
	if err := os.MkdirAll(e.Out, 0o777); err != nil {
		return nil, err
	}
	path := filepath.Join(e.Out, folderIDFile)
	if file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); err == nil {
		_, err = file.WriteString(rand.Text())
		if err := errors.Join(err, file.Close()); err != nil {
			return nil, errors.Join(err, os.Remove(path))
		}
	}
	folder, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	entry := store.Experiment{Config: absolute(e.Config), Out: absolute(e.Out), Settings: e.Set}
	fromOut, _ := filepath.Rel(entry.Out, entry.Config)
	identity := []any{string(folder), cmp.Or(fromOut, entry.Config)}
	if !holds(e.Out, e.store.Root()) { // a copy of the folder has the same file, and shares the store
		identity = append(identity, entry.Out)
	}
	if info, err := os.Stat(e.Config); e.Config == corpus.Stdin || err != nil || !info.Mode().IsRegular() {
		entry.Config, identity = e.Config, append(identity, e.config.Values()) // a pipe's name says nothing
	}
	entry.ID = store.Hash(identity)[:12]
	return e.store.Enter(ctx, entry)
}

// place is where an earlier or a live run works.
type place struct {
	out    string
	config string             // empty if the run was named by its folder
	record *provenance.Record // nil if there is none
	store  *store.Store
}

// find locates a run by its folder or its config, which is in options.Config. If that is empty it
// takes options.Out, the working directory, or the only folder in runs.
func find(options Options) (*place, error) {
	p := &place{out: options.Out}
	var configured string
	switch info, err := os.Stat(options.Config); {
	case err == nil && info.IsDir():
		p.out = options.Config
	case err != nil && options.Config != "" && options.Config != corpus.Stdin:
		return nil, fmt.Errorf("%w: %w", ErrNoRun, err)
	case options.Config != "":
		p.config, p.out = options.Config, cmp.Or(p.out, defaultOut(options.Config))
		if options.Config != corpus.Stdin { // it can be read only once
			cfg, err := config.Load(options.Config, options.Set)
			if err != nil {
				return nil, err
			}
			configured = cfg.Store
		}
	case p.out == "" && options.Store == "":
		if p.out, err = onlyRun(); err != nil {
			return nil, err
		}
	}
	record, err := provenance.Read(filepath.Join(p.out, provenance.File))
	recorded := defaultStore(p.out)
	if err == nil {
		if p.record, recorded = record, filepath.FromSlash(record.Store); !filepath.IsAbs(recorded) {
			recorded = filepath.Join(p.out, recorded)
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	} else if itself, err := store.Open(p.out); err == nil && itself.Exists() {
		recorded = p.out
	}
	p.store, err = store.Open(cmp.Or(options.Store, configured, recorded))
	return p, err
}

func onlyRun() (string, error) {
	if _, err := os.Stat(provenance.File); err == nil {
		return ".", nil
	}
	if entries, _ := os.ReadDir(runsDir); len(entries) == 1 {
		return filepath.Join(runsDir, entries[0].Name()), nil
	}
	return "", ErrNoRun
}
