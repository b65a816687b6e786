//go:build unix

package process

import (
	"os"
	"os/exec"
	"syscall"
)

// group is the process group that a plugin leads, so that its children can be killed with it.
type group int

// startGroup starts a command whose standard input is the pipe stdin.
func startGroup(cmd *exec.Cmd, stdin *os.File) (group, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	g := group(cmd.Process.Pid)
	g.killAtEndOf(stdin)
	return g, nil
}

func (g group) kill() { _ = syscall.Kill(-int(g), syscall.SIGKILL) }

// inherit passes a file to a command, and returns its descriptor there.
func inherit(cmd *exec.Cmd, file *os.File) uintptr {
	cmd.ExtraFiles = []*os.File{file}
	return 3
}

// family returns a process and its descendants, given the children of every process.
func family(pid int, children map[int][]int) []int {
	pids := []int{pid}
	for i := 0; i < len(pids); i++ {
		parent := pids[i]
		pids = append(pids, children[parent]...)
		delete(children, parent) // a list read while processes come and go could hold a cycle
	}
	return pids
}
