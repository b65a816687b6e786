package scheduler

import (
	"context"
	"log/slog"

	"github.com/tandem-mt/tandem/core/plan"
	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/provenance"
	"github.com/tandem-mt/tandem/core/store"
)

// Attempt is one try at a step, and what it has been given.
type Attempt struct {
	Step    *plan.Step
	Work    *store.Work
	Task    protocol.Task
	Monitor protocol.Monitor // its log also goes to the step's file
	Remote  bool
	Memory  int64    // the estimate of its peak
	GPUs    []string // of this machine
}

// job is a step that is ready, together with those that turned out to have its key.
type job struct {
	steps   []*plan.Step
	key     string
	lane    lane
	turn    turn
	over    bool
	log     *slog.Logger // the observer's
	seconds float64      // spent before it failed

	memory     int64
	alone      bool // it was killed for memory, and so runs with no other step
	crowded    bool // it has shared the machine since it started
	gpus       []string
	aloneOnGPU bool     // it found a GPU full, and so has its GPUs to itself
	crowdedGPU bool     // it has shared one since it started
	limit      int      // the most cores that it can use
	claim      int      // those that it was admitted with
	share      int      // those that it has now
	shares     chan int // holds the latest share that it has not seen

	ran     bool // the fields from here on are the worker's until it reports back
	result  *store.Result
	err     error
	logPath string
}

func (j *job) step() *plan.Step { return j.steps[0] }

func (j *job) run(ctx context.Context, a *Attempt, execute func(context.Context, *Attempt) error) (err error) {
	defer a.Work.Close()
	file := slog.NewTextHandler(a.Work.Log, &slog.HandlerOptions{Level: slog.LevelDebug})
	a.Monitor.Log = slog.New(slog.NewMultiHandler(file, a.Monitor.Log.Handler()))
	a.Task.Threads = <-a.Monitor.Threads
	log := slog.New(file)
	log.Info("start", "step", a.Step.Name, "threads", a.Task.Threads, "options", provenance.Hide(a.Task.Options), "inputs", a.Task.Inputs)
	if err = execute(ctx, a); err == nil {
		// An engine that stops early when it is interrupted must not pass for finished.
		err = ctx.Err()
	}
	if err == nil {
		j.ran = true
		j.result, err = a.Work.Commit(a.Step.Name)
	}
	if err != nil {
		j.logPath = a.Work.Folder.Log()
		log.Error("stopped", "error", err)
		if ctx.Err() == nil {
			a.Work.Fail(err)
		}
	}
	return err
}
