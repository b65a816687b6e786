package process

import (
	"fmt"
	"time"
)

// The limits for a plugin that has no timeout.
const (
	// idleLimit is how long it may neither report nor work.
	idleLimit = 10 * time.Minute
	// stoppedLimit is how long a signal may keep it stopped.
	stoppedLimit = time.Minute

	// In a batch, and with no connection to wait on, it may be idle for batchIdleLimit, or idleFactor times its slowest batch.
	batchIdleLimit, idleFactor = time.Minute, 100
	// In a batch other than its first, it may compute for batchBusyLimit, or busyFactor times its slowest batch.
	batchBusyLimit, busyFactor = 10 * time.Minute, 1000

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
	offline  bool  // they are known to have no socket but those of the protocol
}

// workedSince reports whether the processes were at work during a tick. On a starved machine they may
// have had no turn, but then they are found waiting for one at both ends.
func (u usage) workedSince(before usage, tick time.Duration) bool {
	return u.runnable && before.runnable ||
		(u.cpu-before.cpu).Abs().Seconds() > idleCPUShare*tick.Seconds() ||
		float64(u.bytes-before.bytes) > idleBytes*tick.Seconds()
}

// pace is what is known of a plugin's batches.
type pace struct {
	inBatch bool
	slowest time.Duration // of those that have ended; 0 before the first
}

// stall judges, tick by tick, a plugin that has not answered.
type stall struct {
	limit, tick time.Duration
	waited
	last   usage
	online bool // it has been seen with a connection, and so may be waiting for a server
}

// waited is the time since the plugin last made progress.
type waited struct{ idle, stopped, busy time.Duration }

// silent counts a tick against a timeout.
func (s *stall) silent() error {
	if s.idle += s.tick; s.idle > s.limit {
		return fault(fmt.Sprintf("made no progress: it reported nothing for %v, the timeout_seconds of its [plugin.NAME] table", s.limit))
	}
	return nil
}

// observe counts a tick of a plugin that has no timeout. wrote tells that it wrote to standard error.
func (s *stall) observe(now usage, wrote bool, p pace) error {
	before := s.last
	s.last, s.online = now, s.online || !now.offline
	switch {
	case wrote:
		s.waited = waited{}
	case now.workedSince(before, s.tick):
		// Waiting for a core or a disk does not count, and many cores count as one.
		s.waited = waited{busy: s.busy + min(max(0, now.cpu-before.cpu), s.tick)}
	case now.stopped:
		s.idle, s.stopped = s.idle+s.tick, s.stopped+s.tick
	default:
		s.idle, s.stopped = s.idle+s.tick, 0
	}
	const advice = "if that is as it should be, let it log now and then, or set timeout_seconds in its [plugin.NAME] table"
	switch {
	case s.stopped >= min(stoppedLimit, s.limit/2):
		return fault("made no progress: a signal has stopped it")
	case s.idle > s.limit, p.inBatch && !s.online && s.idle > max(batchIdleLimit, idleFactor*p.slowest):
		return fault(fmt.Sprintf("made no progress: for %v it neither reported nor computed anything (%s)", s.idle, advice))
	case p.inBatch && p.slowest > 0 && s.busy > max(batchBusyLimit, busyFactor*p.slowest):
		return fault(fmt.Sprintf("made no progress: it computed for %v on one batch, and no earlier one took over %.2gs (%s)",
			s.busy.Round(time.Second), p.slowest.Seconds(), advice))
	}
	return nil
}
