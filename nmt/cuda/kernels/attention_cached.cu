// Attention over the cache rows that a hypothesis lists. A warp takes 64 columns of one head of one
// query, and each quarter of it every fourth row.

KERNEL(cachedAttention, AttentionArgs, THREADS) {
  constexpr int QUARTER = WARP / 4, SLICE = QUARTER * LANES;
  int width = a.q.cols / a.heads, slices = (width + SLICE - 1) / SLICE, own = lane() % QUARTER * LANES;
  float scale = rsqrtf(width);
  eachWarp(a.q.rows * a.heads * slices, [&](int task) {
    int query = task / slices / a.heads, head = task / slices % a.heads, out = task % slices * SLICE + own, seen = integer(a.spans, query);
    auto ofHead = [&](const Mat& m) { return view(m, 0, m.rows, head * width, width); };
    Softmax softmax;
    Vec sum = {};
    for (int first = 0; first < seen; first += 4) {
      int j = first + lane() / QUARTER, row = integer(a.spans, query, 1 + min(j, seen - 1));
      Vec v = out < width ? load(ofHead(a.v), row, out) : Vec{};
      float score = 0;
      for (int col = own; col < width; col += SLICE) {
        Vec q = load(ofHead(a.q), query, col), k = load(ofHead(a.k), row, col);
        EACH(i, LANES) score += q[i] * k[i];
      }
      score = laneSum<1, QUARTER>(score) * scale;
      if (j < seen) {
        float shrink = softmax.raise(score), weight = softmax.weigh(score);
        EACH(i, LANES) sum[i] = sum[i] * shrink + weight * v[i];
      }
    }
    float shrink = softmax.raise(laneMax<QUARTER>(softmax.highest));
    shrink /= laneSum<QUARTER>(softmax.sum);
    EACH(i, LANES) sum[i] = laneSum<QUARTER>(sum[i] * shrink);
    if (lane() < QUARTER && out < width) store(ofHead(a.y), query, out, sum);
  });
}
