package experiment

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tandem-mt/tandem/core/protocol"
)

const oneSystem = corpora + `
[system.a]
engine = "memo"
train = "train"
`

func TestOnlyWhatChangedRuns(t *testing.T) {
	l := newLab(t)
	l.equal(l.run(oneSystem), "decode engine metric")
	l.equal(l.read("out/systems/a/test.txt"), "one\ntwo\nthree\nfour\n")
	l.contains(l.read("out/systems/a/model/model.json"), `"engine": "memo"`, `"source": "de"`)
	page := l.read("out/report.html")

	l.equal(l.run(oneSystem), "")
	l.equal(l.plugin.starts, 1) // for planning
	l.equal(l.read("out/report.html"), page)
	l.contains(l.stdout.String(), "100.00", "BLEU|fake")

	l.equal(l.run(oneSystem, `evaluate.metrics=["bleu", "chrf"]`), "metric")
	l.equal(l.run(oneSystem, "system.a.decode.suffix=!"), "decode metric")
	l.equal(l.run(oneSystem, "system.a.keep=100"), "") // the default, written out
	l.equal(l.run(oneSystem, "seed=2"), "engine")      // the same model again, so the rest is known
	l.write("test.en", "one\ntwo\nthree\nfive\n")      // a reference
	l.equal(l.run(oneSystem), "metric")

	l.plugin.identity = "2"
	l.equal(l.run(oneSystem), "decode engine metric")
}

func TestKeysFollowContentsAlone(t *testing.T) {
	l := newLab(t)
	l.run(oneSystem)

	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	fmt.Fprint(zip, "\uFEFFeins\r\nzwei\r\ndrei\r\nvier")
	zip.Close()
	l.write("other place/ü.de.gz", packed.String())
	l.write("other place/ü.en", l.read("train.en"))
	l.equal(l.run(oneSystem, "data.train.prefix=other place/ü"), "")

	l.write("pairs.tsv", "en\tde\none\teins\ntwo\tzwei\nthree\tdrei\nfour\tvier\n")
	l.equal(l.run(oneSystem, `data.train={file="pairs.tsv"}`), "")
	l.equal(l.run(oneSystem, `data.train={files=["train.en", "train.de"]}`), "")
	options := l.options(oneSystem)
	options.Threads = 7
	l.equal(Run(t.Context(), options), nil)
	l.equal(len(l.plugin.ran), 0)

	before, _ := os.Stat(l.path("train.en"))
	l.write("train.en", "one\ntwo\nthree\nFOUR\n")
	l.equal(os.Chtimes(l.path("train.en"), before.ModTime(), before.ModTime()), nil)
	l.equal(l.run(oneSystem), "decode engine metric")
}

func TestStepsReadTheTextThatWasHashed(t *testing.T) {
	l := newLab(t)
	l.plugin.hook = func(context.Context, protocol.Task, protocol.Monitor) error {
		return os.WriteFile(l.path("train.en"), []byte("a\nb\nc\nd\n"), 0o666)
	}
	l.run(oneSystem)
	l.equal(l.rows()[0].Score, 100.0)
}

func TestDryRunWritesNothing(t *testing.T) {
	l := newLab(t)
	dry := func(set ...string) string {
		options := l.options(oneSystem, set...)
		options.DryRun = true
		l.equal(Run(t.Context(), options), nil)
		l.equal(len(l.plugin.ran), 0)
		return l.stdout.String()
	}
	l.contains(dry(), "run   a: train\n", "run   a: translate test (after a: train)\n", "4 to run and 0 done")
	l.equal(l.exists("out"), false)
	l.run(oneSystem)
	l.contains(dry("system.a.decode.suffix=!"), "done  a: train\n", `run   a: translate test (decode.suffix was "" and is "!")`, "2 to run and 2 done")
	l.equal(l.exists("out/results.json"), true)
}

func TestDamagedResultIsMadeAgain(t *testing.T) {
	l := newLab(t)
	l.run(oneSystem)
	outputs, _ := filepath.Glob(l.path("out/store/v1/steps/*/out/output.txt"))
	l.equal(os.Truncate(outputs[0], 3), nil)
	l.equal(l.run(oneSystem), "decode")
}

