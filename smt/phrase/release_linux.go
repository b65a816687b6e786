package phrase

import "golang.org/x/sys/unix"

// release unmaps the pages of a read-only mapping of a file, which stays valid. It is only advice.
func release(mapped []byte) { _ = unix.Madvise(mapped, unix.MADV_DONTNEED) }
