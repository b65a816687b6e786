package launcher

import (
	"os"
	"syscall"
)

func socketRoot() string { return os.TempDir() }

func processAttributes() *syscall.SysProcAttr { return nil }

func killGroup(leader *os.Process) { _ = leader.Kill() }
