// Access to matrices of either type, and sums in a fixed order.
#pragma once

#define EACH(i, n) _Pragma("unroll") for (int i = 0; i < (n); i++)

constexpr int WARP = 32, WARPS = THREADS / WARP;
constexpr unsigned ALL = 0xffffffff;
constexpr float LOWEST = -3e38f;

INLINE int lane() { return threadIdx.x % WARP; }
INLINE int warp() { return threadIdx.x / WARP; }

// Vec is LANES neighbours in a row.
struct Vec {
  float v[LANES];
  INLINE float& operator[](int i) { return v[i]; }
  INLINE float operator[](int i) const { return v[i]; }
};

INLINE Address address(const Mat& m, int row, int col) {
  WITHIN(m.at && row >= 0 && row < m.rows && col >= 0 && col < m.cols);
  return m.at + ((Address(row) * m.stride + col) << (m.narrow ? 1 : 2));
}

// view is the part of m from (row, col) on.
INLINE Mat view(Mat m, int row, int rows, int col, int cols) {
  WITHIN(row + rows <= m.rows && col + cols <= m.cols);
  return {address(m, row, col), rows, cols, m.stride, m.narrow, short(m.aligned && col % LANES == 0)};
}

INLINE int integer(const Mat& m, int row, int col = 0) { return *pointer<int>(address(m, row, col)); }

// read has no branch, so that a loop's loads can all be under way at once.
INLINE float read(Address at, bool narrow) {
  unsigned word = *pointer<unsigned>(at & ~Address(3));
  return __uint_as_float(!narrow ? word : at & 2 ? word & 0xffff0000 : word << 16);
}

INLINE void write(Address at, bool narrow, float x) {
  if (narrow) {
    *pointer<unsigned short>(at) = pack(x, 0);
  } else {
    *pointer<float>(at) = x;
  }
}

INLINE float get(const Mat& m, int row, int col) { return read(address(m, row, col), m.narrow); }
INLINE void put(const Mat& m, int row, int col, float x) { write(address(m, row, col), m.narrow, x); }

// The ends of rows, and rows that are not aligned, are moved out of line, which keeps the code short.
static OUTLINE Vec loadSome(Address at, bool narrow, int n) {
  Vec x;
  EACH(i, LANES) x[i] = i < n ? read(at + i * (narrow ? 2 : 4), narrow) : 0;
  return x;
}

static OUTLINE void storeSome(Address at, bool narrow, int n, Vec x) {
  EACH(i, LANES) if (i < n) write(at + i * (narrow ? 2 : 4), narrow, x[i]);
}

// load reads from a column that is a multiple of LANES. Beyond the row's end it gives zeros.
INLINE Vec load(const Mat& m, int row, int col) {
  Address at = address(m, row, col);
  if (!m.aligned || m.cols - col < LANES) return loadSome(at, m.narrow, m.cols - col);
  uint4 a = *pointer<uint4>(at);
  auto f = [](unsigned bits) { return __uint_as_float(bits); };
  if (m.narrow) {
    constexpr unsigned high = 0xffff0000;
    return {f(a.x << 16), f(a.x & high), f(a.y << 16), f(a.y & high), f(a.z << 16), f(a.z & high), f(a.w << 16), f(a.w & high)};
  }
  uint4 b = *pointer<uint4>(at + 16);
  return {f(a.x), f(a.y), f(a.z), f(a.w), f(b.x), f(b.y), f(b.z), f(b.w)};
}

INLINE void store(const Mat& m, int row, int col, const Vec& x) {
  Address at = address(m, row, col);
  auto u = [&](int i) { return __float_as_uint(x[i]); };
  if (!m.aligned || m.cols - col < LANES) {
    storeSome(at, m.narrow, m.cols - col, x);
  } else if (m.narrow) {
    *pointer<uint4>(at) = {pack(x[0], x[1]), pack(x[2], x[3]), pack(x[4], x[5]), pack(x[6], x[7])};
  } else {
    *pointer<uint4>(at) = {u(0), u(1), u(2), u(3)};
    *pointer<uint4>(at + 16) = {u(4), u(5), u(6), u(7)};
  }
}

INLINE void add(Vec& x, const Vec& y) { EACH(i, LANES) x[i] += y[i]; }

INLINE void deliver(const Mat& m, bool accumulate, int row, int col, Vec x) {
  if (accumulate) add(x, load(m, row, col));
  store(m, row, col, x);
}

// eachVec spreads a [rows x cols] matrix over the grid's threads.
template <class F>
INLINE void eachVec(int rows, int cols, F f) {
  unsigned across = (unsigned(cols) + LANES - 1) / LANES;
  for (unsigned i = blockIdx.x * THREADS + threadIdx.x; i < rows * across; i += gridDim.x * THREADS) f(i / across, i % across * LANES);
}

// eachWarp spreads n tasks over the grid's warps.
template <class F>
INLINE void eachWarp(int n, F f) {
  for (int i = blockIdx.x * WARPS + warp(); i < n; i += gridDim.x * WARPS) f(i);
}

// inWarp and inBlock spread the columns of one row.
template <class F>
INLINE void inWarp(int cols, F f) {
  for (int col = lane() * LANES; col < cols; col += WARP * LANES) f(col);
}

template <class F>
INLINE void inBlock(int cols, F f) {
  for (int col = threadIdx.x * LANES; col < cols; col += THREADS * LANES) f(col);
}

// laneSum and laneMax reduce over the lanes that differ only in the bits from `from` up to below `to`.
template <int from = 1, int to = WARP>
INLINE float laneSum(float x) {
  _Pragma("unroll") for (int bit = from; bit < to; bit *= 2) x += __shfl_xor_sync(ALL, x, bit);
  return x;
}

