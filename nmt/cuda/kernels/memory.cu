// Moving and converting.

KERNEL(upload, UploadArgs, THREADS) {
  for (int i = blockIdx.x; i < a.count; i += gridDim.x) {
    Piece piece = pointer<Piece>(a.pieces)[i];
    for (int word = threadIdx.x; word < piece.words; word += THREADS) pointer<unsigned>(piece.to)[word] = pointer<unsigned>(piece.from)[word];
  }
}

// Integers pass through unchanged, since nothing is computed unless it accumulates.
KERNEL(copyRows, CopyArgs, THREADS) {
  eachVec(a.gather.at ? a.gather.rows : a.src.rows, a.src.cols, [&](int row, int col) {
    Vec x = load(a.src, a.gather.at ? integer(a.gather, row) : row, col);
    deliver(a.dst.m, a.dst.accumulate, a.scatter.at ? integer(a.scatter, row) : row, col, x);
  });
}

KERNEL(zeroRows, ZeroArgs, THREADS) {
  eachVec(a.first.rows, a.first.cols, [&](int row, int col) { store(a.first, row, col, {}); });
  eachVec(a.second.rows, a.second.cols, [&](int row, int col) { store(a.second, row, col, {}); });
}

INLINE void multiply(const Mat& m, float factor) {
  eachVec(m.rows, m.cols, [&](int row, int col) {
    Vec x = load(m, row, col);
    EACH(i, LANES) x[i] *= factor;
    store(m, row, col, x);
  });
}

KERNEL(scaleRows, ScaleArgs, THREADS) { multiply(a.m, a.factor); }
