// Moving and converting.

KERNEL(upload, UploadArgs, THREADS) {
  for (int i = blockIdx.x; i < a.count; i += gridDim.x) {
    Piece piece = pointer<Piece>(a.pieces)[i];
    for (int word = threadIdx.x; word < piece.words; word += THREADS) pointer<unsigned>(piece.to)[word] = pointer<unsigned>(piece.from)[word];
  }
}

// Integers pass through unchanged, since nothing is computed unless it accumulates.
KERNEL(copyRows, CopyArgs, THREADS) {
  static_assert(sizeof(CopyArgs) % 16 == 0, "arguments are aligned so");
  const CopyArgs& c = (&a)[blockIdx.y];
  eachVec(c.rows, c.cols, [&](int row, int col) {
    Vec x = c.src.at ? load(c.src, c.gather.at ? integer(c.gather, row) : row, col) : Vec{};
    deliver(c.dst.m, c.dst.accumulate, c.scatter.at ? integer(c.scatter, row) : row, col, x);
  });
}

INLINE void multiply(const Mat& m, float factor) {
  eachVec(m.rows, m.cols, [&](int row, int col) {
    Vec x = load(m, row, col);
    EACH(i, LANES) x[i] *= factor;
    store(m, row, col, x);
  });
}

KERNEL(scaleRows, ScaleArgs, THREADS) { multiply(a.m, a.factor); }