template <int from = 1, int to = WARP>
INLINE float laneMax(float x) {
  _Pragma("unroll") for (int bit = from; bit < to; bit *= 2) x = fmaxf(x, __shfl_xor_sync(ALL, x, bit));
  return x;
}

// ofWarps gives each lane the value of one of the block's warps.
INLINE float ofWarps(float x) {
  __shared__ float values[WARPS];
  __syncthreads();
  if (lane() == 0) values[warp()] = x;
  __syncthreads();
  return values[lane() % WARPS];
}

INLINE float blockSum(float x) { return laneSum<1, WARPS>(ofWarps(laneSum(x))); }
INLINE float blockMax(float x) { return laneMax<1, WARPS>(ofWarps(laneMax(x))); }

// Softmax normalises scores in one pass (Milakov and Gimelshein, 2018), and takes the mean of a value under it.
struct Softmax {
  float highest = LOWEST, sum = 0, moment = 0;

  // raise makes room for a score, and returns the factor by which earlier weights shrink.
  INLINE float raise(float score) {
    score = fmaxf(highest, score);
    float shrink = __expf(highest - score);
    highest = score, sum *= shrink, moment *= shrink;
    return shrink;
  }
  INLINE float weigh(float score, float value = 0) {
    float weight = __expf(score - highest);
    sum += weight, moment += weight * value;
    return weight;
  }
  INLINE void joinBlock() { raise(blockMax(highest)), sum = blockSum(sum), moment = blockSum(moment); }
  // normaliser is what to subtract from a score to get its log-probability.
  INLINE float normaliser() const { return highest + logf(sum); }
  INLINE float mean() const { return moment / sum; }
};

// sumRows calls f(row, col, sums) for every Vec, and adds the N sums over rows to the outputs [1 x cols].
// Block (x, y) takes the x-th SUM_COLS of every gridDim.y-th strip of rows, and the last of x's blocks
// to finish adds up their results in order.
template <int N, class F>
INLINE void sumRows(int rows, int cols, const Sums& scratch, const Mat (&outputs)[N], F f) {
  constexpr int ACROSS = SUM_COLS / LANES, STRIP = THREADS / ACROSS, PARTS = THREADS / SUM_COLS;
  __shared__ float tile[STRIP][SUM_COLS + 1];
  __shared__ bool last;
  int tid = threadIdx.x, first = blockIdx.x * SUM_COLS, own = tid % ACROSS * LANES, blocks = gridDim.y;
  Vec sums[N] = {};
  if (first + own < cols) {
    for (int row = blockIdx.y * STRIP + tid / ACROSS; row < rows; row += blocks * STRIP) f(row, first + own, sums);
  }
  if (!outputs[0].at) return;

  auto partial = [&](int n, int block) { return pointer<float>(scratch.partials) + ((blockIdx.x * N + n) * blocks + block) * SUM_COLS + tid % SUM_COLS; };
  auto column = [&](int height) {
    float sum = 0;
    __syncthreads();
    for (int i = 0; i < height && tid < SUM_COLS; i++) sum += tile[i][tid];
    __syncthreads();
    return sum;
  };
  EACH(n, N) {
    EACH(i, LANES) tile[tid / ACROSS][own + i] = sums[n][i];
    if (float sum = column(STRIP); tid < SUM_COLS) *partial(n, blockIdx.y) = sum;
  }
  __threadfence();
  __syncthreads();
  if (tid == 0) last = atomicInc(pointer<unsigned>(scratch.tickets) + blockIdx.x, blocks - 1) == unsigned(blocks - 1);  // which wraps to 0
  __syncthreads();
  if (!last) return;
  __threadfence();
  EACH(n, N) {
    float sum = 0;
    _Pragma("unroll 8") for (int block = tid / SUM_COLS; block < blocks; block += PARTS) sum += __ldcg(partial(n, block));
    tile[tid / SUM_COLS][tid % SUM_COLS] = sum;
    if (sum = column(PARTS); tid < SUM_COLS && first + tid < cols) put(outputs[n], 0, first + tid, get(outputs[n], 0, first + tid) + sum);
  }
}

// Mask draws the same dropout as package cpu: SplitMix64 for a row's key, and MurmurHash3's finaliser for its elements.
struct Mask {
  const Drop& drop;
  Address key = 0;

  static INLINE Address mix(Address x) {
    x += 0x9e3779b97f4a7c15;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
  }
  INLINE explicit Mask(const Drop& d) : drop(d) {
    if (drop.threshold) key = mix(Address(*pointer<unsigned>(drop.seed)) << 32 | drop.stream);
  }
  INLINE void apply(Vec& x, int row, int col) const {
    if (!drop.threshold) return;
    unsigned rowKey = mix(key + row);
    EACH(i, LANES) {
      unsigned h = (col + i) * 0x9e3779b1 ^ rowKey;
      h = (h ^ h >> 16) * 0x85ebca6b;
      h = (h ^ h >> 13) * 0xc2b2ae35;
      x[i] = h >> 1 < drop.threshold ? 0 : x[i] * drop.scale;
    }
  }
  // factor is what becomes of a row when whole rows are dropped.
  INLINE float factor(int row) const { return !drop.threshold ? 1 : unsigned(mix(key + row) >> 33) < drop.threshold ? 0 : drop.scale; }
};

INLINE float sigmoid(float x) { return __fdividef(1, 1 + __expf(fminf(-x, 60))) + (x - x); }  // NaN stays NaN
INLINE float squash(float x) { return 2 * sigmoid(2 * x) - 1; }                                // tanh
