package launcher

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tandem-mt/tandem/core/protocol"
)

// wantGone waits for processes to end. One that nobody has reaped yet has ended too.
func wantGone(t *testing.T, pids ...int64) {
	t.Helper()
	deadline := time.Now().Add(20 * time.Second)
	for _, pid := range pids {
		for {
			stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
			if err != nil || strings.Contains(string(stat), ") Z ") {
				break
			}
			if time.Now().After(deadline) {
				t.Fatalf("process %d lives on", pid)
			}
			time.Sleep(5 * time.Millisecond)
		}
	}
}

func TestNothingOutlivesAKilledHost(t *testing.T) {
	command := actor("host").Command
	host := exec.Command(command[0], command[1:]...)
	output, err := host.StdoutPipe()
	must(t, err)
	must(t, host.Start())
	var plugin, child int64
	_, err = fmt.Fscan(output, &plugin, &child)
	must(t, host.Process.Kill())
	must(t, err)
	_ = host.Wait()
	wantGone(t, plugin, child)
}

func TestCloseEndsAPluginAndItsChildren(t *testing.T) {
	process := start(t, actor("good"))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var pids []int64
	wantError(t, process.Run(ctx, protocol.Task{Operation: "spawn"}, protocol.Monitor{Progress: func(_ string, plugin, child int64) {
		pids = []int64{plugin, child}
		must(t, syscall.Kill(int(plugin), syscall.SIGSTOP)) // so that it cannot help
		cancel()
	}}), "canceled")
	process.Close()
	wantGone(t, pids...)
}

func TestKilledPluginTakesItsChildrenAlong(t *testing.T) {
	var orphan int64
	err := start(t, actor("good")).Run(t.Context(), protocol.Task{Operation: "spawn"}, protocol.Monitor{
		Progress: func(_ string, plugin, child int64) {
			orphan = child
			must(t, syscall.Kill(int(plugin), syscall.SIGKILL))
		}})
	wantError(t, err, "plugin good died (signal: killed)")
	wantGone(t, orphan)
}

func TestTemporaryFolder(t *testing.T) {
	short, err := os.MkdirTemp("/tmp", "t")
	must(t, err)
	defer os.RemoveAll(short)
	for _, dir := range []string{filepath.Join(t.TempDir(), strings.Repeat("long", 40)), short} {
		must(t, os.MkdirAll(dir, 0o777))
		t.Setenv("TMPDIR", dir)
		_, err := start(t, actor("good")).Describe(t.Context())
		must(t, err)
		if left, _ := os.ReadDir(dir); len(left) > 0 {
			t.Errorf("%s is left in %s", left[0].Name(), dir)
		}
	}
}
