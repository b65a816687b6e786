// Package scheduler runs the steps of a plan that the store lacks, and shares the cores between them.
package scheduler

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/tandem-mt/tandem/core/plan"
	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/store"
)

// Observer follows a run. Its methods are called from one goroutine, and the monitors from any.
type Observer interface {
	// Started returns where the step's progress and notices go. Its Log must not be nil.
	Started(step *plan.Step) protocol.Monitor
	// Waiting says that another run is working on the step.
	Waiting(step *plan.Step)
	// Ended is called for each step that was tried or found in the store: with its error, or nil.
	Ended(step *plan.Step, err error)
}

// Failure is a step that went wrong.
type Failure struct {
	Step *plan.Step
	Err  error
	Log  string // path; empty if the step never began
}

// Summary says what a run did. Steps that depend on a failure, or were interrupted, are not in it.
type Summary struct {
	Ran      int
	Failures []Failure
}

// job is a step that is ready, together with those that turned out to have its key.
type job struct {
	steps []*plan.Step
	key   string
	over  bool

	claim  int      // the cores that it was admitted with
	share  int      // those that it has now
	shares chan int // holds the latest share that it has not seen

	ran    bool // the fields from here on are the worker's until it reports back
	result *store.Result
	err    error
	log    string
}

func (j *job) step() *plan.Step { return j.steps[0] }

type scheduler struct {
	store    *store.Store
	state    *plan.State
	observer Observer
	threads  int

	dependents [][]*plan.Step // by Step.Index
	jobs       map[string]*job
	queue      []*job // in the order of the plan, so that one system is finished before the next begins
	running    []*job
	cores      *semaphore.Weighted
	workers    errgroup.Group
	away       int // jobs that will report back
	reports    chan *job
	summary    Summary
}

// Run carries out every step that can be, and records the results in state. A failure stops only the
// steps that depend on it. When ctx ends, Run stops the running steps and waits for them.
func Run(ctx context.Context, p *plan.Plan, st *store.Store, state *plan.State, threads int, observer Observer) Summary {
	s := &scheduler{store: st, state: state, observer: observer, threads: threads, dependents: make([][]*plan.Step, len(p.Steps)),
		jobs: map[string]*job{}, cores: semaphore.NewWeighted(int64(threads)), reports: make(chan *job)}
	var ready []*plan.Step
	for _, step := range p.Steps {
		for _, need := range step.Needs {
			s.dependents[need.Index] = append(s.dependents[need.Index], step)
		}
		if state.Result(step) == nil && state.Ready(step) {
			ready = append(ready, step)
		}
	}
	for _, step := range ready {
		s.offer(step)
	}
	for s.admit(ctx); s.away > 0; s.admit(ctx) {
		j := <-s.reports
		s.away--
		if i := slices.Index(s.running, j); i >= 0 {
			s.running = slices.Delete(s.running, i, i+1)
			s.cores.Release(int64(j.claim))
		}
		switch {
		case j.err != nil && ctx.Err() != nil:
			s.observer.Ended(j.step(), ctx.Err())
		case j.err == nil && j.result == nil: // the other run has let go of it
			s.enqueue(j)
		default:
			s.end(j)
		}
	}
	_ = s.workers.Wait() // their errors came with their jobs
	slices.SortFunc(s.summary.Failures, func(a, b Failure) int { return a.Step.Index - b.Step.Index })
	return s.summary
}

// offer takes a step whose inputs are finished.
func (s *scheduler) offer(step *plan.Step) {
	key := s.state.Key(step)
	if twin := s.jobs[key]; twin != nil && twin.over {
		s.settle(step, twin)
	} else if twin != nil {
		twin.steps = append(twin.steps, step)
	} else {
		j := &job{steps: []*plan.Step{step}, key: key, result: s.store.Lookup(key)}
		if s.jobs[key] = j; j.result != nil {
			s.end(j)
		} else {
			s.enqueue(j)
		}
	}
}

