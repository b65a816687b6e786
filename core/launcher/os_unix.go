//go:build unix

package launcher

import (
	"os"
	"path/filepath"
	"syscall"
)

// socketRoot returns the temporary folder, or /tmp if a socket's path in it could be too long.
func socketRoot() string {
	const longestPath = 103 // on macOS; Linux allows 107
	const added = len("/plugin-dir4294967295/plugin4294967295")
	if dir := os.TempDir(); filepath.IsAbs(dir) && len(dir)+added <= longestPath {
		return dir
	}
	return "/tmp"
}

// processAttributes gives a plugin a process group of its own, so that its children can be killed with it.
func processAttributes() *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{Setpgid: true}
	signalOnHostDeath(attributes)
	return attributes
}

func killGroup(leader *os.Process) { _ = syscall.Kill(-leader.Pid, syscall.SIGKILL) }
