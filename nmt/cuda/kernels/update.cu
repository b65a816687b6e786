// Work on all parameters at once. A sum over them has a partial sum for each block.

INLINE void leavePartial(const Mat& partials, float sum) {
  if (sum = blockSum(sum); threadIdx.x == 0) put(partials, 0, blockIdx.x, sum);
}

INLINE float sumPartials(const Mat& partials) {
  float sum = 0;
  for (int i = threadIdx.x; i < partials.cols; i += THREADS) sum += get(partials, 0, i);
  return blockSum(sum);
}

KERNEL(sumSquares, TotalArgs, THREADS) {
  float sum = 0;
  eachVec(1, a.m.cols, [&](int, int col) {
    Vec g = load(a.m, 0, col);
    EACH(i, LANES) sum += g[i] * g[i];
  });
  leavePartial(a.partials, sum);
}

KERNEL(clip, TotalArgs, THREADS) {
  if (float norm = sqrtf(sumPartials(a.partials)); norm > a.factor) multiply(a.m, a.factor / norm);
}

KERNEL(penalise, PenaltyArgs, THREADS) {
  float sum = 0;
  eachVec(1, a.weights.cols, [&](int, int col) {
    Vec w = load(a.weights, 0, col), anchor = load(a.anchor, 0, col), pull = a.importance.at ? load(a.importance, 0, col) : Vec{1, 1, 1, 1, 1, 1, 1, 1};
    EACH(i, LANES) {
      float drift = w[i] - anchor[i];
      sum += pull[i] * drift * drift, pull[i] *= 2 * a.scale * drift;
    }
    deliver(a.grad, true, 0, col, pull);
  });
  leavePartial(a.partials, sum);
}

KERNEL(total, TotalArgs, THREADS) {
  if (float sum = sumPartials(a.partials); threadIdx.x == 0) put(a.m, 0, 0, a.factor * sum);
}

// This also writes the weights' copy in bf16, if they have one.
KERNEL(update, UpdateArgs, THREADS) {
  float rate = get(a.schedule, 0, 0), epsilon = get(a.schedule, 0, 1), share = get(a.schedule, 0, 2);
  eachVec(1, a.weights.cols, [&](int, int col) {
    Vec w = load(a.weights, 0, col), step = load(a.grad, 0, col), average = load(a.average, 0, col);
    if (a.first.at) {
      Vec m = load(a.first, 0, col), v = load(a.second, 0, col);
      EACH(i, LANES) {
        m[i] += (step[i] - m[i]) * a.forget1;
        v[i] += (step[i] * step[i] - v[i]) * a.forget2;
        step[i] = __fdividef(m[i], sqrtf(v[i]) + epsilon);
      }
      store(a.first, 0, col, m), store(a.second, 0, col, v);
    }
    EACH(i, LANES) w[i] -= rate * step[i], average[i] += (w[i] - average[i]) * share;
    store(a.weights, 0, col, w), store(a.average, 0, col, average), store(a.grad, 0, col, {});
    if (a.narrow.at) store(a.narrow, 0, col, w);
  });
}
