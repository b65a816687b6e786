package experiment

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/tandem-mt/tandem/core/machine"
	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/worker"
)

const fourVariants = oneSystem + "sweep.keep = [1, 2, 3, 4]\ntest = []"

// A step with tiny inputs is expected to take 64 MiB.
func TestStepsAreAdmittedByMemory(t *testing.T) {
	for mib, want := range map[int64]int32{10: 1, 100: 1, 160: 2, 1000: 4} {
		t.Run(fmt.Sprint(mib), func(t *testing.T) {
			l := newLab(t)
			var running, started atomic.Int32
			l.plugin.hook = func(context.Context, protocol.Task, protocol.Monitor) error {
				defer running.Add(-1)
				if running.Add(1) > want {
					t.Errorf("more than %d steps run at once", want)
				}
				for started.Add(1); started.Load() < want; {
					time.Sleep(time.Millisecond)
				}
				time.Sleep(50 * time.Millisecond)
				return nil
			}
			options := l.options(fourVariants)
			options.Threads, options.Machine = 16, &machine.Machine{Memory: mib << 20}
			l.equal(Run(t.Context(), options), nil)
		})
	}
}

func TestStepKilledForMemoryIsTriedAlone(t *testing.T) {
	l := newLab(t)
	var running, attempts atomic.Int32
	l.plugin.hook = func(_ context.Context, task protocol.Task, _ protocol.Monitor) error {
		running.Add(1)
		defer running.Add(-1)
		if time.Sleep(30 * time.Millisecond); task.Options["keep"] != int64(1) {
			return nil
		} else if attempts.Add(1) == 2 && running.Load() > 1 {
			t.Error("the second attempt has company")
		}
		return worker.ErrMemory
	}
	l.contains(fmt.Sprint(Run(t.Context(), l.options(fourVariants))), "1 of the steps failed", "a[keep=1]: train: killed for lack of memory")
	l.equal(attempts.Load(), int32(2))
}

func TestSweepFinishesVariantByVariant(t *testing.T) {
	l := newLab(t)
	options := l.options(oneSystem + "sweep.keep = [1, 2, 3]\nbaseline = { system = 'a', keep = 1 }")
	options.Threads = 1
	l.equal(Run(t.Context(), options), nil)
	l.equal(strings.Join(l.plugin.ran, " "), "engine decode metric"+strings.Repeat(" engine decode metric metric", 2))
}

func TestFailuresKeepABoundedNumberOfCheckpoints(t *testing.T) {
	l := newLab(t)
	l.plugin.hook = func(_ context.Context, task protocol.Task, _ protocol.Monitor) error {
		return errors.Join(errors.New("diverged"), os.MkdirAll(filepath.Join(task.Dir, protocol.ScratchDir, "checkpoint"), 0o777))
	}
	values := strings.ReplaceAll(fmt.Sprint([]int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20}), " ", ",")
	l.contains(fmt.Sprint(Run(t.Context(), l.options(oneSystem+"sweep.keep = "+values))), "20 of the steps failed")
	left, _ := filepath.Glob(l.path("out/store/v1/work/*/out/scratch/checkpoint"))
	l.equal(len(left), 16)
}

func TestFullDiskStopsTheRun(t *testing.T) {
	l := newLab(t)
	l.plugin.hook = func(context.Context, protocol.Task, protocol.Monitor) error {
		return errors.New("write weights: " + syscall.ENOSPC.Error()) // as it comes from a plugin
	}
	options := l.options(fourVariants)
	options.Threads = 1
	l.contains(fmt.Sprint(Run(t.Context(), options)), "the disk is full", "a[keep=1]: train: write weights")
	l.equal(len(l.plugin.ran), 1)
	l.plugin.hook = nil
	l.equal(l.run(fourVariants), "engine engine engine engine")
}
