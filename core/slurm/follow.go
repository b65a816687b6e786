package slurm

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/tandem-mt/tandem/core/config"
	"github.com/tandem-mt/tandem/core/launcher"
	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/store"
)

const (
	// submitGrace is how long the sbatch of a host that was killed gets to arrive.
	submitGrace = 10 * time.Second
	// A job whose memory is not configured asks for headroom times its estimate, and for growth times more after it ran out.
	leastMemory = 512 << 20
	headroom    = 2
	growth      = 4
)

// Submission is a step to run on the cluster.
type Submission struct {
	Step    string // its name
	Work    *store.Work
	Plugin  *launcher.Plugin
	Task    protocol.Task
	Request config.Request // with cores and GPUs
	Memory  int64          // the estimate, for a request that gives none
	Monitor protocol.Monitor
}

// job is the host's side of a step on the cluster, over all of its attempts.
type job struct {
	*Cluster
	folder
	step      string
	described description
	request   config.Request
	estimated bool // the request's memory is
	monitor   protocol.Monitor
	relay     relay
}

// Run has a job carry out a step, or takes up the job that it has already, and submits it again for as long
// as it is ended from outside and makes progress. If ctx ends, the job is left as it is.
func (c *Cluster) Run(ctx context.Context, s Submission) (err error) {
	j := &job{Cluster: c, folder: folder{s.Work.Folder}, step: s.Step, request: s.Request, estimated: s.Request.Memory == 0, monitor: s.Monitor}
	j.request.Memory = cmp.Or(j.request.Memory, max(leastMemory, headroom*s.Memory))
	j.relay = relay{path: j.path(outputFile), monitor: s.Monitor}
	if j.described, err = c.describe(s); err != nil {
		return err
	}
	earlier, err := j.description()
	if err != nil {
		return err
	}
	if earlier != nil {
		j.described.Name = earlier.Name
		j.monitor.Log.Debug("taking up its job", "name", earlier.Name)
	} else {
		j.forget()
	}
	defer c.queue.watch(j.described.Name)()
	return j.run(ctx, earlier != nil)
}

// Forget removes the job of a step that has failed, so that the next run starts a new one.
func Forget(step store.Folder) { folder{step}.forget() }

func (c *Cluster) describe(s Submission) (description, error) {
	plugin, task := *s.Plugin, s.Task
	plugin.Program = c.copied(plugin.Program)
	task.Threads, task.MaxThreads, task.Losses = s.Request.Cores, s.Request.Cores, map[string][]protocol.LossUse{}
	for key, losses := range s.Task.Losses {
		for _, loss := range losses {
			loss.Program = c.copied(loss.Program)
			task.Losses[key] = append(task.Losses[key], loss)
		}
	}
	inputs, err := inputSizes(task)
	return description{Format: format, Name: "tandem-" + strings.ToLower(rand.Text()[:16]), Store: c.store.Root(), Key: s.Work.Key,
		Program: c.program, Plugin: &plugin, Task: task, Inputs: inputs, Retries: c.settings.Retries, Latency: c.settings.Latency}, err
}

func (j *job) run(ctx context.Context, submitted bool) error {
	for unstarted := 0; ; submitted = false {
		starts := len(j.words(startsFile))
		if !submitted {
			if err := j.submit(ctx); err != nil {
				return err
			}
		}
		end, last, err := j.follow(ctx)
		switch {
		case err != nil:
			return err
		case end != nil && end.Error == "":
			return awaitFiles(ctx, j.described.Task.Dir, end.Files, j.settings.Latency)
		case end != nil && !end.OutOfMemory:
			return errors.New(end.Error)
		case end != nil || last.State == outOfMemory:
			if err := j.growMemory(); err != nil {
				return err
			}
		}
		if unstarted++; submitted || len(j.words(startsFile)) > starts {
			unstarted = 0
		}
		how := strings.TrimSuffix(fmt.Sprintf("%s; %s", cmp.Or(last.State, "unknown to Slurm"), j.relay.said), "; ")
		if unstarted >= j.settings.Retries {
			return fmt.Errorf("%d jobs in a row ended before they began the step (%s); every node must see %s and be able to run %s",
				unstarted, how, j.store.Root(), j.program)
		} else if err := j.stalled(j.checkpoints(), j.settings.Retries); err != nil {
			return fmt.Errorf("%w (%s)", err, how)
		}
		j.monitor.Log.Warn("its job ended early, and is submitted again", "job", last.ID, "state", cmp.Or(last.State, "unknown"))
	}
}

func (j *job) growMemory() error {
	if j.request.Memory == wholeNode {
		return errors.New("killed for lack of memory, with all that its node has")
	} else if !j.estimated {
		return fmt.Errorf("killed for lack of memory; it had %s, so raise memory in [executor]", humanize.IBytes(uint64(j.request.Memory)))
	}
	j.request.Memory = min(growth*j.request.Memory, 1<<50)
	os.Remove(j.path(outcomeFile))
	return nil
}

// follow waits until the job has an outcome, or has ended without one.
func (j *job) follow(ctx context.Context) (end *outcome, last Entry, _ error) {
	since := time.Now()
	var gone time.Time
	for pause := 20 * time.Millisecond; ; pause = min(pause+pause/2, j.settings.Poll, time.Second) {
		entries, known, err := j.queue.look(ctx, j.described.Name, since)
		if err != nil && ctx.Err() == nil {
			j.monitor.Log.Warn("cannot read Slurm's queue; the jobs are left as they are until it answers", "cause", err)
		}
		end = j.outcome()
		if j.relay.pass(ctx); end != nil {
			return end, last, nil
		}
		if entry := live(entries); known && entry != nil {
			if gone = (time.Time{}); *entry != last {
				j.monitor.Progress(entry.String(), 0, 0)
			}
			last = *entry
		} else if known {
			var patience time.Duration
			if last, patience = j.ending(entries); gone.IsZero() {
				gone = time.Now()
			}
			if time.Since(gone) >= patience {
				return nil, last, nil
			}
		}
		if err := sleep(ctx, pause); err != nil {
			return nil, last, err
		}
	}
}

// ending picks the last submission from entries that have all ended, and says how long news of it may still take.
func (j *job) ending(entries []Entry) (last Entry, patience time.Duration) {
	id := strings.Join(j.words(idFile), "")
	if i := slices.IndexFunc(entries, func(e Entry) bool { return e.ID == id }); i >= 0 {
		last = entries[i]
	} else if id != "" { // Slurm has forgotten it
		return Entry{ID: id}, j.settings.Latency
	} else if patience = min(submitGrace, j.settings.Latency); len(entries) > 0 {
		last = entries[len(entries)-1]
	}
	if last.State == completed { // so it has written its outcome
		patience = j.settings.Latency
	}
	return last, patience
}
