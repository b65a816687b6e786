// Layer normalisation (Ba et al., 2016). A warp takes a row.

struct Moments { float mean, scale; };  // scale is the reciprocal of the standard deviation

// moments reads the row's Vecs from first(col), and after that from x.
template <class F>
INLINE Moments moments(const Mat& x, int row, float epsilon, F first) {
  float sum = 0, squares = 0;
  inWarp(x.cols, [&](int col) {
    Vec v = first(col);
    EACH(i, LANES) sum += v[i];
  });
  float mean = laneSum(sum) / x.cols;
  inWarp(x.cols, [&](int col) {
    Vec v = load(x, row, col);
    EACH(i, LANES) if (col + i < x.cols) squares += (v[i] - mean) * (v[i] - mean);
  });
  return {mean, rsqrtf(laneSum(squares) / x.cols + epsilon)};
}

KERNEL(layerNorm, NormArgs, THREADS) {
  Mask mask(a.epilogue.drop);
  eachWarp(a.x.rows, [&](int row) {
    Moments m = moments(a.x, row, a.epsilon, [&](int col) { return a.epilogue.c.at ? complete(a.epilogue, mask, row, col) : load(a.x, row, col); });
    inWarp(a.x.cols, [&](int col) {
      Vec x = load(a.x, row, col), gain = load(a.gain, 0, col), bias = load(a.bias, 0, col);
      EACH(i, LANES) x[i] = (x[i] - m.mean) * m.scale * gain[i] + bias[i];
      store(a.y, row, col, x);
    });
  });
}

// This leaves each row's moments for normWeightGrad.
KERNEL(normInputGrad, NormGradArgs, THREADS) {
  eachWarp(a.x.rows, [&](int row) {
    Moments m = moments(a.x, row, a.epsilon, [&](int col) { return load(a.x, row, col); });
    if (lane() < 2) put(a.moments, row, lane(), lane() ? m.scale : m.mean);
    Vec z, d;  // the standardised input, and its gradient
    auto fetch = [&](int col) {
      Vec gain = load(a.gain, 0, col);
      z = load(a.x, row, col), d = load(a.dy, row, col);
      EACH(i, LANES) z[i] = (z[i] - m.mean) * m.scale, d[i] *= gain[i];
    };
    float sum = 0, moment = 0;
    inWarp(a.x.cols, [&](int col) {
      fetch(col);
      EACH(i, LANES) sum += d[i], moment += d[i] * z[i];
    });
    sum = laneSum(sum) / a.x.cols, moment = laneSum(moment) / a.x.cols;
    inWarp(a.x.cols, [&](int col) {
      fetch(col);
      EACH(i, LANES) d[i] = (d[i] - sum - z[i] * moment) * m.scale;
      deliver(a.dx.m, a.dx.accumulate, row, col, d);
    });
  });
}

KERNEL(normWeightGrad, NormGradArgs, THREADS) {
  sumRows<2>(a.x.rows, a.x.cols, a.sums, {a.dGain, a.dBias}, [&](int row, int col, Vec* sums) {
    Vec x = load(a.x, row, col), d = load(a.dy, row, col);
    float mean = get(a.moments, row, 0), scale = get(a.moments, row, 1);
    EACH(i, LANES) sums[0][i] += d[i] * (x[i] - mean) * scale;
    add(sums[1], d);
  });
}