func TestFailureStopsOnlyItsDependents(t *testing.T) {
	l := newLab(t)
	config := oneSystem + `sweep.keep = [1, 2, 4]
baseline = { system = "a", keep = 1 }`
	l.plugin.hook = func(_ context.Context, task protocol.Task, monitor protocol.Monitor) error {
		if task.Options["keep"] != int64(1) {
			return nil
		}
		monitor.Log.Debug("last words")
		return errors.New("plugin fake died <b>")
	}
	err := Run(t.Context(), l.options(config))
	l.contains(fmt.Sprint(err), "a[keep=1]: train: plugin fake died")
	_, log, _ := strings.Cut(fmt.Sprint(err), "log: "+l.dir)
	l.contains(l.read(log), "last words")
	l.contains(l.read("out/report.html"), "plugin fake died &lt;b&gt;")
	l.contains(l.stdout.String(), "a[keep=2]", "a[keep=4]")
	l.equal(len(l.rows()), 2)
	l.equal(l.rows()[0].PValue == nil, true)
	l.equal(l.exists("out/systems/a/keep=4/model/model.json"), true)

	l.plugin.hook = nil
	l.equal(l.run(config), "decode engine metric metric metric")
	l.equal(*l.rows()[2].Delta, 75.0)
}

func TestWrongNumberOfLinesIsNotStored(t *testing.T) {
	l := newLab(t)
	for range 2 {
		err := Run(t.Context(), l.options(oneSystem, "system.a.decode.suffix=drop a line"))
		l.contains(fmt.Sprint(err), "plugin fake left no usable result", "has 4 lines", "has 3")
	}
	l.equal(l.exists("out/systems/a/test.txt"), false)
}

func TestInterruptedStepKeepsItsCheckpoint(t *testing.T) {
	l := newLab(t)
	l.run(oneSystem, "system.a.keep=1")
	ctx, interrupt := context.WithCancel(t.Context())
	l.plugin.hook = func(ctx context.Context, task protocol.Task, _ protocol.Monitor) error {
		// The outputs of the last config are gone while this one runs.
		l.equal(l.exists("out/results.json") || l.exists("out/systems"), false)
		interrupt()
		<-ctx.Done()
		return os.MkdirAll(filepath.Join(task.Dir, protocol.ScratchDir, "checkpoint"), 0o777)
	}
	l.equal(Run(ctx, l.options(oneSystem)), ErrInterrupted)
	l.equal(len(l.rows()), 0)

	l.plugin.hook = func(_ context.Context, task protocol.Task, _ protocol.Monitor) (err error) {
		if task.Operation == "engine" {
			err = os.WriteFile(filepath.Join(task.Dir, protocol.ScratchDir, "checkpoint", "more"), nil, 0o666)
		}
		return err
	}
	l.equal(l.run(oneSystem), "decode engine metric")
	left, _ := filepath.Glob(l.path("out/store/v1/*/*/out/scratch"))
	l.equal(len(left), 0)
	l.equal(l.exists("out/systems/a/model/scratch"), false)
}

func TestTwoRunsShareOneFolder(t *testing.T) {
	l := newLab(t)
	l.plugin.hook = func(context.Context, protocol.Task, protocol.Monitor) error {
		time.Sleep(5 * time.Millisecond)
		return nil
	}
	options := l.options(oneSystem + "sweep.keep = [1, 2, 3]")
	options.Stdout, options.Stderr = io.Discard, io.Discard
	var runs sync.WaitGroup
	for range 3 {
		runs.Go(func() { l.equal(Run(t.Context(), options), nil) })
	}
	runs.Wait()
	l.equal(len(l.plugin.ran), 9)
	l.equal(len(l.rows()), 3)
	l.equal(l.exists("out/set-aside"), false)
}

func TestFreedCoresGoToRunningSteps(t *testing.T) {
	l := newLab(t)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	bothStarted := make(chan struct{})
	l.plugin.hook = func(ctx context.Context, task protocol.Task, monitor protocol.Monitor) error {
		if task.Threads != 3 || task.MaxThreads != 6 {
			t.Errorf("started with %d of at most %d threads", task.Threads, task.MaxThreads)
		}
		if task.Options["keep"] == int64(1) {
			<-bothStarted
			return nil
		}
		close(bothStarted)
		for share := range monitor.Shares(ctx) {
			if share == 6 {
				break
			}
		}
		return ctx.Err()
	}
	options := l.options(oneSystem + "sweep.keep = [1, 2]\ntest = []")
	options.Threads = 6
	l.equal(Run(ctx, options), nil)
}
