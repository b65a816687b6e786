package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tandem-mt/tandem/core/provenance"
	"github.com/tandem-mt/tandem/internal/fixture"
)

const onSlurm = `
[executor]
kind = "slurm"
poll_seconds = 0.2
latency_seconds = 60
`

// newFakeSlurm returns a lab whose Slurm is the scripts in testdata/slurm.
func newFakeSlurm(t *testing.T, config, hooks string) *lab {
	t.Parallel()
	l := newLab(t, config)
	l.must(os.Mkdir(l.path("slurm"), 0o777))
	l.write("slurm/hooks", hooks)
	l.env = append(l.env, "FAKE_SLURM="+l.path("slurm"), "PATH="+filepath.Join(fixture.Root(t), "cmd/tandem/testdata/slurm")+":"+os.Getenv("PATH"))
	t.Cleanup(func() {
		l.write("open", "")
		l.until("the jobs to end", func() bool { return !strings.Contains(l.jobStates(), "RUNNING") })
	})
	return l
}

func (l *lab) jobStates() string {
	var states []string
	for id := range l.glob("slurm/[0-9]*") {
		states = append(states, strings.TrimSpace(l.read(fmt.Sprintf("slurm/%d/state", id+1))))
	}
	return strings.Join(states, " ")
}

func (l *lab) awaitJobs(states string) {
	l.Helper()
	l.until("jobs that are "+states, func() bool { return l.jobStates() == states })
}

// endJob has the fake Slurm end a job, and give it a state.
func (l *lab) endJob(id int, state string) {
	l.write(fmt.Sprintf("slurm/%d/fate", id), state+"\n")
	pid, err := strconv.Atoi(strings.TrimSpace(l.read(fmt.Sprintf("slurm/%d/pid", id))))
	l.must(err)
	l.must(syscall.Kill(pid, syscall.SIGTERM))
}

func TestJobResumesWhileItMakesProgress(t *testing.T) {
	l := newFakeSlurm(t, waiting+onSlurm+"retries = 2", "")
	h := l.start("run", "x.toml")
	for i, state := range []string{"PREEMPTED", "TIMEOUT", "OUT_OF_MEMORY"} {
		l.equal(h.attempt(i+1).Checkpoint, strings.Repeat("+", i))
		l.endJob(i+1, state)
	}
	l.must(syscall.Kill(h.attempt(4).PID, syscall.SIGKILL)) // the plugin alone
	l.equal(h.attempt(5).Checkpoint, "++++")
	l.write("open", "")
	l.contains(h.wait(0), "submitted again job=1 state=PREEMPTED", "a: wait: warning: now waiting")
	l.contains(l.read("slurm/3/args"), "--mem=512M")
	l.contains(l.read("slurm/4/args"), "--mem=2048M")
	record, err := provenance.Read(l.path("runs/x/provenance.json"))
	l.must(err)
	step := record.Steps[0]
	l.equal([]any{record.Executor, step.Attempts, step.CPUSeconds > 0, step.PeakMemory > 1<<20, step.Machine.Cores > 0}, []any{"slurm", 5, true, true, true})
}

func TestJobWithoutProgressIsGivenUp(t *testing.T) {
	l := newFakeSlurm(t, waiting+"stuck = true"+onSlurm+"retries = 2", "")
	h := l.start("run", "x.toml")
	for id := 1; id <= 2; id++ {
		h.attempt(id)
		l.endJob(id, "TIMEOUT")
	}
	l.contains(h.wait(1), "makes no progress: 2 attempts", "TIMEOUT")
	l.equal(l.jobStates(), "TIMEOUT TIMEOUT")
	l.contains(l.start("status").wait(0), "failed  a: wait (the job makes no progress")
}

func TestJobsThatFailAreNotRepeatedForEver(t *testing.T) {
	l := newFakeSlurm(t, waiting+"fail = true"+onSlurm+"retries = 2", `before() { echo NODE_FAIL > "$job/state"; exit; }`)
	l.write("open", "")
	l.contains(l.start("run", "x.toml").wait(1), "2 jobs in a row ended before they began the step (NODE_FAIL)")
	l.write("slurm/hooks", `refuse() { echo "sbatch: error: invalid partition specified" >&2; exit 1; }`)
	l.contains(l.start("run", "x.toml").wait(1), "the job was refused", "invalid partition")
	l.write("slurm/hooks", "")
	l.contains(l.start("run", "x.toml").wait(1), "a: wait: plugin waiter: it was told to fail")
	l.awaitJobs("NODE_FAIL NODE_FAIL COMPLETED")
}

