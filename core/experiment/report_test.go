package experiment

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/core/protocol"
)

func TestANoiseStudyIsChartedWhateverItsNames(t *testing.T) {
	l := newExtendedLab(t)
	l.write("train.de", "einmal\nzweimal\ndreimal\nviermal\n")
	l.write("test.de", l.read("train.de"))
	l.plugin.hook = func(_ context.Context, task protocol.Task, _ protocol.Monitor) error {
		if task.Kind != protocol.Noise {
			return nil
		}
		labels := strings.Repeat("clean\n", 4) + strings.Repeat("copy\n", int(4*task.Options["amount"].(float64)))
		return os.WriteFile(filepath.Join(task.Dir, protocol.LabelsFile), []byte(labels), 0o666)
	}
	l.run(corpora + `
[vars]
sweep.x = [1.0, 0.5]
[data.p]
from = "train"
noise = { kind = "copy", amount = "{x}" }
[data.q]
from = "p"
filter = "default"
[system.s]
engine = "memo"
sweep.train = ["train", "p", "q"]
baseline = { system = "s", train = "train" }
`)
	l.equal(l.read("out/report/noise-test-bleu.md"), `| Noise | System | clean | 50% noise | 100% noise |
| :-- | :-- | --: | --: | --: |
| copy | s | 100.00 | 50.00 (-50.00\*) | 0.00 (-100.00\*) |
| copy | s, filtered | 100.00 | 75.00 (-25.00\*) | 75.00 (-25.00\*) |
`)
	l.contains(l.read("out/report/filter-labels.md"), `| q\[x=0.5\] | 4 | 75.0 | 2 | 100.0 | 0.0 |`)
	l.contains(l.read("out/report/removed-q-x-0-5.csv"), ",zweimal,zweimal\n")
	l.equal(l.exists("out/report/sweep-s-x.svg") || l.exists("out/report/data-size.svg"), false)
}

func TestSizesAndSeedsAreFoundBehindVariables(t *testing.T) {
	l := newExtendedLab(t)
	l.run(corpora + `
[vars]
sweep.n = [1, 2]
sweep.run = [1, 2]
[data.p]
from = "train"
head = "{n}"
repeat = 3
[system.s]
engine = "memo"
sweep.train = ["p", "train"]
seed = "{run}"
`)
	l.contains(l.read("out/report/data-size.md"), "| System | Test set | 1 | 2 | 4 |", "| s | test | 25.00 ±0.00 | 50.00 ±0.00 | 100.00 ±0.00 |")
	l.contains(l.read("out/report/seeds-test-bleu.md"), `| s\[train=p,n=2\] | 2 | 50.00 |`)
	l.contains(l.stdout.String(), "test over seeds")
}

func TestAdaptationIsChartedWithItsCurves(t *testing.T) {
	l := newExtendedLab(t)
	l.write("own.de", "fünf\nsechs\n")
	l.write("own.en", "five\nsix\n")
	l.plugin.hook = func(_ context.Context, task protocol.Task, _ protocol.Monitor) error {
		if task.Operation != "engine" {
			return nil
		}
		return os.WriteFile(filepath.Join(task.Dir, "curve.tsv"), []byte("update\ttrain_loss\n1\t3\n2\t2\n"), 0o666)
	}
	l.run(corpora+`
[data.own]
prefix = "own"
[system.p]
engine = "memo"
train = "train"
[system.c]
engine = "learner"
train = "own"
loss = { kind = "taught", teacher = "p" }
sweep.loss.alpha = [0.1, 0.0]
`, `evaluate.test=["test", "own"]`)
	l.contains(l.read("out/report/sweep-c-loss-alpha.md"), "| parent | 0.0 | 0.1 |", "| c | own | 0.00 | 100.00 | 100.00 |")
	l.contains(l.read("out/report/trade-off-c-loss-alpha.svg"), "BLEU on own (in domain)", "p (parent)")
	l.contains(l.read("out/report/curves-all-systems.svg"), "training loss", "c[loss.alpha=0.1]")
}

func TestSweptTestSetsAreToldApart(t *testing.T) {
	l := newLab(t)
	l.run(corpora+"[data.t]\nfrom = \"test\"\nsweep.head = [1, 2]\n[system.s]\nengine = \"memo\"\ntrain = \"train\"\n", `evaluate.test=["t"]`)
	l.contains(l.read("out/report/overview.csv"), "System,t[head=1],t[head=2]\n")
	l.equal(l.rows()[0].Test, "t")
}

func TestAFailedVariantIsInTheReportWithItsLog(t *testing.T) {
	l := newExtendedLab(t)
	l.plugin.hook = func(_ context.Context, task protocol.Task, monitor protocol.Monitor) error {
		if task.Options["keep"] != int64(2) {
			return nil
		}
		monitor.Log.Info("first " + strings.Repeat("word ", logBytes))
		monitor.Log.Info("<last words>")
		return errors.New("diverged")
	}
	l.equal(l.try(corpora+"[system.s]\nengine = \"memo\"\ntrain = \"train\"\nsweep.keep = [1, 2]\n") != nil, true)
	page := l.read("out/report.html")
	l.contains(page, "diverged", "&lt;last words&gt;", "Left unfinished: <bdi>s[keep=2]</bdi></p>")
	l.equal(strings.Contains(page, "first word"), false)
	l.contains(l.read("out/report/scores-test.md"), `| s\[keep=2\] (failed) |`)
}
