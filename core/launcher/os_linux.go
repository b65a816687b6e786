package launcher

import "syscall"

// signalOnHostDeath covers a plugin that is not yet watching its standard input, or never does.
func signalOnHostDeath(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGTERM }
