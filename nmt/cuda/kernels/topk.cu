// The k likeliest tokens of a row, which a block takes. At least k logits reach the k-th largest of the
// threads' maxima, and seldom many more, so only those are ranked. If they are too many, the k-th largest
// of those that fit is a higher floor.

constexpr int CANDIDATES = 2048;  // at least twice the largest k

// A key orders tokens by logit, and equal ones by the lower id. None is 0.
INLINE Address keyOf(float logit, int id) {
  unsigned bits = __float_as_uint(logit == 0 ? 0 : logit);
  return Address(bits >> 31 ? ~bits : bits | 1u << 31) << 32 | ~unsigned(id);
}

// rank calls f(key, the number of larger ones) for each of n keys.
template <class F>
INLINE void rank(const Address* keys, int n, F f) {
  __syncthreads();
  for (int i = threadIdx.x; i < n; i += THREADS) {
    int larger = 0;
    for (int j = 0; j < n; j++) larger += keys[j] > keys[i];
    f(keys[i], larger);
  }
  __syncthreads();
}

KERNEL(topK, RankArgs, THREADS) {
  __shared__ Address keys[CANDIDATES], floor;
  __shared__ unsigned found;
  int cols = a.logits.values.cols, k = a.tokens.cols;
  auto raiseFloor = [&](Address key, int larger) {
    if (key && larger == k - 1) floor = key;
  };
  for (int row = blockIdx.x; row < a.out.rows; row += gridDim.x) {
    Address best = 0;
    Softmax softmax = normalise(cols, [&](int col, Vec& scores, Vec& values) {
      scores = values = load(a.logits, row, col);
      EACH(i, LANES) if (col + i < cols) best = max(best, keyOf(scores[i], col + i));
    });
    keys[threadIdx.x] = best;
    if (threadIdx.x == 0) floor = 0;
    int n = THREADS;
    for (bool whole = false; !whole;) {
      if (threadIdx.x == 0) found = 0;
      rank(keys, n, raiseFloor);
      inBlock(cols, [&](int col) {
        Vec z = load(a.logits, row, col);
        EACH(i, LANES) {
          if (Address key = keyOf(z[i], col + i); col + i < cols && key >= floor) {
            if (unsigned place = atomicAdd(&found, 1); place < CANDIDATES) keys[place] = key;
          }
        }
      });
      __syncthreads();
      whole = found <= CANDIDATES, n = min(int(found), CANDIDATES);
      __syncthreads();
    }
    rank(keys, n, [&](Address key, int larger) {
      if (int id = ~unsigned(key); larger < k) {
        *pointer<int>(address(a.tokens, row, larger)) = id;
        put(a.out, row, larger, get(a.logits, row, id) - softmax.normaliser());
      }
    });
  }
}
