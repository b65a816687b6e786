package lease

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func open(t *testing.T, dir string) *Holder {
	t.Helper()
	h, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(h.Close)
	return h
}

// elsewhere returns a holder that seems to be on another machine, and has no heartbeat.
func elsewhere(t *testing.T, dir string) *Holder {
	t.Helper()
	h := &Holder{dir: dir, name: "elsewhere_1"}
	if err := os.WriteFile(h.path(h.name), nil, 0o666); err != nil {
		t.Fatal(err)
	}
	return h
}

func try(t *testing.T, h *Holder, want error) *Lock {
	t.Helper()
	lock, err := h.TryLock("a")
	if !errors.Is(err, want) {
		t.Fatalf("got %v, want %v", err, want)
	}
	return lock
}

func TestLockOfDeadProcessIsFreeAtOnce(t *testing.T) {
	dir := t.TempDir()
	first, second := open(t, dir), open(t, dir)
	try(t, first, nil)
	try(t, first, ErrBusy)
	try(t, second, ErrBusy)
	if !Held(dir, "a") {
		t.Error("the lock is not held")
	}
	first.alive.Close() // as the system does
	if Held(dir, "a") {
		t.Error("a dead process holds the lock")
	}
	try(t, second, nil)
}

func TestLockOfSilentMachineExpires(t *testing.T) {
	dir := t.TempDir()
	here := open(t, dir)
	there := elsewhere(t, dir)
	old := try(t, there, nil)
	try(t, here, ErrBusy)

	long := time.Now().Add(-2 * Expiry)
	if err := os.Chtimes(there.path(there.name), long, long); err != nil {
		t.Fatal(err)
	}
	taken := try(t, here, nil)
	// The other machine was only asleep.
	if old.Unlock(); !errors.Is(old.Check(), ErrLost) || taken.Check() != nil || !errors.Is(there.touch(), os.ErrNotExist) {
		t.Errorf("the old holder sees %v, and the new one %v", old.Check(), taken.Check())
	}
	try(t, there, ErrLost)
}

func TestRivalsForDeadLocksExcludeEachOther(t *testing.T) {
	dir := t.TempDir()
	var inside atomic.Int32
	var rivals sync.WaitGroup
	for range 6 {
		rivals.Go(func() {
			for round := range 30 {
				h := open(t, dir)
				lock, err := h.Lock(t.Context(), "a")
				if err != nil {
					t.Error(err)
					return
				} else if inside.Add(1) != 1 {
					t.Error("two holders")
				}
				time.Sleep(100 * time.Microsecond)
				if inside.Add(-1); round%2 == 0 {
					lock.Unlock()
				}
				h.alive.Close()
			}
		})
	}
	rivals.Wait()
	if open(t, dir); Held(dir, "a") {
		t.Error("the lock is still held")
	} else if _, err := os.Stat(filepath.Join(dir, "a")); err == nil {
		t.Error("the lock was not swept")
	}
}

func TestClocks(t *testing.T) {
	dir := t.TempDir()
	here := open(t, dir)
	there := elsewhere(t, dir)
	try(t, there, nil)
	shift := func(h *Holder, by time.Duration) {
		if at := time.Now().Add(by); os.Chtimes(h.path(h.name), at, at) != nil {
			t.Fatal("cannot set the date")
		}
	}
	shift(here, -time.Hour) // it has slept
	try(t, here, ErrBusy)

	shift(here, -time.Hour) // the file server's clock is behind this machine's
	shift(there, -time.Hour)
	if !here.Held("a") {
		t.Error("a live holder passes for dead")
	}

	shift(there, time.Hour) // it died, and the clock was set back
	try(t, here, nil)
}