func TestHostTakesUpAJobThatItNeverHeardOf(t *testing.T) {
	l := newFakeSlurm(t, waiting+onSlurm, `submitted() { kill -9 $PPID; }`)
	l.start("run", "x.toml").wait(-1)
	l.write("slurm/hooks", "")
	l.until("the job", func() bool { return len(l.journal()) == 1 })
	status := l.status()
	l.equal([]any{status.Live, status.Running, status.Steps[0].Job}, []any{false, 1, "job 1 is running"})

	// Even with no experiment left to want them, a live job keeps its folder, its inputs and its program.
	l.contains(l.start("gc", "--forget", filepath.Base(l.glob("runs/x/store/v1/experiments/*")[0])).wait(0), "removed 0 steps", "kept 4 steps")

	h := l.start("run", "x.toml")
	l.until("the host", func() bool { return strings.Contains(l.read(h.output), "now waiting") })
	l.write("slurm/down", "") // a silent controller does not mean that the job is gone
	l.until("a warning", func() bool { return strings.Contains(l.read(h.output), "cannot read Slurm's queue") })
	l.write("open", "")
	h.wait(0)
	l.awaitJobs("COMPLETED")
}

func TestLostAnswerOfSbatchSubmitsNothingTwice(t *testing.T) {
	l := newFakeSlurm(t, waiting+onSlurm, `submitted() { echo "sbatch: error: Socket timed out on send/recv operation" >&2; exit 1; }`)
	l.write("open", "")
	l.start("run", "x.toml").wait(0)
	l.awaitJobs("COMPLETED")
}

func TestFilesMayAppearLate(t *testing.T) {
	// The node sees the description late, and an input later still.
	l := newFakeSlurm(t, waiting+onSlurm, `before() {
		text=$(ls "$3"/../../../steps/*/out/text.txt | head -n 1)
		mv "$3/job.json" "$job/job.json"; mv "$text" "$job/text"
		(sleep 0.3; mv "$job/job.json" "$3/job.json"; sleep 1.5; touch "$job/shown"; mv "$job/text" "$text") &
	}`)
	h := l.start("run", "x.toml")
	h.attempt(1)
	l.equal(len(l.glob("slurm/1/shown")), 1)
	l.contains(h.signal(syscall.SIGTERM), "Its Slurm jobs go on")
	l.write("open", "")
	l.awaitJobs("COMPLETED")
	l.contains(l.start("status").wait(0), "its job is done")

	// The host sees that the job is over, then its outcome, then part of its file, then the whole.
	outcome, weights := l.glob("runs/x/store/v1/work/*/job/outcome.json")[0], l.glob("runs/x/store/v1/work/*/out/weights")[0]
	l.must(os.Rename(outcome, l.path("outcome")))
	l.must(os.Rename(weights, l.path("weights")))
	h = l.start("run", "x.toml")
	l.until("the host", func() bool { return strings.Contains(l.read(h.output), "now waiting") })
	for _, appear := range []func() error{
		func() error { return os.Rename(l.path("outcome"), outcome) },
		func() error { return os.WriteFile(weights, []byte("stale"), 0o666) },
		func() error { return os.Rename(l.path("weights"), weights) },
	} {
		time.Sleep(500 * time.Millisecond)
		l.equal(h.over(), false)
		l.must(appear())
	}
	h.wait(0)
	l.equal([]any{l.jobStates(), l.read("runs/x/systems/a/model/weights")}, []any{"COMPLETED", ""})
}

func TestCancellingCancelsJobs(t *testing.T) {
	l := newFakeSlurm(t, waiting+"sweep.label = ['1', '2']"+onSlurm+"jobs = 1", "")
	h := l.start("run", "x.toml")
	h.attempt(1)
	l.contains(h.signal(syscall.SIGINT), "Slurm jobs cancelled: 1")
	l.awaitJobs("CANCELLED")

	h = l.start("run", "x.toml", "--keep-jobs")
	l.equal(h.attempt(2).Checkpoint, "+")
	l.contains(h.signal(syscall.SIGINT), "Its Slurm jobs go on")
	l.contains(l.start("cancel", "runs/x").wait(0), "Slurm jobs cancelled: 1")
	l.awaitJobs("CANCELLED CANCELLED")

	// A run on this machine waits for a job, and takes its result.
	h = l.start("run", "x.toml")
	h.attempt(3)
	h.signal(syscall.SIGKILL)
	h = l.start("run", "x.toml", "--set", "executor.kind=local", "--threads", "2")
	l.equal(h.attempt(4).Label, "2")
	l.write("open", "")
	h.wait(0)
	l.equal(len(l.journal()), 4)
}

