package process

import (
	"cmp"
	"fmt"
	"sync/atomic"
	"time"
)

const (
	// idleLimit is how long a plugin that has no timeout may neither report nor work.
	idleLimit = 10 * time.Minute
	// ticksPerLimit is how often the watchdog looks within a limit, at least.
	ticksPerLimit = 20
	// stoppedTicks is how often a plugin must be found stopped by a signal.
	stoppedTicks = 2
	// A waiting runtime's timers take less than this share of a core, and move fewer bytes a second.
	idleCPUShare = 0.01
	idleBytes    = 200
)

// usage is what a plugin and its descendants have done so far.
type usage struct {
	cpu      time.Duration
	bytes    int64 // read and written
	runnable bool  // a thread runs, or waits for a core, a disk or a debugger
	stopped  bool  // by a signal
}

// workedSince reports whether the processes were at work during a tick. On a starved machine they may
// have had no turn, but then they are found waiting for one at both ends.
func (u usage) workedSince(before usage, tick time.Duration) bool {
	return u.runnable && before.runnable ||
		(u.cpu-before.cpu).Abs().Seconds() > idleCPUShare*tick.Seconds() ||
		float64(u.bytes-before.bytes) > idleBytes*tick.Seconds()
}

// watchdog kills a plugin that keeps its caller waiting and makes no progress. It counts its own ticks and
// never reads a clock, so time in which the machine or this process is suspended does not count.
type watchdog struct {
	timeout   time.Duration // as in protocol.Program
	waiters   atomic.Int64
	answers   atomic.Int64
	connected atomic.Bool
}

// await notes that the plugin is being waited for, until done is called.
func (w *watchdog) await() (done func()) {
	w.waiters.Add(1)
	return func() { w.waiters.Add(-1) }
}

func (w *watchdog) watch(c *child, waiting func()) {
	select {
	case <-c.started:
	case <-c.stop.Done():
		return
	}
	limit := cmp.Or(w.timeout, idleLimit)
	s := stall{limit: limit, tick: max(time.Millisecond, min(limit, idleLimit)/ticksPerLimit)}
	var answers, output int64
	for {
		select {
		case <-c.exited:
			return
		case <-time.After(s.tick):
		}
		if now := w.answers.Load(); now != answers || w.waiters.Load() == 0 {
			answers, s.ticks, s.stopped = now, 0, 0
			continue
		}
		waiting()
		var f error
		if w.timeout > 0 && w.connected.Load() {
			f = s.silent()
		} else if now, err := c.group.usage(); err == nil {
			written := c.output.written()
			f, output = s.observe(now, written != output), written
		}
		if f != nil {
			c.kill(f)
			return
		}
	}
}

// stall counts the ticks in a row in which a plugin made no progress.
type stall struct {
	limit, tick    time.Duration
	ticks, stopped int
	last           usage
}

func (s *stall) overdue() bool {
	s.ticks++
	return time.Duration(s.ticks)*s.tick > s.limit
}

// silent counts a tick without an answer against a timeout.
func (s *stall) silent() error {
	if s.overdue() {
		return fault(fmt.Sprintf("made no progress: it reported nothing for %v, the timeout_seconds of its [plugin.NAME] table", s.limit))
	}
	return nil
}

// observe counts a tick without an answer, unless the plugin worked or wrote to standard error.
func (s *stall) observe(now usage, wrote bool) error {
	worked := wrote || now.workedSince(s.last, s.tick)
	if s.last = now; worked {
		s.ticks, s.stopped = 0, 0
		return nil
	}
	if s.stopped++; !now.stopped {
		s.stopped = 0
	}
	switch {
	case s.stopped >= stoppedTicks:
		return fault("made no progress: a signal has stopped it")
	case s.overdue():
		return fault(fmt.Sprintf("made no progress: for %v it neither reported nor computed anything (timeout_seconds in its [plugin.NAME] table sets the limit)", s.limit))
	}
	return nil
}
