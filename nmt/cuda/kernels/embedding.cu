// Embeddings.

KERNEL(embed, EmbedArgs, THREADS) {
  Mask mask(a.drop), words(a.words);
  eachVec(a.y.rows, a.y.cols, [&](int row, int col) {
    Vec x = load(a.table, integer(a.tokens, row), col);
    float scale = a.scale * words.factor(row);
    EACH(i, LANES) x[i] *= scale;
    if (a.encodings.at) add(x, load(a.encodings, integer(a.positions, row), col));
    mask.apply(x, row, col);
    store(a.y, row, col, x);
  });
}

// The block of a token's first row sums all its rows, so that the order is fixed, as with atomics it would not be.
KERNEL(embedGrad, EmbedArgs, THREADS) {
  constexpr int SLICE = WARP * LANES;
  static_assert(SLICE == THREADS, "a thread finishes a column");
  __shared__ float sums[WARPS][SLICE];
  Mask mask(a.drop), words(a.words);
  int rows = a.y.rows, tid = threadIdx.x;
  for (int first = blockIdx.x; first < rows; first += gridDim.x) {
    int token = integer(a.tokens, first);
    bool seen = false;
    for (int row = tid; row - tid < first && !seen; row += THREADS) seen = __syncthreads_or(row < first && integer(a.tokens, row) == token);
    for (int slice = 0; slice < a.y.cols && !seen; slice += SLICE) {
      int col = slice + lane() * LANES;
      Vec sum = {};
      for (int base = first + warp() * WARP; base < rows; base += THREADS) {
        unsigned matches = __ballot_sync(ALL, base + lane() < rows && integer(a.tokens, base + lane()) == token);
        for (; matches && col < a.y.cols; matches &= matches - 1) {
          int row = base + __ffs(matches) - 1;
          Vec d = load(a.y, row, col);
          mask.apply(d, row, col);
          float scale = a.scale * words.factor(row);
          EACH(i, LANES) sum[i] += scale * d[i];
        }
      }
      EACH(i, LANES) sums[warp()][lane() * LANES + i] = sum[i];
      __syncthreads();
      if (slice + tid < a.y.cols) {
        float total = get(a.table, token, slice + tid);
        EACH(w, WARPS) total += sums[w][tid];
        put(a.table, token, slice + tid, total);
      }
      __syncthreads();
    }
  }
}
