package experiment

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tandem-mt/tandem/core/display"
	"github.com/tandem-mt/tandem/core/launcher"
	"github.com/tandem-mt/tandem/core/lease"
	"github.com/tandem-mt/tandem/core/machine"
	"github.com/tandem-mt/tandem/core/plan"
	"github.com/tandem-mt/tandem/core/publish"
	"github.com/tandem-mt/tandem/core/scheduler"
	"github.com/tandem-mt/tandem/core/slurm"
	"github.com/tandem-mt/tandem/core/store"
	"github.com/tandem-mt/tandem/core/tempfile"
)

const (
	// publishEvery is how often a run publishes the models and translations that it has finished.
	publishEvery = 10 * time.Second
	// stopEvery is how often it looks whether it has been cancelled from elsewhere.
	stopEvery = 500 * time.Millisecond
	// stepsMemory is the share of the memory that steps may be expected to take, in percent.
	stepsMemory = 90
)

// run is an experiment at work.
type run struct {
	*experiment
	entry   *store.Run
	started time.Time
	found   []bool         // by Step.Index: its result was not made by this run
	cluster *slurm.Cluster // nil unless a step may go there
}

func (e *experiment) run(parent context.Context) (err error) {
	r := &run{experiment: e, started: time.Now()}
	ctx, stop, err := e.store.Guard(parent)
	if err != nil {
		return err
	}
	defer stop()
	if r.entry, err = e.enter(ctx); err != nil {
		return err
	}
	defer r.entry.Close()
	go func() {
		for tick := time.Tick(stopEvery); ctx.Err() == nil; <-tick {
			if r.entry.Stopped() {
				stop()
			}
		}
	}()
	if e.Machine == nil {
		e.Machine = new(machine.Describe(ctx, slices.ContainsFunc(e.plan.Steps, func(s *plan.Step) bool { return s.Resources.GPUs > 0 })))
		if probed := e.cuda != nil && e.CUDA.Site == launcher.ThisMachine; probed && e.Machine.Devices == nil {
			e.Machine.Devices = []string{"0"} // a container may have the driver without nvidia-smi
		}
	}
	switch err = r.work(ctx); {
	case err == nil || ctx.Err() == nil:
		return err
	case errors.Is(context.Cause(ctx), lease.ErrLost):
		return lease.ErrLost
	}
	return r.leave(context.WithoutCancel(ctx), r.entry.Stopped() || e.CancelJobs != nil && e.CancelJobs())
}

// leave deals with the jobs of a run that was interrupted.
func (r *run) leave(ctx context.Context, cancel bool) error {
	if r.cluster == nil {
		return ErrInterrupted
	} else if !cancel {
		return fmt.Errorf("%w. Its Slurm jobs go on; to end them: tandem cancel %s", ErrInterrupted, r.Out)
	}
	n, err := cancelJobs(ctx, r.store, r.entry.ID)
	if err != nil {
		return fmt.Errorf("%w. Its Slurm jobs could not be cancelled: %w", ErrInterrupted, err)
	}
	return fmt.Errorf("%w. Slurm jobs cancelled: %d", ErrInterrupted, n)
}

// survey finds the finished steps, and keeps the collector from them.
func (r *run) survey(ctx context.Context) (*plan.State, error) {
	for {
		state := r.plan.Survey(r.store)
		if added, err := r.entry.Keep(ctx, state.Uses(r.plan)...); err != nil || !added {
			return state, err
		}
	}
}

func (r *run) work(ctx context.Context) error {
	state, err := r.survey(ctx)
	if err != nil {
		return err
	} else if err := r.plan.Import(ctx, r.store, r.Threads); err != nil {
		return err
	}
	for _, step := range r.plan.Steps {
		r.found = append(r.found, state.Result(step) != nil)
	}
	var summary scheduler.Summary
	if left := state.Left(); left > 0 {
		if err := r.openCluster(ctx, state); err != nil {
			return err
		}
		fmt.Fprintf(r.Stderr, "%s: %d to run and %d done, with --threads %d\n", r.name, left, len(r.plan.Steps)-left, r.Threads)
		if tempfile.InMemory(r.store.Root()) {
			r.notify("warning: " + r.store.Root() + " is kept in memory, and so are the steps' files; --store names another folder")
		}
		// What an earlier config left goes first, so that it cannot pass for current if this run is killed.
		if err := r.publish(ctx, state, r.notify); err != nil {
			return err
		}
		summary = r.schedule(ctx, state)
		// Another run may have finished more.
		if state, err = r.survey(context.WithoutCancel(ctx)); err != nil {
			return errors.Join(failure(summary.Failures, state), err)
		}
	}
	if err := r.conclude(context.WithoutCancel(ctx), state, summary); err != nil {
		return errors.Join(failure(summary.Failures, state), err)
	} else if state.Left() == 0 {
		r.entry.Complete()
		return nil
	} else if len(summary.Failures) == 0 {
		return errors.Join(ctx.Err(), errors.New("results vanished from the store during the run; run again"))
	}
	return failure(summary.Failures, state)
}

