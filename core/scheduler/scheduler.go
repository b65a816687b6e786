// Package scheduler runs the steps of a plan that the store lacks, and shares the machine between them.
package scheduler

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/tandem-mt/tandem/core/plan"
	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/store"
	"github.com/tandem-mt/tandem/core/worker"
)

// keptFailures is how many failed steps of a run keep their checkpoints: those that had worked longest.
const keptFailures = 16

// Observer follows a run. Its methods are called from one goroutine, and the monitors from any.
type Observer interface {
	// Started returns where the step's progress and notices go. Its Log must not be nil.
	Started(step *plan.Step) protocol.Monitor
	// Waiting says that another run is working on the step.
	Waiting(step *plan.Step)
	// Ended is called for each step that was tried or found in the store: with its error, or nil.
	// A step whose error is [context.Canceled] may start again.
	Ended(step *plan.Step, err error)
}

// Options says where steps run, and how.
type Options struct {
	Store    *store.Store
	Run      *store.Run
	Observer Observer
	Limits
	// Remote reports whether a step goes to a cluster, and so takes nothing of this machine.
	Remote func(*plan.Step) bool
	// Execute makes an attempt. It is called from many goroutines.
	Execute func(context.Context, *Attempt) error
}

// Failure is a step that went wrong.
type Failure struct {
	Step *plan.Step
	Err  error
	Log  string // path; empty if the step never began
}

// Summary says what a run did. Steps that depend on a failure, or were interrupted, are not in it.
type Summary struct {
	Ran      map[string]bool // by key
	Failures []Failure
}

type scheduler struct {
	Options
	state *plan.State

	dependents [][]*plan.Step // by Step.Index
	jobs       map[string]*job
	turns      []turn // by Step.Index
	queues     [lanes][]*job
	pool       pool
	peaks      peaks
	full       bool   // the disk is, so nothing more starts
	failed     []*job // those that have checkpoints
	workers    errgroup.Group
	away       int // jobs that will report back
	reports    chan *job
	summary    Summary
}

// Run carries out every step that can be, and records the results in state. A failure stops only the
// steps that depend on it, unless the disk is full. When ctx ends, Run stops the running steps and waits for them.
func Run(ctx context.Context, p *plan.Plan, state *plan.State, options Options) Summary {
	s := &scheduler{Options: options, state: state, dependents: make([][]*plan.Step, len(p.Steps)), jobs: map[string]*job{},
		pool: pool{Limits: options.Limits}, peaks: peaks{}, reports: make(chan *job), summary: Summary{Ran: map[string]bool{}}}
	s.turns = s.order(p)
	var ready []*plan.Step
	for _, step := range p.Steps {
		for _, need := range step.Needs {
			s.dependents[need.Index] = append(s.dependents[need.Index], step)
		}
		if state.Result(step) != nil {
			s.peaks.learn(state, step)
		} else if state.Ready(step) {
			ready = append(ready, step)
		}
	}
	s.offer(ctx, ready)
	for s.admit(ctx); s.away > 0; s.admit(ctx) {
		j := <-s.reports
		s.away--
		s.pool.release(j)
		switch _, gpuFull := errors.AsType[*protocol.GPUMemoryError](j.err); {
		case j.err != nil && ctx.Err() != nil:
			s.Observer.Ended(j.step(), context.Canceled)
		case j.err == nil && j.result == nil: // the other run has let go of it
			s.enqueue(j)
		case errors.Is(j.err, worker.ErrMemory) && j.crowded:
			j.alone = true
			s.retry(j, "killed for lack of memory beside other steps; it will run alone")
		case gpuFull && j.crowdedGPU:
			j.aloneOnGPU = true
			s.retry(j, "out of GPU memory beside other steps; it will have the GPU to itself")
		default:
			s.end(ctx, j)
		}
	}
	_ = s.workers.Wait() // their errors came with their jobs
	slices.SortFunc(s.summary.Failures, func(a, b Failure) int { return a.Step.Index - b.Step.Index })
	return s.summary
}

// offer takes steps whose inputs are finished.
func (s *scheduler) offer(ctx context.Context, steps []*plan.Step) {
	var uses []store.Use
	for _, step := range steps {
		uses = append(uses, store.Use{Key: s.state.Key(step), Step: step.Index})
	}
	_, err := s.Run.Keep(ctx, uses...)
	if err != nil && ctx.Err() != nil {
		return
	}
	for _, step := range steps {
		key := s.state.Key(step)
		if twin := s.jobs[key]; twin != nil && twin.over {
			s.settle(ctx, step, twin)
		} else if twin != nil {
			twin.steps = append(twin.steps, step)
		} else {
			j := &job{steps: []*plan.Step{step}, key: key, result: s.Store.Lookup(key), err: err}
			if s.jobs[key] = j; j.result != nil || j.err != nil {
				s.end(ctx, j)
			} else {
				s.enqueue(j)
			}
		}
	}
}

