//go:build unix && !linux

package launcher

import "syscall"

func signalOnHostDeath(*syscall.SysProcAttr) {}
