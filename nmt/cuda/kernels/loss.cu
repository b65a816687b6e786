// Log-probabilities, and the cross-entropy from a mixture of distributions. A block takes a row.

INLINE Vec load(const Logits& logits, int row, int col) {
  Vec z = load(logits.values, row, col);
  if (logits.bias.at) add(z, load(logits.bias, 0, col));
  return z;
}

INLINE float get(const Logits& logits, int row, int col) { return get(logits.values, row, col) + (logits.bias.at ? get(logits.bias, 0, col) : 0); }

// normalise takes the softmax of the scores that fetch(col, scores, values) gives, and the mean of the values.
template <class F>
INLINE Softmax normalise(int cols, F fetch) {
  Softmax softmax;
  inBlock(cols, [&](int col) {
    Vec scores, values;
    fetch(col, scores, values);
    float highest = LOWEST;
    EACH(i, LANES) scores[i] = col + i < cols ? scores[i] : LOWEST, highest = fmaxf(highest, scores[i]);
    softmax.raise(highest);
    EACH(i, LANES) softmax.weigh(scores[i], values[i]);
  });
  softmax.joinBlock();
  return softmax;
}

KERNEL(likelihood, RankArgs, THREADS) {
  for (int row = blockIdx.x; row < a.out.rows; row += gridDim.x) {
    Softmax softmax = normalise(a.logits.values.cols, [&](int col, Vec& scores, Vec& values) { scores = values = load(a.logits, row, col); });
    for (int j = threadIdx.x; j < a.out.cols; j += THREADS) {
      put(a.out, row, j, j < a.tokens.cols ? get(a.logits, row, integer(a.tokens, row, j)) - softmax.normaliser() : softmax.normaliser() - softmax.mean());
    }
  }
}

enum { SOFTMAX_SHARE, GOLD_SHARE, UNIFORM_SHARE, ENTROPY_SHARE, FIRST_TERM_SHARE };  // as in package kernel
enum { GOLD_LOSS, UNIFORM_LOSS, FIRST_TERM_LOSS };

// A cross-entropy is the normaliser less the mean logit under the target distribution.
KERNEL(crossEntropy, CrossEntropyArgs, THREADS) {
  __shared__ float normalisers[MAX_TERMS], shares[FIRST_TERM_SHARE + int(MAX_TERMS)];
  int cols = a.logits.values.cols, tid = threadIdx.x;
  for (int row = blockIdx.x; row < a.losses.rows; row += gridDim.x) {
    int gold = integer(a.gold, row);
    float total = 0;
    Softmax own = normalise(cols, [&](int col, Vec& scores, Vec& values) {
      scores = values = load(a.logits, row, col);
      EACH(i, LANES) total += values[i];
    });
    float normaliser = own.normaliser(), mean = own.mean();
    total = blockSum(total);
    if (tid == 0) put(a.losses, row, GOLD_LOSS, normaliser - get(a.logits, row, gold)), put(a.losses, row, UNIFORM_LOSS, normaliser - total / cols);
    for (int k = 0; k < a.count; k++) {
      float loss = 0;
      if (row < a.terms[k].rows && a.teachers >> k & 1) {
        Softmax teacher = normalise(cols, [&](int col, Vec& scores, Vec& values) { scores = load(a.terms[k], row, col), values = load(a.logits, row, col); });
        loss = normaliser - teacher.mean();
        if (tid == 0) normalisers[k] = teacher.normaliser();
      }
      if (tid == 0) put(a.losses, row, FIRST_TERM_LOSS + k, loss);
    }
    if (!a.shares.at) continue;

    if (tid < a.shares.cols) shares[tid] = get(a.shares, row, tid);
    __syncthreads();
    inBlock(cols, [&](int col) {
      Vec z = load(a.logits, row, col);
      EACH(i, LANES) {
        z[i] = __expf(z[i] - normaliser) * (shares[SOFTMAX_SHARE] + shares[ENTROPY_SHARE] * (mean - z[i]));  // ∂H/∂z = p (Σ p z - z)
        z[i] -= shares[UNIFORM_SHARE] + (col + i == gold ? shares[GOLD_SHARE] : 0);
      }
      _Pragma("unroll 1") for (int k = 0; k < a.count; k++) {
        if (row >= a.terms[k].rows) continue;
        Vec term = load(a.terms[k], row, col);
        EACH(i, LANES) z[i] += shares[FIRST_TERM_SHARE + k] * (a.teachers >> k & 1 ? -__expf(term[i] - normalisers[k]) : term[i]);
      }
      store(a.logits.values, row, col, z);
    });
  }
}
