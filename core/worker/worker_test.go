//go:build unix

package worker

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tandem-mt/tandem/core/launcher"
	"github.com/tandem-mt/tandem/core/protocol"
)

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
	asLoss := protocol.Task{Losses: map[string][]protocol.LossUse{"loss": {{Program: plugin.Program}}}}
	for plugin, task := range map[*launcher.Plugin]protocol.Task{plugin: {}, {}: asLoss} {
		_, err := Worker{Plugin: plugin, Temp: t.TempDir(), MemoryKills: func() int64 { return 0 }}.Run(t.Context(), task, protocol.Monitor{})
		if !strings.Contains(fmt.Sprint(err), "has changed") {
			t.Errorf("got %v", err)
		}
	}
}
