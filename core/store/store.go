// Package store keeps the results of steps under their keys.
//
// A step works in work/KEY, which is locked and survives a crash. On success the folder is synced
// and renamed to steps/KEY, so a result is either whole or absent. Both hold out/, the step's
// files, and log.txt; a result also holds step.json, its record.
package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"

	"github.com/tandem-mt/tandem/core/protocol"
)

const (
	version    = "v1" // a change of layout or of the meaning of keys starts a new folder
	outDir     = "out"
	logFile    = "log.txt"
	recordFile = "step.json"
	lockPoll   = 100 * time.Millisecond
)

// Store is a folder of results. Several processes may use it at once.
type Store struct{ dir string }

// Open names the store in dir. Nothing is written until a step begins.
func Open(dir string) (*Store, error) {
	dir, err := filepath.Abs(filepath.Join(dir, version))
	return &Store{dir}, err
}

// Hash returns the SHA-256 of a value's JSON form, in which maps are sorted.
func Hash(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // only checked options and strings are hashed
	}
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// File describes a file's contents.
type File struct {
	Digest string `json:"sha256"`
	Size   int64  `json:"size"`
}

// Copy copies r to w and describes what passed.
func Copy(w io.Writer, r io.Reader) (File, error) {
	hash := sha256.New()
	size, err := io.Copy(io.MultiWriter(w, hash), r)
	return File{hex.EncodeToString(hash.Sum(nil)), size}, err
}

// Describe reads the file at path.
func Describe(path string) (File, error) {
	file, err := os.Open(path)
	if err != nil {
		return File{}, err
	}
	defer file.Close()
	return Copy(io.Discard, file)
}

// Result is a finished step.
type Result struct {
	Name    string          `json:"name"` // as the run that made it called it
	Seconds float64         `json:"seconds"`
	Files   map[string]File `json:"files"` // by slash-separated path in Dir
	Dir     string          `json:"-"`
}

// Dir returns the folder that holds, or will hold, the files of a key's result.
func (s *Store) Dir(key string) string { return filepath.Join(s.done(key), outDir) }

func (s *Store) done(key string) string { return filepath.Join(s.dir, "steps", key) }
func (s *Store) work(key string) string { return filepath.Join(s.dir, "work", key) }

// Lookup returns a key's result. It returns nil if there is none, or if a file of it is missing or has another size.
func (s *Store) Lookup(key string) *Result {
	result := &Result{Dir: s.Dir(key)}
	data, err := os.ReadFile(filepath.Join(s.done(key), recordFile))
	if err != nil || json.Unmarshal(data, result) != nil {
		return nil
	}
	for name, file := range result.Files {
		if info, err := os.Stat(filepath.Join(result.Dir, name)); err != nil || info.Size() != file.Size {
			return nil
		}
	}
	return result
}

// ErrBusy means that another run is working on a key.
var ErrBusy = errors.New("another run is working on this step")

// Work is a step in progress. Its holder must call Close.
type Work struct {
	Dir string   // where the step writes; it holds what earlier attempts left
	Log *os.File // appended to by every attempt

	store *Store
	key   string
	lock  *flock.Flock
}

// Begin locks a key's folder. If the key was finished meanwhile it returns the result instead.
func (s *Store) Begin(key string) (*Work, *Result, error) {
	if err := os.MkdirAll(filepath.Dir(s.work(key)), 0o777); err != nil {
		return nil, nil, err
	}
	w := &Work{Dir: filepath.Join(s.work(key), outDir), store: s, key: key, lock: s.lock(key)}
	if locked, err := w.lock.TryLock(); err != nil {
		return nil, nil, fmt.Errorf("lock %s: %w", w.lock.Path(), err)
	} else if !locked {
		return nil, nil, ErrBusy
	}
	if result := s.Lookup(key); result != nil {
		return nil, result, w.lock.Close()
	}
	err := os.MkdirAll(w.Dir, 0o777)
	if err == nil {
		w.Log, err = os.OpenFile(filepath.Join(s.work(key), logFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	}
	if err != nil {
		return nil, nil, errors.Join(err, w.lock.Close())
	}
	return w, nil, nil
}

// lock lies beside the folder, which is renamed while it is held. The system releases it when its holder dies.
func (s *Store) lock(key string) *flock.Flock {
	return flock.New(s.work(key)+".lock", flock.SetPermissions(0o666))
}

// Wait returns when a key that was busy is free.
func (s *Store) Wait(ctx context.Context, key string) error {
	lock := s.lock(key)
	_, err := lock.TryLockContext(ctx, lockPoll)
	return errors.Join(err, lock.Close())
}

// Commit makes the folder's files, less its scratch folder, the key's result.
func (w *Work) Commit(name string, took time.Duration) (*Result, error) {
	result := &Result{Name: name, Seconds: took.Seconds(), Files: map[string]File{}, Dir: w.store.Dir(w.key)}
	err := fs.WalkDir(os.DirFS(w.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(w.Dir, name)
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name == protocol.ScratchDir:
			return fs.SkipDir
		case entry.IsDir():
			return syncDir(path)
		case !entry.Type().IsRegular():
			return fmt.Errorf("%s is not a regular file; a result must stand alone", path)
		}
		if result.Files[name], err = Describe(path); err != nil {
			return err
		}
		return syncFile(path)
	})
	if err != nil {
		return nil, err
	}
	record, err := json.MarshalIndent(result, "", "  ")
	if err != nil {
		return nil, err
	}
	work, done := w.store.work(w.key), w.store.done(w.key)
	for _, do := range []func() error{
		w.Log.Close,
		func() error { return os.WriteFile(filepath.Join(work, recordFile), record, 0o666) },
		func() error { return syncFile(filepath.Join(work, recordFile)) },
		func() error { return syncDir(work) },
		func() error { return os.MkdirAll(filepath.Dir(done), 0o777) },
		func() error { return os.RemoveAll(done) }, // a damaged result
		func() error { return os.Rename(work, done) },
		func() error { return syncDir(filepath.Dir(done)) },
		func() error { return os.RemoveAll(filepath.Join(result.Dir, protocol.ScratchDir)) },
	} {
		if err := do(); err != nil {
			return nil, err
		}
	}
	return result, nil
}

// Close releases the key. Without a Commit, the folder stays for the next attempt.
func (w *Work) Close() {
	w.Log.Close()
	w.lock.Close()
	if _, err := os.Stat(w.store.work(w.key)); errors.Is(err, fs.ErrNotExist) {
		os.Remove(w.lock.Path()) // whoever holds it from now on finds the result
	}
}

func syncFile(path string) error {
	flag := os.O_RDONLY
	if runtime.GOOS == "windows" {
		flag = os.O_WRONLY
	}
	file, err := os.OpenFile(path, flag, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

func syncDir(path string) error {
	if runtime.GOOS == "windows" {
		return nil // it cannot flush a folder
	}
	return syncFile(path)
}