func (s *scheduler) enqueue(j *job) {
	i, _ := slices.BinarySearchFunc(s.queue, j, func(a, b *job) int { return a.step().Index - b.step().Index })
	s.queue = slices.Insert(s.queue, i, j)
}

func (s *scheduler) end(j *job) {
	j.over = true
	if j.err != nil {
		s.summary.Failures = append(s.summary.Failures, Failure{j.step(), j.err, j.log})
	} else if j.ran {
		s.summary.Ran++
	}
	for _, step := range j.steps {
		s.settle(step, j)
	}
}

// settle gives a step the outcome of its job.
func (s *scheduler) settle(step *plan.Step, j *job) {
	if j.err == nil || step == j.step() {
		s.observer.Ended(step, j.err)
	}
	if j.err != nil {
		return
	}
	s.state.Finish(step, j.result)
	ready := slices.DeleteFunc(slices.Clone(s.dependents[step.Index]), func(next *plan.Step) bool { return !s.state.Ready(next) })
	for _, next := range ready {
		s.offer(next)
	}
}

// admit starts queued jobs while there are cores for them, and shares out the cores anew.
func (s *scheduler) admit(ctx context.Context) {
	for len(s.queue) > 0 && ctx.Err() == nil {
		j := s.queue[0]
		if j.claim = claim(s.limit(j), s.threads); !s.cores.TryAcquire(int64(j.claim)) {
			break
		}
		s.queue = s.queue[1:]
		var work *store.Work
		if work, j.result, j.err = s.store.Begin(j.key); work != nil {
			task, monitor := s.state.Task(j.step()), s.observer.Started(j.step())
			j.shares, j.share = make(chan int, 1), 0
			task.Dir, task.MaxThreads, monitor.Threads = work.Dir, s.limit(j), j.shares
			s.running = append(s.running, j)
			step := j.step()
			s.launch(j, func() error { return j.run(ctx, step, work, task, monitor) })
			continue
		}
		s.cores.Release(int64(j.claim))
		if errors.Is(j.err, store.ErrBusy) {
			s.observer.Waiting(j.step())
			s.launch(j, func() error { return s.store.Wait(ctx, j.key) })
		} else {
			s.end(j)
		}
	}
	s.reshare()
}

func (s *scheduler) launch(j *job, do func() error) {
	s.away++
	s.workers.Go(func() error {
		j.err = do()
		s.reports <- j
		return nil
	})
}

// limit returns the most cores that a job can use.
func (s *scheduler) limit(j *job) int {
	if most := j.step().Resources.Threads; most > 0 {
		return min(most, s.threads)
	}
	return s.threads
}

func (s *scheduler) reshare() {
	limits := make([]int, len(s.running))
	for i, j := range s.running {
		limits[i] = s.limit(j)
	}
	for i, share := range divide(s.threads, limits) {
		if j := s.running[i]; j.share != share {
			select {
			case <-j.shares: // it has not seen the last one
			default:
			}
			j.share = share
			j.shares <- share
		}
	}
}

func (j *job) run(ctx context.Context, step *plan.Step, work *store.Work, task protocol.Task, monitor protocol.Monitor) (err error) {
	defer work.Close()
	file := slog.NewTextHandler(work.Log, &slog.HandlerOptions{Level: slog.LevelDebug})
	monitor.Log = slog.New(slog.NewMultiHandler(file, monitor.Log.Handler()))
	task.Threads = <-j.shares
	log, start := slog.New(file), time.Now()
	log.Info("start", "step", step.Name, "threads", task.Threads, "options", task.Options, "inputs", task.Inputs)
	if err = step.Run(ctx, task, monitor); err == nil {
		// An engine that stops early when it is interrupted must not pass for finished.
		err = ctx.Err()
	}
	if err == nil {
		j.ran = true
		j.result, err = work.Commit(step.Name, time.Since(start))
	}
	if err != nil {
		j.log = work.Log.Name()
		log.Error("stopped", "error", err)
	}
	return err
}
