//go:build !unix

package protocol

func changeTime(string) int64 { return 0 }
