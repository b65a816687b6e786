package main

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/core/launcher"
	"github.com/tandem-mt/tandem/core/provenance"
)

const neuralLab = phraseLab + neuralSystem

const phraseLab = `
source = "de"
target = "en"
data.text.prefix = "text"
evaluate = { test = ["text"], metrics = ["chrf"] }
[system.smt]
engine = "smt"
train = "text"
test = []
`

const neuralSystem = `[system.nmt]
engine = "nmt"
preset = "micro"
width = 16
epochs = 2
train = "text"
`

// installGPU gives a lab a tandem-cuda whose device is a [fakeGPU], or else the given script.
func (l *lab) installGPU(script string) {
	l.must(os.MkdirAll(l.path("gpu"), 0o777))
	l.env = append(l.env, "FAKE_GPU="+l.path("gpu"), launcher.FolderVariable+"="+l.path("gpu"), "CUDA_VISIBLE_DEVICES=3")
	self, err := os.Executable()
	l.must(err)
	if os.Remove(l.path("gpu/tandem-cuda")); script == "" {
		l.must(os.Symlink(self, l.path("gpu/tandem-cuda")))
	} else { // written by another process, since a child of this one might hold the file open
		l.must(exec.Command("sh", "-c", `printf '#!/bin/sh\n%s\n' "$1" > "$0" && chmod +x "$0"`, l.path("gpu/tandem-cuda"), script).Run())
	}
}

// gpuUse returns the GPU's journal since it was last asked.
func (l *lab) gpuUse() string {
	defer os.Remove(l.path("gpu/journal"))
	return l.read("gpu/journal")
}

// onGPU returns the names of the last run's steps that were those of tandem-cuda.
func (l *lab) onGPU() (names []string) {
	record, err := provenance.Read(l.path("runs/x/provenance.json"))
	l.must(err)
	for _, step := range record.Steps {
		if slices.Contains(record.Versions.Plugins, provenance.Plugin{Name: launcher.CUDAProgram, Identity: step.Plugin}) {
			names = append(names, step.Name)
		}
	}
	return names
}

// dryRun returns the output of a dry run with --set flags, and the steps that it would run.
func (l *lab) dryRun(status int, settings ...string) (output string, steps []string) {
	l.Helper()
	args := []string{"run", "x.toml", "--dry-run"}
	for _, setting := range settings {
		args = append(args, "--set", setting)
	}
	output = l.start(args...).wait(status)
	for _, match := range regexp.MustCompile(`(?m)^run +(\w+: \w+)`).FindAllStringSubmatch(output, -1) {
		steps = append(steps, match[1])
	}
	return output, steps
}

func skipWithRealGPU(t *testing.T) {
	if path, err := exec.LookPath(launcher.CUDAProgram); err == nil {
		t.Skip("this test needs a machine without", path)
	}
}

func TestDeviceIsInTheKeysOfItsStepsAlone(t *testing.T) {
	t.Parallel()
	skipWithRealGPU(t)
	l := newLab(t, neuralLab)
	l.contains(l.start("run", "x.toml").wait(0), "device: cpu (tandem-cuda is not installed)")
	output, _ := l.dryRun(2, "system.nmt.device=cuda")
	l.contains(output, `system.nmt.device: "cuda" needs a GPU, and tandem-cuda is not installed`)

	l.installGPU("")
	output, steps := l.dryRun(0, "system.nmt.device=cpu")
	l.equal([]any{steps, l.gpuUse(), strings.Contains(output, "device")}, []any{[]string{}, "", false})
	_, steps = l.dryRun(0, "system.nmt.device=cpu", "system.nmt.decode.device=cuda")
	l.equal(steps, []string{"nmt: translate", "nmt: chrf"})
	output, steps = l.dryRun(0)
	l.equal(steps, []string{"nmt: training", "nmt: translate", "nmt: chrf"})
	l.contains(output, `nmt: training (device was "cpu" and is "cuda")`)

	l.gpuUse()
	l.equal(strings.Count(l.start("run", "x.toml").wait(0), "device: cuda (Fake GPU)\n"), 1)
	l.equal(l.onGPU(), []string{"nmt: training", "nmt: translate text"})
	use := l.gpuUse()
	l.equal([]int{strings.Count(use, "probe"), strings.Count(use, "work 3")}, []int{1, 2})
	_, steps = l.dryRun(0, "system.nmt.device=cuda")
	l.equal(steps, []string{})
}

