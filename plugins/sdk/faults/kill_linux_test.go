package faults

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never happened that %s", what)
		}
	}
}

func TestNothingOutlivesAKilledHost(t *testing.T) {
	config := writeConfig(t, "spawn", "")
	dir, temporary := filepath.Dir(config), t.TempDir()
	text, err := os.ReadFile(config)
	must(t, err)
	only := strings.NewReplacer("\nfilter =", "\n#", "\nmetric =", "\n#", "\nengine =", "\n#", "\nhealthy =", "\n#", "\ndata.filtered", "\n#")
	must(t, os.WriteFile(config, []byte(only.Replace(string(text))), 0o666))
	host := exec.Command(actor("host")[0], actor("host")[1:]...)
	host.Dir, host.Env = dir, append(os.Environ(), "TMPDIR="+temporary)
	must(t, host.Start())
	defer func() { _ = host.Process.Kill() }()

	var engine, loss, child int
	eventually(t, "the loss computes", func() bool {
		pids, _ := os.ReadFile(filepath.Join(dir, "pids"))
		_, err := fmt.Sscan(string(pids), &engine, &loss, &child)
		return err == nil
	})
	if memory, err := os.Readlink(fmt.Sprintf("/proc/%d/fd/3", loss)); !strings.HasPrefix(memory, "/memfd:") {
		t.Errorf("the shared memory has a name: %s, %v", memory, err)
	}
	for _, pid := range []int{engine, loss} {
		must(t, syscall.Kill(pid, syscall.SIGSTOP)) // so that they cannot help
	}
	must(t, host.Process.Kill())
	_ = host.Wait()
	for _, pid := range []int{engine, loss, child} {
		eventually(t, fmt.Sprint("process ", pid, " ends"), func() bool {
			stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
			return err != nil || strings.Contains(string(stat), ") Z ")
		})
	}
	if left, _ := filepath.Glob(filepath.Join(temporary, "tandem-rpc*")); len(left) > 0 {
		t.Errorf("%s is left", left[0])
	}
}
