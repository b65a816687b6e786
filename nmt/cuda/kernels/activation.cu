// Activations other than ReLU, with dropout.

enum { IDENTITY, TANH, GELU, SWISH };  // as kernel.Activation

struct Activated { float value, slope; };

static OUTLINE Activated activated(int f, float x) {
  if (f == TANH) {
    float y = squash(x);
    return {y, 1 - y * y};
  } else if (f == GELU) {
    float gate = (1 + erff(x * 0.70710678f)) / 2;
    return {x * gate, gate + x * 0.39894228f * __expf(-x * x / 2)};
  }
  float gate = sigmoid(x);
  return {x * gate, gate + x * gate * (1 - gate)};
}

KERNEL(activate, ActivateArgs, THREADS) {
  Mask mask(a.drop);
  eachVec(a.x.rows, a.x.cols, [&](int row, int col) {
    Vec x = load(a.x, row, col);
    if (a.f != IDENTITY) EACH(i, LANES) x[i] = activated(a.f, x[i]).value;
    mask.apply(x, row, col);
    store(a.y, row, col, x);
  });
}

KERNEL(activateGrad, ActivateArgs, THREADS) {
  Mask mask(a.drop);
  eachVec(a.x.rows, a.x.cols, [&](int row, int col) {
    Vec d = load(a.y, row, col);
    mask.apply(d, row, col);
    if (a.f != IDENTITY) {
      Vec x = load(a.x, row, col);
      EACH(i, LANES) d[i] *= activated(a.f, x[i]).slope;
    }
    deliver(a.dx.m, a.dx.accumulate, row, col, d);
  });
}
