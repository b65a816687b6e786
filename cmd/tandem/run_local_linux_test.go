package main

import (
	"errors"
	"fmt"
	"syscall"
	"testing"

	"github.com/tandem-mt/tandem/core/launcher"
	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/worker"
)

func TestLocalStepsGetGPUsAndATemporaryFolder(t *testing.T) {
	t.Parallel()
	l := newLab(t, waiting+"gpus = 1\nsweep.label = ['1', '2', '3', '4', '5']\n[system.cpu]\nengine = 'waiter'\ntrain = 'text'\nlabel = 'cpu'")
	l.env = append(l.env, "CUDA_VISIBLE_DEVICES=4,7")
	h := l.start("run", "x.toml", "--threads", "8")
	h.attempt(5)
	given := map[string]string{}
	for _, s := range l.journal() {
		given[s.Label] = fmt.Sprint(s.GPUs, "/", s.Threads)
		l.contains(s.Temp, "runs/x/store/v1/work/")
	}
	// The fifth waits for a GPU, and the step behind it has the cores meanwhile.
	l.equal(given, map[string]string{"1": "4/1", "2": "7/1", "3": "4/1", "4": "7/1", "cpu": "4,7/8"})
	for _, name := range []string{"runs/x", "x.toml"} {
		status := l.status(name)
		l.equal([]any{status.Live, status.Done, status.Running, status.Failed, status.Left}, []any{true, 0, 5, 0, 1})
	}

	l.contains(l.start("cancel").wait(0), "stopped the run")
	l.contains(h.wait(1), "interrupted")
	l.contains(l.start("status").wait(0), "left    cpu: wait (interrupted)", "0 done, 0 running, 0 failed and 6 left", "no run is at work")
	l.equal(len(l.glob("runs/x/store/v1/work/*/tmp")), 0)
}

// The kernel's count of its kills is a mock here, since a test cannot count on a cgroup of its own.
func TestPluginKilledForMemorySaysSo(t *testing.T) {
	t.Parallel()
	for rise := range int64(2) {
		l := newLab(t, "")
		plugin, err := launcher.Open(launcher.Spec{Name: "waiter", Command: []string{"tandem-waiter"}, Dir: l.dir})
		l.must(err)
		var kills int64
		w := worker.Worker{Plugin: plugin, Temp: l.path("tmp"), MemoryKills: func() int64 { kills += rise; return kills }}
		ended := make(chan error)
		go func() {
			_, err := w.Run(t.Context(), protocol.Task{Kind: protocol.Engine, Component: "waiter", Operation: "wait", Dir: l.dir}, protocol.Monitor{})
			ended <- err
		}()
		l.until("the plugin", func() bool { return l.journal() != nil })
		l.must(syscall.Kill(l.journal()[0].PID, syscall.SIGKILL))
		err = <-ended
		_, killed := errors.AsType[worker.Killed](err)
		l.equal([]bool{errors.Is(err, worker.ErrMemory), killed}, []bool{rise == 1, rise == 0})
	}
}
