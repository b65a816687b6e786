package cpu

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tandem-mt/tandem/nmt/internal/simd"
)

// linger is how long an idle thread polls before it sleeps. Waking one costs as much as a small kernel, and
// it may then share a core for milliseconds. This outlasts a call to a loss plugin.
const linger = time.Millisecond

// worker is one thread's scratch memory.
type worker struct {
	zeros            [blockCols]float32
	stripScales      [simd.TileRows]float32 // of an int8 strip of A
	packedA, packedB []float32
	probs, dProbs    []float32
	row              []float32
}

// rows returns scratch rows with undefined contents.
func (w *worker) rows(n, cols int) view[float32] {
	return view[float32]{grow(&w.row, n*cols), n, cols, cols}
}

// pool runs a kernel's tasks on the calling goroutine and on helpers, which end when work stops coming.
type pool struct {
	threads func() int
	workers []*worker
	helpers atomic.Int32
	current atomic.Pointer[job]
}

type job struct {
	do             func(w *worker, task int)
	tasks          int32
	workers        []*worker
	joined         atomic.Int32
	next, finished atomic.Int32
	done           sync.WaitGroup
}

// hire returns the scratch memory of n threads.
func (p *pool) hire(n int) []*worker {
	for len(p.workers) < n {
		p.workers = append(p.workers, new(worker))
	}
	return p.workers[:n]
}

func (p *pool) run(tasks int, do func(w *worker, task int)) {
	threads := max(1, min(p.threads(), tasks))
	if threads == 1 {
		for task := range tasks {
			do(p.hire(1)[0], task)
		}
		return
	}
	j := &job{do: do, tasks: int32(tasks), workers: p.hire(threads)}
	j.done.Add(1)
	p.current.Store(j)
	for int(p.helpers.Load()) < threads-1 {
		p.helpers.Add(1)
		go p.help()
	}
	j.work(j.workers[0])
	poll(func() bool { return j.finished.Load() == j.tasks })
	j.done.Wait()
}

func (p *pool) help() {
	defer p.helpers.Add(-1)
	var j *job
	for poll(func() bool { return p.current.Load() != j }) {
		j = p.current.Load()
		seat := int(j.joined.Add(1))
		if seat >= len(j.workers) {
			return
		}
		j.work(j.workers[seat])
	}
}

func (j *job) work(w *worker) {
	for task := j.next.Add(1) - 1; task < j.tasks; task = j.next.Add(1) - 1 {
		j.do(w, int(task))
		if j.finished.Add(1) == j.tasks {
			j.done.Done()
		}
	}
}

// poll reports whether ready came true within linger.
func poll(ready func() bool) bool {
	const spins = 4096 // some microseconds
	for start := time.Now(); time.Since(start) < linger; runtime.Gosched() {
		for range spins {
			if ready() {
				return true
			}
		}
	}
	return false
}
