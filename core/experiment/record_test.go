package experiment

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/core/config"
	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/provenance"
)

func (l *lab) record() *provenance.Record {
	l.Helper()
	record, err := provenance.Read(l.path("out/" + provenance.File))
	if err != nil {
		l.Fatal(err)
	}
	return record
}

func (l *lab) dryRun(config string, set ...string) string {
	l.Helper()
	options := l.options(config, set...)
	options.DryRun = true
	l.equal(Run(l.Context(), options), nil)
	return l.stdout.String()
}

func TestProvenance(t *testing.T) {
	l := newLab(t)
	for _, reused := range []bool{false, true} {
		l.run(oneSystem+"sweep.seed = [9007199254740993, 3]", "system.a.keep=2")
		r := l.record()
		l.equal(fmt.Sprint(r.Seeds, r.Versions.Plugins), "[3 9007199254740993] [{fake 1}]")
		l.contains(fmt.Sprint(r.Config.Values), "keep:2")
		l.contains(fmt.Sprint(r.Inputs), fmt.Sprintf("%x", sha256.Sum256([]byte(l.read("train.en")))))
		l.equal(r.Machine.Cores > 0 && r.Machine.Memory > 0 && !r.Ended.Before(r.Started), true)
		train := r.Steps[slices.IndexFunc(r.Steps, func(s provenance.Step) bool { return s.Operation == "engine" })]
		l.equal(fmt.Sprint(train.Options), "map[keep:2 label: seed:9007199254740993]") // with its defaults
		l.equal(train.State == provenance.Done && train.Seconds > 0 && train.Attempts == 1 && train.Reused == reused, true)
	}
}

func TestProvenanceHoldsNoSecret(t *testing.T) {
	l := newLab(t)
	l.write("plugin.py", "")
	cfg, err := config.Parse(l.path("x.toml"), `
vars = { a = "s3cret-1", b = "s3cret-2", corpus = "news" }
plugin.p.command = ["python3", "plugin.py", "--login", "{a}", "s3cret-3"]
executor.options = ["--export=ALL,HF=s3cret-4", "--qos=long"]
[system.s]
api_key = "{b}"
sweep.access_token = ["s3cret-5"]
url = "https://me:s3cret-6@example.org/v1?sig=s3cret-7"
batch_tokens = 500
`, nil)
	l.equal(err, nil)
	var secrets provenance.Secrets
	text := fmt.Sprint(secrets.Hide(map[string]any{"api_key": "s3cret-2"}), (&experiment{config: cfg}).publicConfig(&secrets))
	l.contains(text, "plugin.py", "news", "--qos=long", "example.org/v1", "batch_tokens:500")
	if strings.Contains(text, "s3cret") {
		t.Errorf("a secret is in %s", text)
	}
}

func TestDryRunSaysWhy(t *testing.T) {
	l := newLab(t)
	l.run(oneSystem)
	l.contains(l.dryRun(oneSystem, "system.a.keep=2"), "run   a: train (keep was 100 and is 2)\n", "run   a: translate test (after a: train)\n")
	l.contains(l.dryRun(oneSystem+"sweep.keep = [100, 2]"), "done  a[keep=100]: train\n", "a[keep=2]: train (new; keep was 100 and is 2)\n")
	l.plugin.identity = "2"
	l.contains(l.dryRun(oneSystem), "a: train (the tandem binary changed)")
	l.plugin.identity = "1"
	l.write("test.en", "1\n2\n3\n4\n")
	l.contains(l.dryRun(oneSystem), "done  a: translate test\n", "a: bleu on test (input test.target changed: "+l.path("test.en"))
	l.writeCorpora()

	for _, step := range l.record().Steps {
		if step.Name == "a: train" {
			l.equal(os.RemoveAll(l.path("out/store/v1/steps/"+step.Key)), nil)
		}
	}
	l.contains(l.dryRun(oneSystem), "a: train (its result is missing")
	l.checkpoint(oneSystem)
	l.contains(l.dryRun(oneSystem), "a: train (it was interrupted")
	l.plugin.hook = func(context.Context, protocol.Task, protocol.Monitor) error { return errors.New("diverged") }
	l.equal(Run(t.Context(), l.options(oneSystem)) != nil, true)
	l.contains(l.dryRun(oneSystem), "a: train (it failed last time: diverged)")
}

func TestStatusOfALiveRun(t *testing.T) {
	l := newLab(t)
	l.plugin.hook = func(ctx context.Context, task protocol.Task, _ protocol.Monitor) error {
		if task.Options["keep"] == int64(1) {
			return errors.New("diverged")
		} else if task.Operation != "decode" {
			return nil
		}
		status, err := Inspect(ctx, Options{Config: l.path("out")})
		l.contains(fmt.Sprint(status), "failed  a[keep=1]: train (diverged; log: ", "done    a[keep=2]: train", "running a[keep=2]: translate test\n",
			"left    a[keep=2]: bleu on test\n", "2 done, 1 running, 1 failed and 3 left", "its run is at work")
		return err
	}
	options := l.options(oneSystem + "sweep.keep = [1, 2]")
	options.Threads = 1
	l.contains(fmt.Sprint(Run(t.Context(), options)), "1 of the steps failed")

	l.equal(os.Rename(l.path("out"), l.path("moved")), nil)
	status, err := Inspect(t.Context(), Options{Config: l.path("moved")})
	l.equal(err, nil)
	l.contains(status.String(), "4 done, 0 running, 1 failed and 2 left", "no run is at work")
}
