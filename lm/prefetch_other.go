//go:build !(amd64 || arm64) || purego

package lm

func prefetch(*byte, *[batchSize]uint32, []lane, uint32, uint64, uint64) {}
