//go:build unix

package protocol

import "golang.org/x/sys/unix"

// changeTime returns when a file was last altered in any way, which no program can set back. It is 0 if unknown.
func changeTime(path string) int64 {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil {
		return 0
	}
	return stat.Ctim.Nano()
}