func TestSettingsForTheCPU(t *testing.T) {
	t.Parallel()
	l := newLab(t, neuralLab)
	l.installGPU("")
	l.contains(l.start("run", "x.toml", "--set", "system.nmt.decode.kernels=portable").wait(0),
		"device: cuda (Fake GPU)", `device: cpu (decode.kernels = "portable" is for the CPU alone)`)
	l.equal(l.onGPU(), []string{"nmt: training"})
	for setting, want := range map[string]string{
		"kernels=portable":      `system.nmt.kernels: "portable" is for the CPU alone, and device is "cuda"; change it, or set device to "cpu"`,
		"decode.precision=int8": `system.nmt.decode.precision: "int8" is for the CPU alone, and device is "cuda"; change it, or set decode.device to "cpu"`,
	} {
		output, _ := l.dryRun(2, "system.nmt.device=cuda", "system.nmt."+setting)
		l.contains(output, want)
	}
}

func TestUnusableGPU(t *testing.T) {
	t.Parallel()
	l := newLab(t, neuralLab)
	self, err := os.Executable()
	l.must(err)
	l.must(os.Symlink(self, l.path("tandem-cuda")))
	for script, cause := range map[string]string{
		"": "cuBLAS is missing",
		`echo "$0: error while loading shared libraries: libcuda.so.1: cannot open shared object file" >&2; exit 127`: "there is no NVIDIA driver: libcuda.so.1 is missing",
		`echo 'Error in initialization, please refer to "page" for details on: NoDevice'; exit 1`:                     "the NVIDIA driver offers no GPU: NoDevice",
		`exec ./tandem-cuda probe 0123`: "it is of another version than tandem; build both from the same source",
		`kill -9 $$`:                    "signal: killed",
	} {
		l.installGPU(script)
		l.write("gpu/no-cublas", "")
		output, _ := l.dryRun(0)
		l.contains(output, fmt.Sprintf("device: cpu (%s cannot be used: %s)\n", l.path("gpu/tandem-cuda"), cause))
	}
	output, _ := l.dryRun(2, "system.nmt.decode.device=cuda")
	l.contains(output, `system.nmt.decode.device: "cuda" needs a GPU, and `+l.path("gpu/tandem-cuda")+" cannot be used")

	l.installGPU("")
	l.must(os.Remove(l.path("gpu/no-cublas")))
	l.write("x.toml", phraseLab)
	l.dryRun(0)
	l.equal(l.gpuUse(), "")
}

