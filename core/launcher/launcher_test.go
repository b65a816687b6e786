package launcher

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tandem-mt/tandem/core/protocol"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want an error with %q", err, part)
		}
	}
}

func open(t *testing.T, spec Spec) *Plugin {
	t.Helper()
	plugin, err := Open(spec)
	must(t, err)
	return plugin
}

func start(t *testing.T, spec Spec) *Process {
	t.Helper()
	process, err := open(t, spec).Start(t.Context())
	must(t, err)
	t.Cleanup(process.Close)
	return process
}

func TestRunsInItsFolder(t *testing.T) {
	spec := actor("good")
	spec.Dir = filepath.Join(t.TempDir(), "my plugin")
	must(t, os.Mkdir(spec.Dir, 0o777))
	components, err := start(t, spec).Describe(t.Context())
	if err != nil || filepath.Base(components[0].Help) != "my plugin" {
		t.Errorf("got %v, %v", components, err)
	}
}

func TestLargeBatch(t *testing.T) {
	translator, err := start(t, actor("good")).Translate(t.Context(), protocol.TranslateRequest{})
	must(t, err)
	line := strings.Repeat("x", 5<<20) // above gRPC's default limit
	lists, err := translator.Translate(t.Context(), []string{line})
	must(t, err)
	if lists[0][0].Text != line {
		t.Error("the line came back changed")
	}
	must(t, translator.Close())
}

func TestFailureToStart(t *testing.T) {
	for role, want := range map[string][]string{
		"chatty":                 {"standard output before the handshake", "loading my model"},
		"chatty-without-newline": {"standard output before the handshake", "loading my model"},
		"broken":                 {"exit status 3", "no module named numpy"},
		"future":                 {"version 99", "rebuild"},
	} {
		_, err := open(t, actor(role)).Start(t.Context())
		wantError(t, err, append(want, "plugin "+role+" did not start")...)
	}
}

func TestStartCanBeCancelled(t *testing.T) {
	plugin := open(t, actor("stuck"))
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := plugin.Start(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestDeathInAStep(t *testing.T) {
	for operation, status := range map[string]string{"exit": "exit status 7", "complain": "exit status 0", "panic": "exit status 2"} {
		process := start(t, actor("good"))
		err := process.Run(t.Context(), protocol.Task{Operation: operation}, protocol.Monitor{})
		wantError(t, err, "plugin good died", status, "out of cheese")
		if lines := strings.Count(err.Error(), "\n"); lines > 20 {
			t.Errorf("%s: the error has %d lines", operation, lines)
		}
		_, err = process.Describe(t.Context())
		wantError(t, err, "plugin good died")
	}
}

func TestFailedStepLeavesPluginUsable(t *testing.T) {
	process := start(t, actor("good"))
	wantError(t, process.Run(t.Context(), protocol.Task{}, protocol.Monitor{}), "no such step")
	_, err := process.Describe(t.Context())
	must(t, err)
}

func TestPluginStartedByHand(t *testing.T) {
	command := actor("good").Command
	output, err := exec.Command(command[0], command[1:]...).CombinedOutput()
	if err == nil || !strings.Contains(string(output), "[plugin.NAME]") {
		t.Errorf("got %q, %v", output, err)
	}
}

func TestIdentity(t *testing.T) {
	// A plugin in a new folder, with one file edited.
	create := func(edited string, args ...string) Spec {
		spec := Spec{Name: "p", Command: append([]string{"./run.bat", "main.py"}, args...), Files: []string{"helper.py"}, Dir: t.TempDir()}
		for _, name := range []string{"run.bat", "main.py", "helper.py", "notes.txt"} {
			content := "old"
			if name == edited {
				content = "new"
			}
			must(t, os.WriteFile(filepath.Join(spec.Dir, name), []byte(content), 0o777))
		}
		return spec
	}
	original := open(t, create("")).Identity
	for edited, same := range map[string]bool{"": true, "notes.txt": true, "run.bat": false, "main.py": false, "helper.py": false} {
		if got := open(t, create(edited)).Identity == original; got != same {
			t.Errorf("after editing %q, same identity is %v", edited, got)
		}
	}
	if open(t, create("", "--fast")).Identity == original {
		t.Error("an argument left the identity as it was")
	}

	spec := create("")
	plugin := open(t, spec)
	must(t, os.WriteFile(filepath.Join(spec.Dir, "helper.py"), []byte("edited"), 0o666))
	_, err := plugin.Start(t.Context())
	wantError(t, err, "plugin p", "helper.py has changed")
}

func TestOpenRefuses(t *testing.T) {
	for want, spec := range map[string]Spec{
		"command is empty":   {},
		"no-such-program":    {Command: []string{"no-such-program"}},
		"missing.py":         {Command: actor("good").Command, Files: []string{"missing.py"}},
		"not a regular file": {Command: actor("good").Command, Files: []string{"."}},
	} {
		spec.Name = "p"
		_, err := Open(spec)
		wantError(t, err, "plugin p: ", want)
	}
}
