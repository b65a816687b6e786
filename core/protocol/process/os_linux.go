package process

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// killAtEndOf has the kernel send SIGKILL to the whole group when the other end of a pipe closes, as it does
// however this process dies. That needs no help from the plugin, which may be stuck or not yet running.
func (g group) killAtEndOf(pipe *os.File) {
	fd := pipe.Fd()
	_, _ = unix.FcntlInt(fd, unix.F_SETOWN, -int(g))
	_, _ = unix.FcntlInt(fd, unix.F_SETSIG, int(unix.SIGKILL))
	_, _ = unix.FcntlInt(fd, unix.F_SETFL, unix.O_ASYNC)
}

// newMemoryFile returns a file that has no name, and is gone when the last process closes it.
func newMemoryFile() (*os.File, error) {
	fd, err := unix.MemfdCreate("tandem-loss", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	return os.NewFile(uintptr(fd), "shared memory"), nil
}

// Fields of a stat file in /proc, counted from the one after the command's name.
const (
	stateField, parentField   = 0, 1
	firstCPUField, statFields = 11, 15 // user and system time, then those of children that have ended
	clockTick                 = 10 * time.Millisecond
)

// readStat returns nil for a process that has ended.
func readStat(path string) []string {
	data, _ := os.ReadFile(path)
	fields := strings.Fields(string(data[strings.LastIndexByte(string(data), ')')+1:]))
	if len(fields) < statFields {
		return nil
	}
	return fields[:statFields]
}

func (g group) usage() (u usage, _ error) {
	paths, _ := filepath.Glob("/proc/[0-9]*/stat")
	stats, children := map[int][]string{}, map[int][]int{}
	for _, path := range paths {
		if stat := readStat(path); stat != nil {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			parent, _ := strconv.Atoi(stat[parentField])
			stats[pid], children[parent] = stat[firstCPUField:], append(children[parent], pid)
		}
	}
	if stats[int(g)] == nil {
		return u, os.ErrNotExist
	}
	sockets := map[string]bool{}
	for _, pid := range family(int(g), children) {
		files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
		for _, path := range files {
			if file, _ := os.Readlink(path); strings.HasPrefix(file, "socket:") {
				sockets[file] = true
			}
		}
		for _, field := range stats[pid] {
			ticks, _ := strconv.ParseInt(field, 10, 64)
			u.cpu += time.Duration(ticks) * clockTick
		}
		var read, written int64
		counts, _ := os.ReadFile(fmt.Sprintf("/proc/%d/io", pid))
		_, _ = fmt.Sscanf(string(counts), "rchar: %d\nwchar: %d", &read, &written)
		u.bytes += read + written
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/stat", pid))
		for _, path := range threads {
			if stat := readStat(path); stat != nil {
				u.runnable = u.runnable || strings.ContainsAny(stat[stateField], "RDt")
				u.stopped = u.stopped || stat[stateField] == "T"
			}
		}
	}
	u.offline = len(sockets) <= 2 // the one that it listens on, and its connection to this process
	return u, nil
}
