//go:build (amd64 || arm64) && !purego

package lm

import "unsafe"

// prefetch starts loading the 32 bytes at p into the cache. It never faults.
//
//go:noescape
func prefetch(p unsafe.Pointer)
