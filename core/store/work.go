package store

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/tandem-mt/tandem/core/lease"
	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/provenance"
)

const (
	costFile    = "cost.json"
	failureFile = "failure.txt"
	// trackedFile marks the folders whose users are all listed under experiments/.
	trackedFile = "tracked"
	jobLock     = ".job"
)

// ErrBusy means that another run is working on a key.
var ErrBusy = lease.ErrBusy

// Folder is the folder of a step that is not finished.
type Folder string

// Folder returns a key's folder, which need not exist.
func (s *Store) Folder(key string) Folder { return Folder(filepath.Join(s.dir, workDir, key)) }

func (f Folder) path(name string) string { return filepath.Join(string(f), name) }

// Log returns the path of the step's log.
func (f Folder) Log() string { return f.path("log.txt") }

// Job returns the path of the folder that describes the step's job on a cluster.
func (f Folder) Job() string { return f.path("job") }

// Temp returns the path of the folder for an attempt's temporary files.
func (f Folder) Temp() string { return f.path("tmp") }

// Scratch returns the path of the folder for the step's checkpoints.
func (f Folder) Scratch() string { return filepath.Join(f.path(outDir), protocol.ScratchDir) }

// HasCheckpoints reports whether the scratch folder holds anything.
func (f Folder) HasCheckpoints() bool {
	names, _ := list(f.Scratch())
	return len(names) > 0
}

// Begun reports whether the step has been tried.
func (f Folder) Begun() bool { return exists(f.Log()) }

// Failure returns why the last attempt failed, or "".
func (f Folder) Failure() string {
	cause, _ := os.ReadFile(f.path(failureFile))
	return string(cause)
}

// Cost returns what the attempts so far have taken.
func (f Folder) Cost() (cost provenance.Cost) {
	_ = ReadJSON(f.path(costFile), &cost) // without the file, nothing is known
	return cost
}

// Spend adds to the step's cost. The figures are not worth failing a step for, or waiting for the disk.
func (f Folder) Spend(more provenance.Cost) {
	cost := f.Cost()
	cost.Seconds, cost.CPUSeconds = cost.Seconds+more.Seconds, cost.CPUSeconds+more.CPUSeconds
	cost.Attempts, cost.PeakMemory = cost.Attempts+more.Attempts, max(cost.PeakMemory, more.PeakMemory)
	if more.Machine != nil {
		cost.Machine = more.Machine
	}
	data, _ := json.Marshal(cost)
	_ = os.WriteFile(f.path(costFile), data, 0o666)
}

// Work is a step in progress. Its holder must call Close.
type Work struct {
	Key    string
	Folder Folder
	Dir    string   // where the step writes; it holds what earlier attempts left
	Log    *os.File // appended to by every attempt

	store *Store
	lock  *lease.Lock
}

// TryLock takes the lock of a key, or returns [ErrBusy].
func (s *Store) TryLock(key string) (*lease.Lock, error) {
	holder, err := s.leases()
	if err != nil {
		return nil, err
	}
	return holder.TryLock(key)
}

