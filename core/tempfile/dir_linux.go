package tempfile

import "golang.org/x/sys/unix"

// InMemory reports whether the files in a folder are kept in memory, as on a tmpfs.
func InMemory(dir string) bool {
	var system unix.Statfs_t
	return unix.Statfs(dir, &system) == nil && (system.Type == unix.TMPFS_MAGIC || uint32(system.Type) == unix.RAMFS_MAGIC)
}
