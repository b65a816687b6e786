package slurm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/tandem-mt/tandem/core/config"
	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/store"
)

// programFile is the name of the copy of tandem in the store.
const programFile = "tandem"

// Cluster submits and follows a run's jobs. It is safe for concurrent use.
type Cluster struct {
	store    *store.Store
	settings config.Executor
	queue    queue
	program  string            // the copy of tandem
	copies   map[string]string // the paths of programs in the store, by those of their originals
}

// Open checks that Slurm answers, and copies tandem into the store.
func Open(ctx context.Context, st *store.Store, run *store.Run, settings config.Executor, tandem protocol.Program, identity string) (*Cluster, error) {
	if _, err := squeue(ctx, []string{programFile}); err != nil {
		return nil, fmt.Errorf("cannot reach Slurm (to run on this machine, give --set executor.kind=local): %w", err)
	}
	c := &Cluster{store: st, settings: settings, queue: queue{poll: settings.Poll, names: map[string]bool{}}, copies: map[string]string{}}
	err := c.Copy(ctx, run, programFile, tandem, identity)
	c.program = c.copies[tandem.Command[0]]
	return c, err
}

// Copy puts a program into the store under a name, where no upgrade can change it under a job. It comes before any [Cluster.Run].
func (c *Cluster) Copy(ctx context.Context, run *store.Run, name string, program protocol.Program, identity string) error {
	key := store.Hash([]string{"program", identity})
	if _, err := run.Keep(ctx, store.Use{Key: key, Step: -1}); err != nil {
		return err
	}
	c.copies[program.Command[0]] = filepath.Join(c.store.Dir(key), name)
	return c.store.Ensure(ctx, key, name+", for jobs", func(dir string) error {
		from, err := os.Open(program.Command[0])
		if err != nil {
			return err
		}
		defer from.Close()
		to, err := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o777)
		if err != nil {
			return err
		}
		_, err = io.Copy(to, from)
		return errors.Join(err, to.Close(), program.CheckUnchanged())
	})
}

// copied returns a program that starts the copy of the given one, if that has a copy.
func (c *Cluster) copied(program protocol.Program) protocol.Program {
	if len(program.Command) > 0 && c.copies[program.Command[0]] != "" {
		original := program.Command[0]
		program.Command, program.Stamps = slices.Concat([]string{c.copies[original]}, program.Command[1:]), maps.Clone(program.Stamps)
		if delete(program.Stamps, original); len(program.Stamps) == 0 {
			program.Dir = filepath.Dir(c.program) // the host's working directory may not be shared
		}
	}
	return program
}

// Status is what is known of a step's job.
type Status struct {
	Entry    *Entry // nil unless it is queued or running
	Finished bool   // it has done its work, which the next run takes up
	Error    string // it has failed, which the next run reports
}

// Inspect returns the status of the jobs that any of the keys have. If Slurm cannot be asked, it returns the rest with the error.
func Inspect(ctx context.Context, st *store.Store, keys []string) (map[string]Status, error) {
	statuses, open := map[string]Status{}, map[string]string{} // the keys of the jobs without an outcome, by name
	for _, key := range keys {
		f := folder{st.Folder(key)}
		if d, err := f.description(); err != nil {
			return statuses, err
		} else if d == nil {
			continue
		} else if end := f.outcome(); end != nil {
			statuses[key] = Status{Finished: end.Error == "", Error: end.Error}
		} else {
			open[d.Name] = key
		}
	}
	jobs, err := squeue(ctx, slices.Sorted(maps.Keys(open)))
	for name, key := range open {
		statuses[key] = Status{Entry: live(jobs[name])}
	}
	return statuses, err
}

// Live returns the description of a step's job, unless the job is sure to be over.
func Live(ctx context.Context, step store.Folder) ([]byte, error) {
	f := folder{step}
	d, err := f.description()
	if d == nil {
		return nil, err
	} else if f.outcome() != nil {
		return nil, nil
	} else if jobs, err := squeue(ctx, []string{d.Name}); err == nil && live(jobs[d.Name]) == nil {
		return nil, nil
	}
	return os.ReadFile(f.path(descriptionFile))
}

// Cancel cancels the jobs of the keys, but for those that a live run follows. Their checkpoints stay. It returns their number.
func Cancel(ctx context.Context, st *store.Store, keys []string) (cancelled int, _ error) {
	for _, key := range keys {
		f := folder{st.Folder(key)}
		if d, err := f.description(); err != nil {
			return cancelled, err
		} else if d == nil || f.outcome() != nil {
			continue
		} else if lock, err := st.TryLock(key); err == nil {
			if _, err = command(ctx, "scancel", "--name="+d.Name); err == nil && f.outcome() == nil {
				f.forget()
				cancelled++
			}
			if lock.Unlock(); err != nil {
				return cancelled, err
			}
		} else if !errors.Is(err, store.ErrBusy) {
			return cancelled, err
		}
	}
	return cancelled, nil
}

// Withdraw makes way for an attempt on this machine: it waits for a job that is working in the step's
// folder, and cancels one that is not. It reports whether a job has done the work.
func Withdraw(ctx context.Context, st *store.Store, work *store.Work, settings config.Executor, monitor protocol.Monitor) (done bool, _ error) {
	f := folder{work.Folder}
	if d, _ := f.description(); d != nil {
		monitor.Progress("waiting for its Slurm job", 0, 0)
	}
	lock, err := st.Occupy(ctx, work.Key)
	if err != nil {
		return false, err
	}
	defer lock.Unlock()
	d, _ := f.description()
	if end := f.outcome(); d != nil && end == nil {
		_, _ = command(ctx, "scancel", "--name="+d.Name) // if that fails, the job will find nothing to do
	} else if d != nil && end.Error == "" && awaitFiles(ctx, work.Dir, end.Files, settings.Latency) == nil {
		return true, nil
	}
	if ctx.Err() == nil {
		f.forget()
	}
	return false, ctx.Err()
}
