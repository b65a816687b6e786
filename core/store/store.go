// Package store keeps the results of steps under their keys.
//
// A step works in work/KEY, which is locked and survives a crash. On success the folder is synced
// and renamed to steps/KEY, so a result is either whole or absent. Both hold out/, the step's
// files, and log.txt; a result also holds step.json, its record. Each run lists the keys that it
// uses under experiments/, and the collector removes what no list names.
package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/tandem-mt/tandem/core/lease"
	"github.com/tandem-mt/tandem/core/provenance"
)

// Version names the store's folder. A change of layout or of the meaning of keys starts a new one.
const Version = "v1"

const (
	stepsDir   = "steps"
	workDir    = "work"
	outDir     = "out"
	recordFile = "step.json"
)

// Store is a folder of results. Several processes on several machines may use it at once.
type Store struct {
	dir string

	mutex  sync.Mutex
	holder *lease.Holder // nil until the first lock
}

// Open names the store in dir. Nothing is written until a run or a step begins.
func Open(dir string) (*Store, error) {
	dir, err := filepath.Abs(filepath.Join(dir, Version))
	return &Store{dir: dir}, err
}

// Close frees the locks that this process has in the store.
func (s *Store) Close() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.holder != nil {
		s.holder.Close()
		s.holder = nil
	}
}

// Root returns the absolute path that opens the store.
func (s *Store) Root() string { return filepath.Dir(s.dir) }

// Exists reports whether anything has used the store.
func (s *Store) Exists() bool { return exists(s.dir) }

func (s *Store) locks() string { return filepath.Join(s.dir, "locks") }

func (s *Store) leases() (_ *lease.Holder, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.holder == nil {
		s.holder, err = lease.Open(s.locks())
	}
	return s.holder, err
}

func (s *Store) lock(ctx context.Context, name string) (*lease.Lock, error) {
	holder, err := s.leases()
	if err != nil {
		return nil, err
	}
	return holder.Lock(ctx, name)
}

// held goes by the file server's clock if this process has written to the store, and so knows it.
func (s *Store) held(name string) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.holder != nil {
		return s.holder.Held(name)
	}
	return lease.Held(s.locks(), name)
}

// Guard returns a context that also ends if another process takes this one for dead, and with that its locks.
func (s *Store) Guard(ctx context.Context) (context.Context, context.CancelFunc, error) {
	holder, err := s.leases()
	if err != nil {
		return nil, nil, err
	}
	ctx, cancel := holder.Guard(ctx)
	return ctx, cancel, nil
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
	Name string `json:"name"` // as the run that made it called it
	provenance.Cost
	Files map[string]File `json:"files"` // by slash-separated path in Dir
	Dir   string          `json:"-"`
}

// Dir returns the folder that holds, or will hold, the files of a key's result.
func (s *Store) Dir(key string) string { return filepath.Join(s.done(key), outDir) }

func (s *Store) done(key string) string { return filepath.Join(s.dir, stepsDir, key) }

// Lookup returns a key's result. It returns nil if there is none, or if a file of it is missing or has another size.
func (s *Store) Lookup(key string) *Result { return readResult(s.done(key)) }

func readResult(dir string) *Result {
	result := &Result{Dir: filepath.Join(dir, outDir)}
	if ReadJSON(filepath.Join(dir, recordFile), result) != nil || result.Files == nil {
		return nil
	}
	for name, file := range result.Files {
		if info, err := os.Stat(filepath.Join(result.Dir, name)); err != nil || info.Size() != file.Size {
			return nil
		}
	}
	return result
}
