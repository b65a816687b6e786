// Package lease has locks that hold between machines on a network file system, and that outlive no holder.
//
// A process that takes locks keeps a file in the folder holders, which it locks with the system's
// lock and touches every few seconds. On its own machine the system's lock tells at once whether it
// lives; from another, or after a reboot, the file's age does. The system's lock alone would not do:
// many clusters keep it within each machine, and NFS version 3 never frees that of a machine that died.
//
// A lock is a folder with one entry, named after its holder. It is made elsewhere and renamed into
// place, which fails if the place is taken. A dead holder's entry is removed by that name, so a slow
// rival cannot remove its successor's.
package lease

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const (
	// Expiry is how long a holder on another machine may be silent before it counts as dead.
	Expiry     = time.Minute
	heartbeat  = Expiry / 12
	holdersDir = "holders"
)

var (
	// ErrBusy means that a lock has a live holder.
	ErrBusy = errors.New("another run is working on this step")
	// ErrLost is the error of a holder that was taken for dead.
	ErrLost = errors.New("this process was silent for over a minute, and another has taken over its work; run again")
)

// Holder takes locks in a folder. It is safe for concurrent use.
type Holder struct {
	dir, name string
	alive     *flock.Flock
	lost      context.Context
	end       context.CancelCauseFunc
}

// Open starts a holder, and clears away what dead ones left.
func Open(dir string) (*Holder, error) {
	h := &Holder{dir: dir, name: thisMachine() + "_" + rand.Text()}
	if err := os.MkdirAll(filepath.Join(dir, holdersDir), 0o777); err != nil {
		return nil, err
	}
	h.alive = flock.New(h.path(h.name), flock.SetFlag(os.O_RDWR|os.O_CREATE), flock.SetPermissions(0o666))
	h.lost, h.end = context.WithCancelCause(context.Background())
	err := h.alive.Lock()
	if err == nil {
		err = h.touch()
	}
	if err != nil {
		h.Close()
		return nil, err
	}
	go h.beat()
	h.sweep()
	return h, nil
}

// Close ends the holder, and so frees its locks.
func (h *Holder) Close() {
	h.end(context.Canceled)
	h.alive.Close()
	os.Remove(h.path(h.name))
}

// Guard returns a context that also ends, with the cause [ErrLost], if the holder is taken for dead.
func (h *Holder) Guard(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(h.lost, func() { cancel(context.Cause(h.lost)) })
	return ctx, func() { stop(); cancel(nil) }
}

func (h *Holder) path(holder string) string { return filepath.Join(h.dir, holdersDir, holder) }

// touch has the file server date the holder's file. It spares the first byte, which Windows locks.
func (h *Holder) touch() error {
	file, err := os.OpenFile(h.path(h.name), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteAt([]byte{'\n'}, 1)
	return errors.Join(err, file.Close())
}

func (h *Holder) beat() {
	for h.lost.Err() == nil {
		select {
		case <-h.lost.Done():
		case <-time.After(heartbeat):
			if errors.Is(h.touch(), fs.ErrNotExist) {
				h.end(ErrLost)
			}
		}
	}
}

// now is the file server's time at the last heartbeat, so that the clocks of machines need not agree.
func (h *Holder) now() time.Time {
	at, _ := modified(h.path(h.name))
	return at
}

// modified opens the file, which makes NFS ask the server.
func modified(path string) (time.Time, error) {
	file, err := os.Open(path)
	if err != nil {
		return time.Time{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return time.Time{}, err
	}
	return info.ModTime(), nil
}

// dead reports whether a holder is sure to be gone.
func dead(dir, holder string, now time.Time) bool {
	path := filepath.Join(dir, holdersDir, holder)
	seen, err := modified(path)
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	} else if !strings.HasPrefix(holder, thisMachine()+"_") {
		return now.Sub(seen) > Expiry
	}
	probe := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer probe.Close()
	free, _ := probe.TryRLock()
	return free
}

// postdated reports whether a holder elsewhere has been silent since before the clock was set back, as it may
// be at a reboot. Its file would otherwise keep its locks until the clock has caught up.
func (h *Holder) postdated(holder string) bool {
	seen, err := modified(h.path(holder))
	ahead := func() bool { now := h.now(); return !now.IsZero() && seen.Sub(now) > Expiry }
	// This process may be the one that has slept, so it asks for the time again.
	return err == nil && !strings.HasPrefix(holder, thisMachine()+"_") && ahead() && h.touch() == nil && ahead()
}

// sweep frees the locks of dead holders, and removes their files and drafts.
func (h *Holder) sweep() {
	locks, _ := os.ReadDir(h.dir)
	for _, lock := range locks {
		if lock.Name() != holdersDir {
			h.free(lock.Name())
		}
	}
	entries, _ := os.ReadDir(h.path(""))
	for _, entry := range entries {
		holder, _, _ := strings.Cut(entry.Name(), draftMark)
		// A new holder has its file a moment before it locks it.
		if seen, err := modified(h.path(entry.Name())); err == nil && h.now().Sub(seen) > Expiry && dead(h.dir, holder, h.now()) {
			os.RemoveAll(h.path(entry.Name()))
		}
	}
}

// thisMachine names the running kernel, which containers share, or else the host.
func thisMachine() string {
	if boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id"); err == nil {
		return strings.TrimSpace(string(boot))
	}
	host, _ := os.Hostname()
	return host
}
