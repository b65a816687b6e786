//go:build !linux

package phrase

func release([]byte) {}
