//go:build (amd64 || arm64) && !purego

package lm

// prefetch starts loading two bytes of data into the cache for each of some lanes, which must not
// be none: the byte at (nodes[lane] & mask) * stride / 8, and the one last bytes further on.
// It never faults.
//
//go:noescape
func prefetch(data *byte, nodes *[batchSize]uint32, lanes []lane, mask uint32, stride, last uint64)
