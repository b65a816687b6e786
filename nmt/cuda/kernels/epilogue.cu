// What follows a product: bias, ReLU, dropout and the residual.

INLINE Vec complete(const EpilogueArgs& e, const Mask& mask, int row, int col) {
  Vec x = load(e.c, row, col);
  if (e.bias.at) add(x, load(e.bias, 0, col));
  if (e.relu) EACH(i, LANES) x[i] = x[i] < 0 ? 0 : x[i];
  mask.apply(x, row, col);
  if (e.residual.at) add(x, load(e.residual, row, col));
  store(e.c, row, col, x);
  return x;
}

KERNEL(epilogue, EpilogueArgs, THREADS) {
  Mask mask(a.drop);
  eachVec(a.c.rows, a.c.cols, [&](int row, int col) { complete(a, mask, row, col); });
}

// Without dx, this only sums dy's rows.
KERNEL(epilogueGrad, EpilogueGradArgs, THREADS) {
  Mask mask(a.drop);
  sumRows<1>(a.dy.rows, a.dy.cols, a.sums, {a.dBias}, [&](int row, int col, Vec* sums) {
    Vec d = load(a.dy, row, col);
    mask.apply(d, row, col);
    if (a.relu) {
      Vec y = load(a.y, row, col);
      EACH(i, LANES) d[i] = y[i] > 0 ? d[i] : 0;
    }
    if (a.dx.at) store(a.dx, row, col, d);
    add(sums[0], d);
  });
}
