//go:build !linux

package lm

func preferHugePages([]byte) {}
