package experiment

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/store"
)

// collect collects the store at a path in the lab, and returns what it printed.
func (l *lab) collect(path string, collection store.Collection) string {
	l.Helper()
	l.stdout.Reset()
	l.equal(Collect(l.Context(), Options{Config: l.path(path), Stdout: &l.stdout}, collection), nil)
	return l.stdout.String()
}

// runAs runs a config with a shared store under a name and in a folder, and returns the number of steps that the plugin ran.
func (l *lab) runAs(name, out string, set ...string) int {
	l.Helper()
	config := "store = 'shared'\n" + oneSystem
	options := l.options(config, set...)
	l.write(name, config)
	options.Config, options.Out = l.path(name), l.path(out)
	l.equal(Run(l.Context(), options), nil)
	return len(l.plugin.ran)
}

// checkpoint has training save a checkpoint and be interrupted.
func (l *lab) checkpoint(config string, set ...string) (path string) {
	ctx, interrupt := context.WithCancel(l.Context())
	defer interrupt()
	l.plugin.hook = func(_ context.Context, task protocol.Task, _ protocol.Monitor) error {
		defer interrupt()
		path = filepath.Join(task.Dir, protocol.ScratchDir, "checkpoint")
		return os.MkdirAll(path, 0o777)
	}
	l.equal(Run(ctx, l.options(config, set...)), ErrInterrupted)
	l.plugin.hook = nil
	path, _ = filepath.Rel(l.dir, path)
	return path
}

func TestCollectorRemovesOnlyWhatWasSuperseded(t *testing.T) {
	l := newLab(t)
	l.run(oneSystem, "system.a.keep=1")
	l.run(oneSystem)
	l.contains(l.collect("out", store.Collection{DryRun: true}), "would remove a: train", "would remove 3 steps")
	l.contains(l.collect("out", store.Collection{}), "removed 3 steps")
	l.equal(l.run(oneSystem), "")
	l.equal(l.run(oneSystem, "system.a.keep=1"), "decode engine metric")
	l.collect("out", store.Collection{})

	// An unfinished run adds its checkpoint, and takes nothing from the last complete one.
	checkpoint := l.checkpoint(oneSystem, "system.a.keep=2")
	l.contains(l.collect("out", store.Collection{}), "removed 0 steps")
	l.equal(l.exists(checkpoint), true)
	l.equal(l.run(oneSystem, "system.a.keep=1"), "")
	// Its own command could still resume it.
	_, run, _ := strings.Cut(l.collect("out", store.Collection{}), "stay until --forget ")
	l.equal(l.exists(checkpoint), true)
	l.contains(l.collect("out", store.Collection{Forget: strings.Fields(run)[:1]}), "removed an unfinished step", "removed 1 steps")
	l.equal(l.exists(checkpoint), false)

	// No command resumes that of a config which has been edited since.
	checkpoint = l.checkpoint(oneSystem + "keep = 3")
	l.run(oneSystem + "keep = 1")
	l.collect("out", store.Collection{})
	l.equal(l.exists(checkpoint), false)
}

func TestCollectorKeepsEveryExperimentOfAStore(t *testing.T) {
	l := newLab(t)
	runs := [][3]string{{"x.toml", "out", "1"}, {"y.toml", "out", "2"}, {"x.toml", "moved", "3"}, {"x.toml", "copy", "4"}}
	for _, run := range runs {
		if run[1] == "copy" {
			l.equal(os.CopyFS(l.path("copy"), os.DirFS(l.path("out"))), nil)
		}
		l.equal(l.runAs(run[0], run[1], "system.a.keep="+run[2]), 3)
	}
	// One folder moves, or its disk is not mounted, and another run takes its path.
	l.equal(os.Rename(l.path("moved"), l.path("elsewhere")), nil)
	l.contains(l.collect("out", store.Collection{}), "removed 0 steps", "the folder is not there now")
	l.runAs("x.toml", "moved", "system.a.keep=1")
	l.contains(l.collect("shared", store.Collection{}), "removed 0 steps")
	for _, run := range runs {
		l.equal(l.runAs("z.toml", "check", "system.a.keep="+run[2]), 0)
	}

	st, _ := store.Open(l.path("shared"))
	experiments, _ := st.Experiments()
	for _, e := range experiments {
		if filepath.Base(e.Config) == "y.toml" {
			l.contains(l.collect("shared", store.Collection{Forget: []string{e.ID}}), "removed 3 steps")
		}
	}
	l.equal(l.runAs("y.toml", "out", "system.a.keep=2"), 3)
	l.contains(fmt.Sprint(Collect(t.Context(), Options{Config: l.path("shared")}, store.Collection{Forget: []string{".."}})), "no experiment")
}

