package lm

import "golang.org/x/sys/unix"

// preferHugePages spares random access most of its address translations. It is only advice.
func preferHugePages(mapping []byte) { _ = unix.Madvise(mapping, unix.MADV_HUGEPAGE) }
