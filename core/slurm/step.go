package slurm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"time"

	"github.com/tandem-mt/tandem/core/machine"
	"github.com/tandem-mt/tandem/core/provenance"
	"github.com/tandem-mt/tandem/core/store"
	"github.com/tandem-mt/tandem/core/worker"
)

// signalGap allows for Slurm's signal reaching the plugin before this process.
const signalGap = 300 * time.Millisecond

// Step is the work of a job: it carries out the task that the file at path describes, and reports to output.
// It returns nil once the step has an outcome, even a failure. An error means that another attempt may do better.
func Step(ctx context.Context, path string, output io.Writer) error {
	d, err := readDescription(path)
	if err != nil {
		return err
	}
	st, err := store.Open(d.Store)
	if err != nil {
		return err
	}
	defer st.Close()
	ctx, stop, err := st.Guard(ctx)
	if err != nil {
		return err
	}
	defer stop()
	lock, err := st.Occupy(ctx, d.Key)
	if err != nil {
		return err
	}
	defer lock.Unlock()
	f := folder{st.Folder(d.Key)}
	if d, err = f.description(); d == nil || f.outcome() != nil { // it was withdrawn, or another job has done it
		return err
	} else if err := awaitFiles(ctx, "", d.Inputs, d.Latency); err != nil {
		return err
	}

	var end outcome
	checkpoints := f.checkpoints()
	if err = f.stalled(checkpoints, d.Retries); err == nil { // Slurm requeues jobs on its own, too
		if err = f.noteStart(checkpoints); err == nil {
			err = f.attempt(ctx, d, output)
		}
	}
	if err == nil {
		end.Files, err = store.Flush(d.Task.Dir)
	} else {
		_ = sleep(ctx, signalGap)
	}
	if _, killed := errors.AsType[worker.Killed](err); killed {
		return err
	} else if ctx.Err() != nil {
		return context.Cause(ctx)
	} else if lost := lock.Check(); lost != nil {
		return lost
	} else if err != nil {
		end.Error, end.OutOfMemory = err.Error(), errors.Is(err, worker.ErrMemory)
	}
	return store.WriteJSON(f.path(outcomeFile), end)
}

func (f folder) noteStart(checkpoints string) error {
	file, err := os.OpenFile(f.path(startsFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, checkpoints)
	return errors.Join(err, file.Close())
}

func (f folder) attempt(ctx context.Context, d *description, output io.Writer) error {
	node := machine.Describe(ctx, os.Getenv(machine.VisibleGPUs) != "")
	f.Spend(provenance.Cost{Attempts: 1, Machine: &node.Machine})
	monitor, start := reportTo(output), time.Now()
	host, _ := os.Hostname()
	monitor.Log.Log(ctx, slog.LevelDebug, "job started", "node", host, "threads", d.Task.Threads)
	cost, err := worker.Worker{Plugin: d.Plugin, Temp: f.Temp(), MemoryKills: machine.MemoryKills}.Run(ctx, d.Task, monitor)
	cost.Seconds = time.Since(start).Seconds()
	f.Spend(cost)
	return err
}