func (s *scheduler) retry(j *job, why string) {
	j.log.Warn(why)
	s.Observer.Ended(j.step(), context.Canceled)
	s.enqueue(j)
}

func (s *scheduler) enqueue(j *job) {
	j.lane, j.turn = s.lane(j.step()), s.turns[j.step().Index]
	i, _ := slices.BinarySearchFunc(s.queues[j.lane], j, byTurn)
	s.queues[j.lane] = slices.Insert(s.queues[j.lane], i, j)
}

func (s *scheduler) end(ctx context.Context, j *job) {
	j.over = true
	if j.err != nil {
		s.summary.Failures = append(s.summary.Failures, Failure{j.step(), j.err, j.logPath})
		if s.full = s.full || store.Full(j.err); !s.full {
			s.boundCheckpoints(j)
		}
	} else if j.ran {
		s.summary.Ran[j.key] = true
	}
	for _, step := range j.steps {
		s.settle(ctx, step, j)
	}
}

// boundCheckpoints keeps a sweep whose variants all fail from filling the disk.
func (s *scheduler) boundCheckpoints(j *job) {
	if !s.Store.Folder(j.key).HasCheckpoints() {
		return
	}
	j.seconds = s.Store.Folder(j.key).Cost().Seconds
	s.failed = append(s.failed, j)
	if len(s.failed) > keptFailures {
		slices.SortStableFunc(s.failed, func(a, b *job) int { return cmp.Compare(b.seconds, a.seconds) })
		s.Store.DropScratch(s.failed[keptFailures].key)
		s.failed = s.failed[:keptFailures]
	}
}

// settle gives a step the outcome of its job.
func (s *scheduler) settle(ctx context.Context, step *plan.Step, j *job) {
	if j.err == nil || step == j.step() {
		s.Observer.Ended(step, j.err)
	}
	if j.err != nil {
		return
	}
	s.state.Finish(step, j.result)
	s.peaks.learn(s.state, step)
	s.offer(ctx, slices.DeleteFunc(slices.Clone(s.dependents[step.Index]), func(next *plan.Step) bool { return !s.state.Ready(next) }))
}

// admit starts queued jobs while there is room for them, and shares out the cores anew.
// A job never overtakes one that waits for the same thing, so that none waits for ever.
func (s *scheduler) admit(ctx context.Context) {
	var blocked [lanes]bool
	for ctx.Err() == nil && !s.full {
		var heads []*job
		for lane, queue := range s.queues {
			if len(queue) > 0 && !blocked[lane] {
				heads = append(heads, queue[0])
			}
		}
		if heads == nil {
			break
		}
		j := slices.MinFunc(heads, byTurn)
		j.memory = s.peaks.estimate(s.state, j.step())
		switch s.pool.acquire(j) {
		case noMemory:
			blocked[onCores], blocked[onGPUs] = true, true
		case noRoom:
			blocked[j.lane] = true
		case admitted:
			s.queues[j.lane] = s.queues[j.lane][1:]
			s.start(ctx, j)
		}
	}
	s.pool.reshare()
}

func (s *scheduler) start(ctx context.Context, j *job) {
	var work *store.Work
	if work, j.result, j.err = s.Store.Begin(j.key); work != nil {
		attempt := &Attempt{Step: j.step(), Work: work, Task: s.state.Task(j.step()), Monitor: s.Observer.Started(j.step()),
			Remote: j.lane == onCluster, Memory: j.memory, GPUs: j.gpus}
		attempt.Task.Dir, attempt.Task.MaxThreads, attempt.Monitor.Threads = work.Dir, j.limit, j.shares
		j.log = attempt.Monitor.Log
		s.launch(j, func() error { return j.run(ctx, attempt, s.Execute) })
		return
	}
	s.pool.release(j)
	if errors.Is(j.err, store.ErrBusy) {
		s.Observer.Waiting(j.step())
		s.launch(j, func() error { return s.Store.Wait(ctx, j.key) })
	} else {
		s.end(ctx, j)
	}
}

func (s *scheduler) launch(j *job, do func() error) {
	s.away++
	s.workers.Go(func() error {
		j.err = do()
		s.reports <- j
		return nil
	})
}
