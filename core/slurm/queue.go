package slurm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"
)

// commandTimeout is well above the time that Slurm's commands take to give up on the controller.
const commandTimeout = 5 * time.Minute

// States of a job.
const (
	completed   = "COMPLETED"
	outOfMemory = "OUT_OF_MEMORY"
	pending     = "PENDING"
)

// Entry is a job in Slurm's queue, which keeps those that have ended for some minutes.
type Entry struct {
	ID     string `json:"id"`
	State  string `json:"state"`
	Reason string `json:"reason,omitempty"` // why it waits
}

// ended takes a state that it does not know for that of a live job.
func (e Entry) ended() bool {
	return slices.Contains([]string{completed, outOfMemory, "FAILED", "CANCELLED", "TIMEOUT", "PREEMPTED", "NODE_FAIL", "BOOT_FAIL", "DEADLINE"}, e.State)
}

func (e Entry) String() string {
	text := "job " + e.ID + " is " + strings.ToLower(e.State)
	if e.Reason != "" {
		text += " (" + e.Reason + ")"
	}
	return text
}

// live returns the first of the entries that has not ended, or nil.
func live(entries []Entry) *Entry {
	if i := slices.IndexFunc(entries, func(e Entry) bool { return !e.ended() }); i >= 0 {
		return &entries[i]
	}
	return nil
}

// command runs one of Slurm's commands, with no shell.
func command(ctx context.Context, name string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, name, args...)
	// A user's defaults for these would hide jobs.
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "SQUEUE_") || strings.HasPrefix(entry, "SCANCEL_")
	})
	cmd.WaitDelay = time.Second
	output, err := cmd.Output()
	if failure, ok := errors.AsType[*exec.ExitError](err); ok && len(failure.Stderr) > 0 {
		return "", errors.New(strings.ReplaceAll(string(bytes.TrimSpace(failure.Stderr)), "\n", "; "))
	} else if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	return string(output), nil
}

// squeue returns the jobs that have the given names, oldest first.
func squeue(ctx context.Context, names []string) (map[string][]Entry, error) {
	const namesPerCall = 1000 // an argument may have 128 KiB
	jobs := map[string][]Entry{}
	for some := range slices.Chunk(names, namesPerCall) {
		output, err := command(ctx, "squeue", "--noheader", "--all", "--states=all", "--sort=i", "--format=%j|%i|%T|%r", "--name="+strings.Join(some, ","))
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines(output) {
			if fields := strings.SplitN(strings.TrimSpace(line), "|", 4); len(fields) == 4 {
				entry := Entry{ID: fields[1], State: fields[2]}
				if entry.State == pending && fields[3] != "None" {
					entry.Reason = fields[3]
				}
				jobs[fields[0]] = append(jobs[fields[0]], entry)
			}
		}
	}
	return jobs, nil
}

// queue reads Slurm's queue for all of a host's jobs at once, and no more often than it must.
type queue struct {
	poll time.Duration

	mutex       sync.Mutex
	names       map[string]bool
	jobs        map[string][]Entry
	read, tried time.Time // when the last reading that worked began, and when the last of any ended
	failing     bool
}

// watch includes a name in the readings until stop is called.
func (q *queue) watch(name string) (stop func()) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.names[name] = true
	return func() {
		q.mutex.Lock()
		defer q.mutex.Unlock()
		delete(q.names, name)
	}
}

// look returns the jobs of a name, if the queue has been read since a given time. Of a series of failures it returns the first.
func (q *queue) look(ctx context.Context, name string, since time.Time) (_ []Entry, known bool, err error) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if began := time.Now(); began.Sub(q.tried) >= q.poll {
		jobs, failure := squeue(ctx, slices.Sorted(maps.Keys(q.names)))
		if failure == nil {
			q.jobs, q.read = jobs, began
		} else if !q.failing {
			err = failure
		}
		q.tried, q.failing = time.Now(), failure != nil
	}
	return q.jobs[name], q.read.After(since), err
}
