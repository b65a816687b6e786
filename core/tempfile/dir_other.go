//go:build !linux

package tempfile

// InMemory reports whether the files in a folder are kept in memory. Only Linux tells.
func InMemory(string) bool { return false }
