//go:build unix

package rpc

import (
	"os"
	"syscall"
)

// killOwnGroup kills the process group that this process leads, if it leads one.
func killOwnGroup() { _ = syscall.Kill(-os.Getpid(), syscall.SIGKILL) }
