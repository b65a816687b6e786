package sdk

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/tandem-mt/tandem/core/protocol"
)

// Job is a running step. Its methods are safe for concurrent use.
type Job struct {
	// Step is the name that the plan gave it.
	Step      string
	Languages Languages
	// Inputs holds what the step declared, by name. Text files are plain UTF-8 with LF line ends.
	Inputs map[string]Input
	// Given holds those keys of [Step.Given] that the config set.
	Given []string
	// Dir is the folder for the step's results. It may hold what an interrupted attempt left.
	Dir string
	// Log goes to the host.
	Log *slog.Logger

	component  string
	progress   func(stage string, done, total int64)
	threads    atomic.Int64
	maxThreads int
}

// startJob makes the job for a task, and has the process follow its share of the cores until finish is called.
func startJob(ctx context.Context, task protocol.Task, monitor protocol.Monitor) (job *Job, finish func()) {
	before := runtime.GOMAXPROCS(0)
	threads := cmp.Or(task.Threads, before)
	job = &Job{Step: task.Operation, Languages: task.Languages, Inputs: task.Inputs, Dir: task.Dir, Log: orDiscard(monitor.Log),
		component: task.Component, progress: monitor.Progress, maxThreads: max(threads, task.MaxThreads)}
	job.setThreads(threads)
	given, _ := task.Options[givenKey].([]any)
	for _, key := range given {
		job.Given = append(job.Given, key.(string))
	}

	ctx, cancel := context.WithCancel(ctx)
	var follower sync.WaitGroup
	follower.Go(func() {
		for threads := range monitor.Shares(ctx) {
			job.setThreads(threads)
		}
	})
	return job, func() {
		cancel()
		follower.Wait()
		runtime.GOMAXPROCS(before)
	}
}

func orDiscard(log *slog.Logger) *slog.Logger {
	return cmp.Or(log, slog.New(slog.DiscardHandler))
}

func (j *Job) setThreads(n int) {
	n = max(1, min(n, j.maxThreads))
	runtime.GOMAXPROCS(n)
	j.threads.Store(int64(n))
}

// Threads returns the step's present share of the cores, which changes as other steps start and end.
// GOMAXPROCS follows it.
func (j *Job) Threads() int { return int(j.threads.Load()) }

// MaxThreads returns the most that Threads can grow to. Size pools of goroutines by it.
func (j *Job) MaxThreads() int { return j.maxThreads }

// Progress tells the user how many units of a stage are done, of a total that is 0 if unknown.
// It may be called a few hundred times a second.
func (j *Job) Progress(stage string, done, total int64) {
	if j.progress != nil {
		j.progress(stage, done, total)
	}
}

// Scratch returns a folder for checkpoints and temporary files. It survives an interruption,
// and is no part of the step's result.
func (j *Job) Scratch() (string, error) {
	dir := j.Path(protocol.ScratchDir)
	return dir, os.MkdirAll(dir, 0o777)
}

// List returns the inputs that are the items of a list of references, or the parts of [Train].
func (j *Job) List(key string) []Input { return list(j.Inputs, key) }

func list(inputs map[string]Input, key string) (items []Input) {
	for {
		item, ok := inputs[protocol.Item(key, len(items))]
		if !ok {
			return items
		}
		items = append(items, item)
	}
}

// Path returns the path of a file in Dir.
func (j *Job) Path(name string) string { return filepath.Join(j.Dir, name) }
