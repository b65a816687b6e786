package simd

const neonCols = 16

func native() []*Set {
	set := portable()
	set.Name, set.TileCols, set.Tile, set.BF16, set.Int8 = "neon", neonCols, tileNEON, nil, nil
	return []*Set{set}
}

// fullTileNEON is tile for TileRows x neonCols, with each row of A at an offset of its own, in place on c.
//
//go:noescape
func fullTileNEON(c *[TileRows * neonCols]float32, a *float32, offsets *[TileRows]int, aStep int, b *float32, ldb, k int)

func tileNEON(c []float32, ldc int, start []float32, lds int, a []float32, aRow, aStep int, b []float32, ldb, m, n, k int) {
	if len(b) < (k-1)*ldb+neonCols { // the kernel reads whole rows of b
		tile(c, ldc, start, lds, a, aRow, aStep, b, ldb, m, n, k)
		return
	}
	var sums [TileRows * neonCols]float32
	var offsets [TileRows]int // spare rows repeat the first
	for i := range m {
		copy(sums[i*neonCols:], start[i*lds:][:n])
		offsets[i] = i * aRow
	}
	fullTileNEON(&sums, &a[0], &offsets, aStep, &b[0], ldb, k)
	for i := range m {
		copy(c[i*ldc:][:n], sums[i*neonCols:])
	}
}
