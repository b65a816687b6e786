package lease

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const (
	draftMark   = "+"
	longestPoll = 500 * time.Millisecond
)

// Lock is a lock that is held.
type Lock struct{ entry string }

// TryLock takes the lock of a name, or returns [ErrBusy]. A holder cannot take a lock twice.
func (h *Holder) TryLock(name string) (*Lock, error) {
	if h.now().IsZero() {
		return nil, ErrLost
	} else if !h.free(name) {
		return nil, ErrBusy
	}
	draft := h.path(h.name + draftMark + rand.Text())
	if err := os.Mkdir(draft, 0o777); err != nil {
		return nil, err
	}
	lock := &Lock{filepath.Join(h.dir, name, h.name)}
	err := os.WriteFile(filepath.Join(draft, h.name), nil, 0o666)
	if err == nil {
		// NFS may repeat a rename whose answer was lost, and then report that the draft is missing.
		if err = os.Rename(draft, filepath.Dir(lock.entry)); err == nil || errors.Is(err, fs.ErrNotExist) && lock.Check() == nil {
			return lock, nil
		}
	}
	os.RemoveAll(draft)
	if _, absent := os.Stat(filepath.Dir(lock.entry)); absent == nil || errors.Is(err, fs.ErrExist) {
		return nil, ErrBusy
	}
	return nil, err
}

// Lock waits for the lock of a name.
func (h *Holder) Lock(ctx context.Context, name string) (*Lock, error) {
	for pause := time.Millisecond; ; pause = min(2*pause, longestPoll) {
		if lock, err := h.TryLock(name); !errors.Is(err, ErrBusy) {
			return lock, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
		}
	}
}

// free removes a lock unless its holder lives.
func (h *Holder) free(name string) bool {
	path := filepath.Join(h.dir, name)
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if !dead(h.dir, entry.Name(), h.now()) && !h.postdated(entry.Name()) {
			return false
		}
		os.Remove(h.path(entry.Name())) // tells a holder that was only asleep
		os.Remove(filepath.Join(path, entry.Name()))
	}
	if err == nil {
		os.Remove(path) // fails if another has taken it meanwhile
	}
	return true
}

// Check returns [ErrLost] if another holder has taken the lock.
func (l *Lock) Check() error {
	_, err := modified(l.entry)
	if errors.Is(err, fs.ErrNotExist) {
		return ErrLost
	}
	return err
}

// Unlock frees the lock. Call it once.
func (l *Lock) Unlock() {
	if os.Remove(l.entry) == nil {
		os.Remove(filepath.Dir(l.entry))
	}
}

// Held reports whether the lock of a name in dir has a live holder. It writes nothing, and so goes by this machine's clock.
func Held(dir, name string) bool { return held(dir, name, time.Now()) }

// Held reports whether the lock of a name has a live holder, by the file server's clock.
func (h *Holder) Held(name string) bool { return held(h.dir, name, h.now()) }

func held(dir, name string, now time.Time) bool {
	entries, _ := os.ReadDir(filepath.Join(dir, name))
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return !dead(dir, entry.Name(), now) })
}
