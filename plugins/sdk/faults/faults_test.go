package faults

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/core/experiment"
	"github.com/tandem-mt/tandem/core/launcher"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func actor(role string) []string {
	self, _ := os.Executable()
	return []string{self, "act", role}
}

// run runs a config with the plugin "good" in the place of the built-in one.
func run(ctx context.Context, config string, dryRun ...bool) (stdout string, _ error) {
	good, err := launcher.Open(launcher.Spec{Name: "good", Command: actor("good")})
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = experiment.Run(ctx, experiment.Options{Config: config, Out: filepath.Join(filepath.Dir(config), "out"), Threads: 4,
		DryRun: len(dryRun) > 0, Builtin: experiment.Launched(good), Stdout: &out, Stderr: io.Discard})
	return out.String(), err
}

// writeConfig writes a run with a healthy system, and one that uses each kind of component with a fault.
func writeConfig(t *testing.T, fault, settings string) string {
	dir := t.TempDir()
	config := fmt.Sprintf(`source = "de"
target = "en"
data.text.prefix = "text"
data.filtered = { from = "text", filter = { kind = %[1]q } }
evaluate = { test = ["text"], metrics = ["good"] }
[system]
healthy = { engine = "good", train = "text", loss = "good" }
loss = { engine = "good", train = "text", loss = ["good", %[1]q] }
filter = { engine = "good", train = "filtered" }
metric = { engine = "good", train = "text", metrics = [%[1]q] }
engine = { engine = %[1]q, train = "text" }
[plugin.mine]
command = [%[2]q, "act", %[1]q]
%[3]s`, fault, actor("")[0], settings)
	for name, content := range map[string]string{"run.toml": config, "text.de": "a\nb\n", "text.en": "x\ny\n"} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666))
	}
	return filepath.Join(dir, "run.toml")
}

func TestEachFaultFailsItsStepAlone(t *testing.T) {
	for fault, cause := range map[string]string{"crash": "panic: out of cheese", "hang": "made no progress", "nan": "NaN", "rows": " returned ",
		"print": "printed to standard output", "early": "standard output before the handshake"} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			settings := map[string]string{"hang": "timeout_seconds = 2"}[fault]
			config := writeConfig(t, fault, settings)
			_, err := run(t.Context(), config)
			failures := strings.Split(fmt.Sprint(err), "\n\n")
			if !strings.HasPrefix(failures[0], "4 of the steps failed") {
				t.Fatal(err)
			}
			_ = os.Remove(filepath.Join(filepath.Dir(config), "planned"))
			left, err := run(t.Context(), config, true)
			must(t, err)
			for _, failure := range failures[1:] {
				step, _, _ := strings.Cut(failure, ": plugin ")
				if fault == "rows" && strings.Contains(step, "metric") {
					continue // a metric has no rows, and this one crashes without them
				}
				if !strings.Contains(failure, "plugin mine") || !strings.Contains(failure, cause) {
					t.Errorf("want the plugin's name and %q in: %s", cause, failure)
				} else if !strings.Contains(left, "run   "+step+" ") {
					t.Errorf("%s is not left to run:\n%s", step, left)
				}
			}
			wantHealthyAlone(t, config)
		})
	}
}

func TestAPluginThatCannotPlanFailsItsStepsAlone(t *testing.T) {
	for fault, cause := range map[string]string{"broken": "no module named cheese", "chatty": "standard output before the handshake", "unplanned": "panic: out of cheese"} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			config := writeConfig(t, fault, "")
			if _, err := run(t.Context(), config, true); !strings.Contains(fmt.Sprint(err), cause) {
				t.Errorf("a dry run gives %v", err)
			}
			_, err := run(t.Context(), config)
			if text := fmt.Sprint(err); !strings.HasPrefix(text, "4 of the steps failed") || strings.Count(text, "plugin mine") != 4 || strings.Count(text, cause) != 4 {
				t.Fatal(err)
			}
			wantHealthyAlone(t, config)
		})
	}
}

func wantHealthyAlone(t *testing.T, config string) {
	t.Helper()
	results, err := os.ReadFile(filepath.Join(filepath.Dir(config), "out", "results.tsv"))
	must(t, err)
	if rows := strings.Split(strings.TrimSpace(string(results)), "\n"); len(rows) != 2 || !strings.HasPrefix(rows[1], "healthy") {
		t.Errorf("want the healthy system's score alone:\n%s", results)
	}
}
