//go:build !(amd64 || arm64) || purego

package lm

import "unsafe"

func prefetch(unsafe.Pointer) {}
