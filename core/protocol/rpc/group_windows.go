package rpc

// killOwnGroup does nothing: Windows has no signal for a group of processes.
func killOwnGroup() {}
