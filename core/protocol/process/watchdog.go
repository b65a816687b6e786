package process

import (
	"cmp"
	"sync"
	"sync/atomic"
	"time"
)

const (
	longestTick = 15 * time.Second
	// ticksPerLimit is how often the watchdog looks within a timeout, at least.
	ticksPerLimit = 20
)

// watchdog kills a plugin that keeps its caller waiting and makes no progress. It counts its own ticks,
// so time in which the machine or this process is suspended does not count.
type watchdog struct {
	timeout   time.Duration // as in protocol.Program
	waiters   atomic.Int64
	answers   atomic.Int64
	connected atomic.Bool
	batches   batches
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
	s := stall{limit: limit, tick: max(time.Millisecond, min(limit/ticksPerLimit, longestTick))}
	var answers, output int64
	for {
		select {
		case <-c.exited:
			return
		case <-time.After(s.tick):
		}
		if now := w.answers.Load(); now != answers || w.waiters.Load() == 0 {
			answers, s.waited = now, waited{}
			continue
		}
		waiting()
		var f error
		if w.timeout > 0 && w.connected.Load() {
			f = s.silent()
		} else if now, err := c.group.usage(); err == nil {
			written := c.output.written()
			f, output = s.observe(now, written != output, w.batches.now()), written
		}
		if f != nil {
			c.kill(f)
			return
		}
	}
}

// batches times a loss's chunks or a filter's batches. The computer's sleep can only make it more lenient.
type batches struct {
	mu    sync.Mutex
	began time.Time
	pace  pace
}

func (b *batches) begin() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.began, b.pace.inBatch = time.Now(), true
}

func (b *batches) end() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.pace.inBatch {
		b.pace = pace{slowest: max(b.pace.slowest, time.Since(b.began), 1)}
	}
}

func (b *batches) now() pace {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.pace
}
