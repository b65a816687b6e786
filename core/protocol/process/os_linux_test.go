package process

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tandem-mt/tandem/core/protocol"
)

// Until the handshake, a timeout is the limit of the rule that goes by what the processes do.
func TestWatchdogSeesWhatProcessesDo(t *testing.T) {
	const limit = 200 * time.Millisecond
	shell := func(script string) protocol.Program {
		return protocol.Program{Name: "p", Command: []string{"/bin/sh", "-c", script}, Timeout: limit}
	}
	for script, want := range map[string]string{"sleep 600": "neither reported nor computed", "kill -STOP $$": "a signal has stopped it"} {
		if _, err := Start(t.Context(), shell(script)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", script, err, want)
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), 4*limit)
	defer cancel()
	if _, err := Start(ctx, shell("(while :; do :; done) & wait")); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("with a busy child: %v", err)
	}
}

func TestAFurtherSocketIsSeen(t *testing.T) {
	for sockets, offline := range map[int]bool{2: true, 3: false} {
		cmd := exec.Command("sleep", "600")
		for range sockets {
			fd, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
			if err != nil {
				t.Fatal(err)
			}
			file := os.NewFile(uintptr(fd), "socket")
			defer file.Close()
			cmd.ExtraFiles = append(cmd.ExtraFiles, file)
		}
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		if u, err := group(cmd.Process.Pid).usage(); err != nil || u.offline != offline {
			t.Errorf("with %d sockets: got %+v, %v", sockets, u, err)
		}
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
}
