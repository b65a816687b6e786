//go:build unix

package worker

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tandem-mt/tandem/core/launcher"
	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/protocol/rpc"
)

// TestMain lets the test binary double as a plugin.
func TestMain(m *testing.M) {
	if os.Args[len(os.Args)-1] != "serve" {
		os.Exit(m.Run())
	} else if rpc.Serve(editor{}) != nil {
		os.Exit(1)
	}
}

// editor's step edits one of the plugin's files.
type editor struct{ protocol.Service }

func (editor) Run(context.Context, protocol.Task, protocol.Monitor) error {
	return os.WriteFile("helper", []byte("edited"), 0o666)
}

func wantChanged(t *testing.T, plugin *launcher.Plugin, task protocol.Task) {
	t.Helper()
	_, err := Worker{Plugin: plugin, Temp: t.TempDir(), MemoryKills: func() int64 { return 0 }}.Run(t.Context(), task, protocol.Monitor{})
	if !strings.Contains(fmt.Sprint(err), "has changed") {
		t.Errorf("got %v", err)
	}
}

func TestEditDuringAStepIsFound(t *testing.T) {
	dir := t.TempDir()
	self, _ := os.Executable()
	if err := os.WriteFile(filepath.Join(dir, "helper"), nil, 0o666); err != nil {
		t.Fatal(err)
	}
	plugin, err := launcher.Open(launcher.Spec{Name: "p", Command: []string{self, "serve"}, Files: []string{"helper"}, Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	wantChanged(t, plugin, protocol.Task{})
}

func TestEditThatKeepsSizeAndDateIsFound(t *testing.T) {
	path := filepath.Join(t.TempDir(), "plugin")
	write := func(text string) {
		time.Sleep(20 * time.Millisecond) // a tick of the file system's clock
		if date := time.Unix(1e9, 0); os.WriteFile(path, []byte(text), 0o777) != nil || os.Chtimes(path, date, date) != nil {
			t.Fatal("cannot write the plugin")
		}
	}
	write("old")
	plugin, err := launcher.Open(launcher.Spec{Name: "p", Command: []string{path}})
	if err != nil {
		t.Fatal(err)
	}
	write("old")
	if err := plugin.Program.CheckUnchanged(); err != nil {
		t.Error(err)
	}
	write("new")
	wantChanged(t, plugin, protocol.Task{})
	wantChanged(t, &launcher.Plugin{}, protocol.Task{Losses: map[string][]protocol.LossUse{"loss": {{Program: plugin.Program}}}})
}
