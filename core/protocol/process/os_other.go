//go:build unix && !linux

package process

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"
)

// killAtEndOf leaves it to the plugin to notice the end of its standard input.
func (group) killAtEndOf(*os.File) {}

// newMemoryFile returns a file that has no name, and is gone when the last process closes it.
func newMemoryFile() (*os.File, error) {
	file, err := os.CreateTemp("", "tandem-loss")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}

func (g group) usage() (u usage, _ error) {
	table, err := exec.Command("/bin/ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "state=", "-o", "time=").Output()
	usages, children := map[int]usage{}, map[int][]int{}
	for line := range strings.Lines(string(table)) {
		var pid, parent int
		var state string
		var minutes, seconds float64
		if _, err := fmt.Sscanf(line, "%d %d %s %f:%f", &pid, &parent, &state, &minutes, &seconds); err == nil {
			children[parent] = append(children[parent], pid)
			usages[pid] = usage{cpu: time.Duration((60*minutes + seconds) * float64(time.Second)),
				runnable: strings.ContainsAny(state[:1], "RUD"), stopped: state[0] == 'T'}
		}
	}
	if _, found := usages[int(g)]; !found {
		return u, os.ErrNotExist
	}
	for _, pid := range family(int(g), children) {
		u.cpu += usages[pid].cpu
		u.runnable, u.stopped = u.runnable || usages[pid].runnable, u.stopped || usages[pid].stopped
	}
	return u, err
}