func TestEveryNeuralComponentAndCommandUsesTheGPU(t *testing.T) {
	t.Parallel()
	l := newLab(t, neuralLab+`test = []
[system.reverse]
engine = "nmt"
init = "nmt"
loss = "l2"
source = "en"
target = "de"
epochs = 1
train = "text"
test = []
[system.both]
engine = "ensemble"
models = ["nmt", "nmt"]
[system.lattice]
engine = "lattice"
lattice = "smt"
model = "nmt"
dev = "text"
tune.iterations = 1
[system.rescore]
engine = "rescore"
nbest = "smt"
model = "nmt"
[data.back]
from = "text"
translate.system = "reverse"
export = true
[data.kept]
from = "text"
filter = { kind = "dual-cross-entropy", forward = "nmt", reverse = "reverse", share = 1.0 }
export = true
`)
	l.installGPU("")
	l.start("run", "x.toml").wait(0)
	l.equal(slices.Sorted(slices.Values(l.onGPU())), []string{"back: translate with reverse", "both: translate text", "kept: score pairs",
		"lattice: translate text", "lattice: tuning", "nmt: training", "rescore: translate text", "reverse: training"})
	l.equal(strings.Count(l.gpuUse(), "work "), 8)

	const model = "runs/x/systems/nmt/model"
	for _, command := range []string{
		"translate " + model + " --nbest 2 < text.de",
		"model score " + model + " - text.en < text.de",
	} {
		run := func(flags string) string {
			cmd := exec.Command("sh", "-c", "tandem "+command+" "+flags+" 2> said")
			cmd.Dir, cmd.Env = l.dir, append(cmd.Environ(), l.env...)
			output, _ := cmd.Output()
			return fmt.Sprint(cmd.ProcessState.ExitCode(), " ", string(output))
		}
		want := run("--device cpu")
		l.equal([]any{want[0], len(want) > 5, l.gpuUse()}, []any{'0', true, ""})
		l.equal(run(""), want)
		l.contains(l.read("said")+l.gpuUse(), "device: cuda (Fake GPU)", "work ")
		l.equal(run("--device cuda --precision int8"), "2 ")
		l.contains(l.read("said"), `--precision: "int8" is for the CPU alone`)
	}
	l.start("filter", "--source-lang", "de", "--target-lang", "en", "text.de", "text.en", "--out", "kept", "--kind", "dual-cross-entropy",
		"--share", "1", "--set", "forward="+model, "--set", "reverse=runs/x/systems/reverse/model").wait(0)
	l.contains(l.gpuUse(), "work ")
}

func TestStepThatFindsItsGPUFullIsTriedAlone(t *testing.T) {
	t.Parallel()
	l := newLab(t, neuralLab+"test = []\nsweep.seed = [1, 2]")
	l.installGPU("")
	l.write("gpu/small", "")
	l.equal(strings.Count(l.start("run", "x.toml", "--threads", "4").wait(0), "out of GPU memory beside other steps; it will have the GPU to itself"), 1)
	l.write("gpu/full", "")
	l.contains(l.start("run", "x.toml", "--threads", "4", "--set", "system.nmt.epochs=3").wait(1), "2 of the steps failed", "out of memory; raise accumulate")
}

func TestGPUStepsDoNotQueueBehindThoseForTheCores(t *testing.T) {
	t.Parallel()
	l := newLab(t, waiting+"sweep.label = ['1', '2', '3']\n"+neuralSystem)
	l.installGPU("")
	l.env = slices.DeleteFunc(l.env, func(entry string) bool { return entry == "CUDA_VISIBLE_DEVICES=3" }) // the probe is enough
	h := l.start("run", "x.toml", "--threads", "2")
	l.until("the training, while the steps before it wait", func() bool { return len(l.glob("runs/x/store/v1/steps/*/out/nmt.json")) == 1 || h.over() })
	l.write("open", "")
	h.wait(0)
}

func TestClusterUsesACopyOfTandemCUDAAndNeverProbes(t *testing.T) {
	l := newFakeSlurm(t, neuralLab+"test = []"+onSlurm, "")
	l.installGPU("")
	output, _ := l.dryRun(0)
	l.contains(output, "device: cpu (the config has no [executor.steps.gpu] table")
	output, _ = l.dryRun(0, "executor.steps.gpu={}")
	l.contains(output, "device: cuda (the cluster's)")
	l.start("run", "x.toml", "--set", "system.nmt.device=cuda").wait(0)
	if use := l.gpuUse(); strings.Contains(use, "probe") || !regexp.MustCompile(`work .*/store/v1/steps/\w+/out/tandem-cuda\n`).MatchString(use) {
		t.Errorf("the GPU's journal is:\n%s", use)
	}
	var requests []string
	for _, path := range l.glob("slurm/*/args") {
		if args, _ := os.ReadFile(path); strings.Contains(string(args), "--gres=gpu:1") {
			requests = append(requests, string(args))
		}
	}
	l.equal(len(requests), 1)
	l.contains(requests[0], "nmt: training")
	output, _ = l.dryRun(0, "executor.steps.gpu.local=true")
	l.contains(output, "device: cuda (Fake GPU)", "0 to run")
}