// Ensure has write fill a folder that becomes a key's result, unless there is one.
func (s *Store) Ensure(ctx context.Context, key, name string, write func(dir string) error) error {
	for s.Lookup(key) == nil {
		work, _, err := s.Begin(key)
		if errors.Is(err, ErrBusy) {
			err = s.Wait(ctx, key)
		} else if work != nil {
			if err = write(work.Dir); err == nil {
				_, err = work.Commit(name)
			} else {
				os.RemoveAll(work.Dir) // it has nothing to resume from
			}
			work.Close()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Begin locks a key's folder. If the key was finished meanwhile it returns the result instead.
func (s *Store) Begin(key string) (*Work, *Result, error) {
	lock, err := s.TryLock(key)
	if err != nil {
		return nil, nil, err
	}
	w := &Work{Key: key, Folder: s.Folder(key), Dir: s.Folder(key).path(outDir), store: s, lock: lock}
	_, _ = os.ReadDir(filepath.Dir(s.Dir(key))) // has NFS forget that the result was missing
	result := s.Lookup(key)
	if result == nil {
		if result = readResult(string(w.Folder)); result != nil { // a crash came in the middle of Commit
			result, err = w.place(result)
		} else if err = w.open(); err == nil {
			return w, nil, nil
		}
	}
	w.lock.Unlock()
	return nil, result, err
}

func (w *Work) open() (err error) {
	if err := os.MkdirAll(w.Dir, 0o777); err != nil {
		return err
	}
	if !w.Folder.Begun() {
		if err := os.WriteFile(w.Folder.path(trackedFile), nil, 0o666); err != nil {
			return err
		}
	}
	os.Remove(w.Folder.path(recordFile))
	os.Remove(w.Folder.path(failureFile))
	w.Log, err = os.OpenFile(w.Folder.Log(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	return err
}

// Wait returns when a key that was busy is free.
func (s *Store) Wait(ctx context.Context, key string) error {
	lock, err := s.lock(ctx, key)
	if err == nil {
		lock.Unlock()
	}
	return err
}

// Occupy waits for the lock that a job on a cluster holds while it works in a key's folder.
// It is not that of [Store.Begin], which stays with the host that follows the job, if there is one.
func (s *Store) Occupy(ctx context.Context, key string) (*lease.Lock, error) {
	return s.lock(ctx, key+jobLock)
}

// Busy reports whether a live run or job is working on a key.
func (s *Store) Busy(key string) bool {
	return s.held(key) || s.held(key+jobLock)
}

// Commit makes the folder's files, less its scratch folder, the key's result.
//
// The files reach the disk, then the record, and only then do the checkpoints go. So a crash at any
// point leaves either a step that can resume or one that needs only to be renamed.
func (w *Work) Commit(name string) (*Result, error) {
	sizes, err := Flush(w.Dir)
	if err != nil {
		return nil, err
	}
	result := &Result{Name: name, Cost: w.Folder.Cost(), Files: map[string]File{}}
	for name := range sizes {
		if result.Files[name], err = Describe(filepath.Join(w.Dir, name)); err != nil {
			return nil, err
		}
	}
	if err := w.lock.Check(); err != nil {
		return nil, err
	} else if err := WriteJSON(w.Folder.path(recordFile), result); err != nil {
		return nil, err
	}
	w.Log.Close()
	return w.place(result)
}

// place turns a folder that has its record into a result.
func (w *Work) place(result *Result) (*Result, error) {
	for _, extra := range []string{w.Folder.Job(), w.Folder.Temp(), w.Folder.path(costFile)} {
		os.RemoveAll(extra) // a job that is just ending may hold a file open
	}
	done := w.store.done(w.Key)
	if exists(done) && !exists(filepath.Join(done, trackedFile)) { // a damaged result, whose other users are unknown
		os.Remove(w.Folder.path(trackedFile))
	}
	for _, do := range []func() error{
		func() error { return os.RemoveAll(w.Folder.Scratch()) },
		func() error { return os.MkdirAll(filepath.Dir(done), 0o777) },
		func() error { return os.RemoveAll(done) },
		func() error { return os.Rename(string(w.Folder), done) },
		func() error { return syncDir(filepath.Dir(done)) },
	} {
		if err := do(); err != nil {
			return nil, err
		}
	}
	result.Dir = w.store.Dir(w.Key)
	return result, nil
}

// Fail notes why the attempt failed, if there is room to.
func (w *Work) Fail(cause error) {
	if !errors.Is(cause, lease.ErrLost) {
		_ = os.WriteFile(w.Folder.path(failureFile), []byte(cause.Error()), 0o666)
	}
}

// Close releases the key. Without a Commit, the folder stays for the next attempt.
func (w *Work) Close() {
	w.Log.Close()
	w.lock.Unlock()
}

// DropScratch removes the checkpoints of a key, unless a run or a job has it.
func (s *Store) DropScratch(key string) {
	if lock, err := s.TryLock(key); err == nil {
		defer lock.Unlock()
		if !exists(s.Folder(key).Job()) {
			os.RemoveAll(s.Folder(key).Scratch())
		}
	}
}
