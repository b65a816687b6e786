//go:build linux || darwin

package machine

import (
	"os"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// FinalPeakMemory returns the most resident memory that an ended child, or a child that it waited for, had.
// Linux starts this count at the parent's size, so it is 0 unless it is above that.
func FinalPeakMemory(state *os.ProcessState) int64 {
	peak := int64(state.SysUsage().(*syscall.Rusage).Maxrss) //nolint:unconvert // it has 32 bits on some systems
	if runtime.GOOS == "darwin" {
		return peak
	} else if peak *= 1024; peak > PeakMemory(os.Getpid()) {
		return peak
	}
	return 0
}

// ThreadTime returns the processor time of the calling thread.
func ThreadTime() time.Duration {
	var spent unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &spent) // a valid clock cannot fail
	return time.Duration(spent.Nano())
}
