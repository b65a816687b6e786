package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tandem-mt/tandem/core/store"
)

// tinyStudy trains both real engines for about a second.
const tinyStudy = `
source = "de"
target = "en"
data.train.dataset = "synthetic/test"
data.held.dataset = "synthetic/dev"
data.dev = { from = "held", head = 10 }
data.test = { from = "held", head = 30 }
[system.smt]
engine = "smt"
train = "train"
dev = "dev"
tune.iterations = 2
[system.nmt]
engine = "nmt"
preset = "micro"
width = 32
vocab.size = 400
train = "train"
dev = "dev"
validate = "loss"
warmup = 20
epochs = 14
checkpoint_seconds = 0.02
decode.beam = 2
[evaluate]
test = ["test"]
metrics = ["bleu", "chrf"]
`

// outputs describes the scores, the translations and the neural weights in a run's folder.
func (l *lab) outputs(out string) map[string]store.File {
	files := map[string]store.File{}
	for _, name := range []string{"results.json", "systems/smt/test.txt", "systems/nmt/test.txt", "systems/nmt/model/weights.safetensors"} {
		file, err := store.Describe(l.path(filepath.Join(out, name)))
		l.must(err)
		files[name] = file
	}
	return files
}

func (l *lab) unbroken() map[string]store.File {
	l.start("run", "x.toml", "--out", "unbroken", "--threads", "2", "--set", "executor.kind=local").wait(0)
	return l.outputs("unbroken")
}

// plugins returns the processes that the host has started.
func (h *host) plugins() (pids []int) {
	stats, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range stats {
		data, _ := os.ReadFile(path)
		if fields := strings.Fields(string(data[strings.LastIndexByte(string(data), ')')+1:])); len(fields) > 1 && fields[1] == strconv.Itoa(h.cmd.Process.Pid) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			pids = append(pids, pid)
		}
	}
	return pids
}

func TestRunSurvivesFiftyKills(t *testing.T) {
	t.Parallel()
	l := newLab(t, tinyStudy)
	start := time.Now()
	want := l.unbroken()
	whole := time.Since(start) // the moments are shares of this, so that they fall alike on any machine
	random := rand.New(rand.NewPCG(11, 0))
	var rounds, resumed int
	check := func() {
		l.equal(l.outputs("runs/x"), want)
		l.equal(l.glob("runs/x/set-aside"), []string{})
		l.equal(l.glob("runs/x/store/v1/*/*/out/scratch"), []string{})
		for _, log := range l.glob("runs/x/store/v1/steps/*/log.txt") {
			text, _ := os.ReadFile(log)
			resumed += strings.Count(string(text), "msg=resuming")
		}
		rounds++
		l.must(os.RemoveAll(l.path("runs")))
	}
	for kills := 0; kills < 50; {
		h := l.start("run", "x.toml", "--threads", strconv.Itoa(1+random.IntN(2)))
		if random.IntN(6) > 0 { // else it may still be planning, or copying its inputs
			l.until("the first line", func() bool { return l.read(h.output) != "" || h.over() })
		}
		time.Sleep(time.Duration(random.Float64() * float64(whole) / 14))
		signal := []syscall.Signal{syscall.SIGINT, syscall.SIGKILL}[random.IntN(2)]
		if plugins, pick := h.plugins(), random.IntN(6); pick < 2 && len(plugins) > 0 {
			_ = syscall.Kill(plugins[pick%len(plugins)], signal) // it may have just ended
			time.Sleep(whole / 50)                               // for the host to notice
			signal = syscall.SIGINT
		}
		if output := h.signal(signal); h.cmd.ProcessState.Success() {
			check()
		} else if kills++; strings.Contains(output, "FAILED") && !strings.Contains(output, "(signal: ") {
			t.Fatalf("a step failed that was not killed:\n%s", output)
		}
	}
	l.start("run", "x.toml").wait(0)
	if check(); resumed == 0 {
		t.Error("no training resumed from a checkpoint")
	}
	t.Logf("%d runs were finished, and training resumed %d times", rounds, resumed)
}

func TestRunSurvivesAFullDisk(t *testing.T) {
	t.Parallel()
	l := newLab(t, tinyStudy)
	l.must(os.Mkdir(l.path("small"), 0o777))
	if err := syscall.Mount("tmpfs", l.path("small"), "tmpfs", 0, "size=4k"); err != nil {
		t.Skipf("needs to mount a tmpfs: %v", err)
	}
	t.Cleanup(func() { l.must(syscall.Unmount(l.path("small"), syscall.MNT_DETACH)) })
	want, failures := l.unbroken(), 0
	for size := 4; ; size += max(4, size*2/3) {
		l.must(syscall.Mount("tmpfs", l.path("small"), "tmpfs", syscall.MS_REMOUNT, fmt.Sprintf("size=%dk", size)))
		h := l.start("run", "x.toml", "--out", "small", "--threads", "2")
		if l.until("tandem to end", h.over); h.cmd.ProcessState.Success() {
			break
		}
		l.contains(h.wait(1), "tandem: the disk is full", "run the same command again")
		failures++
	}
	l.equal(l.outputs("small"), want)
	l.equal(l.glob("small/set-aside"), []string{})
	if t.Logf("the disk was full %d times", failures); failures < 5 {
		t.Error("the disk was hardly ever full")
	}

	// The collector, which the error recommends, needs no free space.
	l.equal(store.Full(os.WriteFile(l.path("small/filler"), make([]byte, 64<<20), 0o666)), true)
	l.contains(l.start("gc", "small", "--forget", filepath.Base(l.glob("small/store/v1/experiments/*")[0])).wait(0), "kept 0 steps")
}
