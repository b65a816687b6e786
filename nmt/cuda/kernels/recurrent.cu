// The cells of an LSTM and a GRU. A thread takes one unit: a time step is too small to be bound by memory.

template <class F>
INLINE void eachUnit(const Mat& state, F f) {
  unsigned n = state.cols;
  for (unsigned i = blockIdx.x * THREADS + threadIdx.x; i < state.rows * n; i += gridDim.x * THREADS) f(i / n, i % n, n);
}

struct LSTMUnit {
  float i, f, o, g, previous, cell, squashed;
  INLINE LSTMUnit(const LSTMArgs& a, int row, int col, int n) {
    i = get(a.gates, row, col), f = get(a.gates, row, n + col), o = get(a.gates, row, 2 * n + col), g = get(a.gates, row, 3 * n + col);
    previous = get(a.previous, row, col);
    i = sigmoid(i), f = sigmoid(f), o = sigmoid(o), g = squash(g);
    cell = f * previous + i * g, squashed = squash(cell);
  }
};

KERNEL(lstm, LSTMArgs, THREADS) {
  eachUnit(a.previous, [&](int row, int col, int n) {
    LSTMUnit u(a, row, col, n);
    put(a.cell, row, col, u.cell);
    put(a.hidden, row, col, u.o * u.squashed);
  });
}

KERNEL(lstmGrad, LSTMGradArgs, THREADS) {
  eachUnit(a.forward.previous, [&](int row, int col, int n) {
    LSTMUnit u(a.forward, row, col, n);
    float dh = get(a.dHidden, row, col), dc = dh * u.o * (1 - u.squashed * u.squashed) + (a.dCell.at ? get(a.dCell, row, col) : 0);
    put(a.dGates, row, col, dc * u.g * u.i * (1 - u.i));
    put(a.dGates, row, n + col, dc * u.previous * u.f * (1 - u.f));
    put(a.dGates, row, 2 * n + col, dh * u.squashed * u.o * (1 - u.o));
    put(a.dGates, row, 3 * n + col, dc * u.i * (1 - u.g * u.g));
    put(a.dPrevious, row, col, dc * u.f);
  });
}

struct GRUUnit {
  float r, z, recurrent, candidate, change;  // change is the previous state less the candidate
  INLINE GRUUnit(const GRUArgs& a, int row, int col, int n) {
    r = sigmoid(get(a.input, row, col) + get(a.recurrent, row, col));
    z = sigmoid(get(a.input, row, n + col) + get(a.recurrent, row, n + col));
    recurrent = get(a.recurrent, row, 2 * n + col);
    candidate = squash(get(a.input, row, 2 * n + col) + r * recurrent);
    change = get(a.previous, row, col) - candidate;
  }
};

KERNEL(gru, GRUArgs, THREADS) {
  eachUnit(a.previous, [&](int row, int col, int n) {
    GRUUnit u(a, row, col, n);
    put(a.hidden, row, col, u.candidate + u.z * u.change);
  });
}

KERNEL(gruGrad, GRUGradArgs, THREADS) {
  eachUnit(a.forward.previous, [&](int row, int col, int n) {
    GRUUnit u(a.forward, row, col, n);
    float dh = get(a.dHidden, row, col), dn = dh * (1 - u.z) * (1 - u.candidate * u.candidate);
    float dr = dn * u.recurrent * u.r * (1 - u.r), dz = dh * u.change * u.z * (1 - u.z);
    put(a.dInput, row, col, dr), put(a.dInput, row, n + col, dz), put(a.dInput, row, 2 * n + col, dn);
    put(a.dRecurrent, row, col, dr), put(a.dRecurrent, row, n + col, dz), put(a.dRecurrent, row, 2 * n + col, dn * u.r);
    put(a.dPrevious.m, row, col, dh * u.z + (a.dPrevious.accumulate ? get(a.dPrevious.m, row, col) : 0));
  });
}