func TestCollectorKeepsWhatUnrecordedRunsMade(t *testing.T) {
	l := newLab(t)
	l.run(oneSystem, "system.a.keep=1")
	checkpoint := l.checkpoint(oneSystem, "system.a.keep=2")
	// Without these, the folder is as Tandem wrote it before it recorded its runs.
	for _, pattern := range []string{"store/v1/*/*/tracked", "store/v1/*/*/cost.json", "store/v1/experiments", "store/v1/locks", "provenance.json", ".tandem-id"} {
		paths, _ := filepath.Glob(l.path("out/" + pattern))
		for _, path := range paths {
			l.equal(os.RemoveAll(path), nil)
		}
	}
	l.contains(l.collect("out", store.Collection{}), "removed 0 steps", "from an earlier Tandem")
	l.equal(l.run(oneSystem, "system.a.keep=1"), "")
	l.run(oneSystem)
	l.contains(l.collect("out", store.Collection{}), "removed 0 steps")
	l.equal(l.exists(checkpoint), true)
	l.contains(l.collect("out", store.Collection{Untracked: true}), "removed 4 steps")
	l.equal(l.run(oneSystem), "")
}

func TestCollectorBesideLiveRuns(t *testing.T) {
	l := newLab(t)
	l.run(oneSystem)
	ctx, stop := context.WithCancel(t.Context())
	var collector sync.WaitGroup
	defer collector.Wait()
	defer stop()
	collector.Go(func() {
		for ctx.Err() == nil {
			if err := Collect(ctx, Options{Config: l.path("out"), Stdout: io.Discard}, store.Collection{}); err != nil && ctx.Err() == nil {
				t.Error(err)
			}
		}
	})
	for i := range 8 { // each run wants what the last has just given up
		l.run(oneSystem, fmt.Sprint("system.a.keep=", 1+i%2))
		l.equal(l.rows()[0].Score, 25*float64(1+i%2))
	}
}

func TestTrialWithOverridesDoesNotReplaceTheConfigsResults(t *testing.T) {
	l := newLab(t)
	l.run(oneSystem)
	l.run(oneSystem, "system.a.keep=1")
	l.contains(l.collect("out", store.Collection{}), "removed 0 steps", "without --set")
	l.equal(l.run(oneSystem), "")
	l.run(oneSystem, "system.a.keep=1")
	_, run, _ := strings.Cut(l.collect("out", store.Collection{}), "stay until --forget ")
	l.contains(l.collect("out", store.Collection{Forget: strings.Fields(run)[:1]}), "removed 3 steps")
}

func TestCopyOfFolderWithLinkedStoreIsAnotherExperiment(t *testing.T) {
	l := newLab(t)
	for _, out := range []string{"out", "copy"} {
		l.write(out+"/"+folderIDFile, "the same")
		l.write("disk/.keep", "")
		if err := os.Symlink(l.path("disk"), l.path(out+"/store")); err != nil {
			t.Skip(err)
		}
	}
	l.run(oneSystem)
	options := l.options(oneSystem + "keep = 1")
	options.Out = l.path("copy")
	l.equal(Run(t.Context(), options), nil)
	l.contains(l.collect("copy", store.Collection{}), "removed 0 steps")
	l.equal(l.run(oneSystem), "")
}