// publish publishes what a run that is still going on has finished.
func (r *run) publish(ctx context.Context, state *plan.State, notify func(string)) error {
	record, err := recordFile(r.record(state, nil))
	if err != nil {
		return err
	}
	return publish.Sync(ctx, r.Out, append([]publish.File{record}, r.outputs(state)...), notify)
}

// conclude publishes everything, and prints the scores.
func (r *run) conclude(ctx context.Context, state *plan.State, summary scheduler.Summary) error {
	results, err := r.report(state, summary.Failures)
	if err != nil {
		return err
	}
	for _, step := range r.plan.Steps {
		r.found[step.Index] = state.Result(step) != nil && !summary.Ran[state.Key(step)]
	}
	results.Run = r.record(state, summary.Failures)
	results.Run.Ended = time.Now().UTC().Truncate(time.Second)
	record, err := recordFile(results.Run)
	if err != nil {
		return err
	}
	files, err := reportFiles(results)
	if err != nil {
		return err
	} else if err := publish.Sync(ctx, r.Out, slices.Concat([]publish.File{record}, r.outputs(state), files), r.notify); err != nil {
		return err
	} else if _, err := io.WriteString(r.Stdout, results.Table()); err != nil {
		return err
	}
	fmt.Fprintf(r.Stderr, "%s: ran %d and reused %d of %d steps; see %s\n", r.name, len(summary.Ran),
		len(r.plan.Steps)-state.Left()-len(summary.Ran), len(r.plan.Steps), filepath.Join(r.Out, reportFile))
	return nil
}

// observer notes that there is something new to publish.
type observer struct {
	*display.Display
	news atomic.Bool
}

func (o *observer) Ended(step *plan.Step, err error) {
	o.Display.Ended(step, err)
	o.news.Store(true)
}

// schedule runs the steps, and publishes from time to time, so that a system can be used as soon as it is trained.
func (r *run) schedule(ctx context.Context, state *plan.State) scheduler.Summary {
	watch := &observer{Display: display.New(r.Stderr, state.Left())}
	defer watch.Close()
	var publisher sync.WaitGroup
	defer publisher.Wait()
	running, stop := context.WithCancel(ctx)
	defer stop()
	publisher.Go(func() {
		for running.Err() == nil {
			select {
			case <-running.Done():
			case <-time.After(publishEvery):
				if watch.news.Swap(false) {
					// A lasting fault comes up again, and is reported, at the end of the run.
					_ = r.publish(running, r.plan.Survey(r.store), func(message string) { watch.Printf("%s", message) })
				}
			}
		}
	})
	settings := r.config.Executor
	return scheduler.Run(ctx, r.plan, state, scheduler.Options{Store: r.store, Run: r.entry, Observer: watch, Remote: r.remote, Execute: r.execute,
		Threads: r.Threads, Memory: r.Machine.Memory / 100 * stepsMemory,
		GPUs: r.Machine.Devices, StepsPerGPU: settings.StepsPerGPU, Jobs: settings.Jobs})
}

// failure sums up the failed steps, if there are any.
func failure(failures []scheduler.Failure, state *plan.State) error {
	const maxShown = 10
	if len(failures) == 0 {
		return nil
	}
	// A full disk is what the user must hear of, however many steps failed before it.
	if i := slices.IndexFunc(failures, func(f scheduler.Failure) bool { return store.Full(f.Err) }); i >= maxShown {
		failures = slices.Concat(failures[i:], failures[:i])
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%d of the steps failed, which kept %d more from running", len(failures), max(0, state.Left()-len(failures)))
	for _, f := range failures[:min(len(failures), maxShown)] {
		fmt.Fprintf(&text, "\n\n%s: %v", f.Step.Name, f.Err)
		if f.Log != "" {
			fmt.Fprintf(&text, "\nlog: %s", f.Log)
		}
	}
	if len(failures) > maxShown {
		fmt.Fprintf(&text, "\n\nThe report lists the other %d.", len(failures)-maxShown)
	}
	return errors.New(text.String())
}