// hostile is a name that would do something as code, or as a pattern of sbatch's.
const hostile = "$(touch pwned);`touch pwned` 'a' \"b\" %j \\ <i>\n#SBATCH --hold"

func TestRequestsFollowTheKindOfStep(t *testing.T) {
	l := newFakeSlurm(t, waiting+"gpus = 2\ntest = ['text']\nmetrics = ['bleu']"+onSlurm+`
partition = "cpu"
account = "lab"
steps.gpu = { partition = "big", options = ["--qos=long; touch pwned"] }
steps.train = { cores = 3, memory = "2G", time = "4:00:00" }
steps."waiter/translate".time = 5
`, "")
	l.write("open", "")
	l.start("run", "x.toml", "--threads", "1").wait(0)
	l.contains(l.read("slurm/1/args"), "--cpus-per-task=3\n--mem=2048M\n--gres=gpu:2\n--time=4:00:00\n--partition=big\n--account=lab\n--qos=long; touch pwned\n")
	l.contains(l.read("slurm/2/args"), "--cpus-per-task=1\n--mem=512M\n--time=5\n--partition=cpu\n")
	l.equal([]any{l.journal()[0].Threads, len(l.glob("slurm/[0-9]*"))}, []any{3, 2}) // the host scores
	l.contains(l.start("run", "x.toml", "--set", "executor.steps.wiater.cores=1").wait(2), "no step is of this kind", "waiter/wait")
}

func newRealSlurm(t *testing.T, config string) *lab {
	if cluster, _ := exec.Command(fixture.Peer(t, "scontrol"), "show", "config").Output(); !strings.Contains(string(cluster), "= tandem\n") {
		t.Skip("needs the cluster that .ci/slurm starts")
	}
	t.Parallel()
	l := newLab(t, config)
	t.Cleanup(func() { l.write("open", "") })
	return l
}

func (l *lab) slurm(args ...string) string {
	output, err := exec.Command(args[0], args[1:]...).CombinedOutput()
	if l.Helper(); err != nil {
		l.Fatalf("%s: %v: %s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

func TestRealSlurm(t *testing.T) {
	l := newRealSlurm(t, waiting+"sweep.label = ["+strconv.Quote("../"+hostile)+"]"+onSlurm+"partition = 'other'\ncores = 1\ntime = 10")
	run := []string{"run", "x.toml", "--out", hostile}
	job := func() string { return l.status(hostile).Steps[0].Job.ID }
	h := l.start(run...)
	h.attempt(1)
	first := job()
	l.equal(l.slurm("squeue", "--noheader", "--jobs", first, "--format=%P %c %m %l"), "other 1 512M 10:00")

	h.signal(syscall.SIGKILL)
	h = l.start(run...)
	l.until("the host", func() bool { return strings.Contains(l.read(h.output), "now waiting") })
	l.equal(job(), first)

	l.slurm("scancel", first)
	l.equal(h.attempt(2).Checkpoint, "+")
	second := job()
	l.contains(h.signal(syscall.SIGINT), "Slurm jobs cancelled: 1")
	l.until("the job to end", func() bool {
		return l.slurm("squeue", "--noheader", "--states=all", "--jobs", second, "--format=%T") == "CANCELLED"
	})

	l.write("open", "")
	l.start(run...).wait(0)
	l.equal([]any{len(l.journal()), l.journal()[2].Checkpoint, l.status(hostile).Done}, []any{3, "++", 1})
	models, _ := os.ReadDir(l.path(hostile + "/systems/a"))
	l.equal([]any{len(models), len(l.glob("pwned"))}, []any{1, 0})
	l.contains(models[0].Name(), "label=%2E.%2F$(touch pwned)")
}

func TestRealSlurmGivesTheSameScores(t *testing.T) {
	l := newRealSlurm(t, tinyStudy+onSlurm)
	want := l.unbroken()
	l.start("run", "x.toml", "--threads", "1").wait(0)
	l.equal(l.outputs("runs/x"), want)
}
