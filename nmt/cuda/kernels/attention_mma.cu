// Attention in bf16 on tensor cores, in tiles whose weights are recomputed and never stored (Dao et al.,
// "FlashAttention", 2022). Sentences are short, so a warp works on 16 rows in registers alone, and a block
// takes one head of one span. A product may sum in any order, so a lane loads 8 neighbours at once and
// mma reads them as the columns that it expects.

constexpr int TILE_ROWS = 16, TILE_COLS = 64;

// Tile is [16 x 64] of bf16. With g and t as for mma, pairs[h] has columns 8t to 8t+7 of row g + 8h, then the same 32 further on.
struct Tile { unsigned pairs[2][8]; };

// Totals is a Tile of fp32: c[p] has pairs[0][p], then pairs[1][p].
struct Totals { float c[8][4]; };

// Scores is [16 x 16]: c[half][e] is in row(e) and col(half, e).
struct Scores {
  float c[2][4];
  static INLINE int row(int e) { return lane() / 4 + e / 2 * 8; }
  static INLINE int col(int half, int e) { return half * 8 + lane() % 4 * 2 + e % 2; }
};

// tile has zeros beyond m's edges.
INLINE Tile tile(const Mat& m, int row, int col) {
  Tile x;
  EACH(h, 2) EACH(part, 2) {
    int i = row + Scores::row(2 * h), j = col + part * 32 + lane() % 4 * LANES;
    uint4 bits = i < m.rows && j < m.cols ? *pointer<uint4>(address(m, i, j)) : uint4{};
    unsigned* to = x.pairs[h] + 4 * part;
    to[0] = bits.x, to[1] = bits.y, to[2] = bits.z, to[3] = bits.w;
  }
  return x;
}

INLINE void deliverTile(const Mat& m, bool accumulate, int row, int col, const Totals& x) {
  EACH(h, 2) EACH(part, 2) {
    int i = row + Scores::row(2 * h), j = col + part * 32 + lane() % 4 * LANES;
    Vec v;
    EACH(e, LANES) v[e] = x.c[4 * part + e / 2][2 * h + e % 2];
    if (i < m.rows && j < m.cols) deliver(m, accumulate, i, j, v);
  }
}

// dots is 16 rows of x times the transpose of 16 rows of y.
INLINE Scores dots(const Mat& x, int xRow, const Mat& y, int yRow) {
  Scores s = {};
  _Pragma("unroll 1") for (int col = 0; col < x.cols; col += TILE_COLS) {
    Tile a = tile(x, xRow, col), b = tile(y, yRow, col);
    EACH(k, 4) EACH(half, 2) {
      mma(s.c[half], {a.pairs[0][2 * k], a.pairs[1][2 * k], a.pairs[0][2 * k + 1], a.pairs[1][2 * k + 1]}, b.pairs[half][2 * k], b.pairs[half][2 * k + 1]);
    }
  }
  return s;
}

// mix adds weights times y to sum.
INLINE void mix(Totals& sum, const Scores& weights, const Tile& y) {
  auto pair = [&](int half, int e) { return pack(weights.c[half][e], weights.c[half][e + 1]); };
  unsigned a[4] = {pair(0, 0), pair(0, 2), pair(1, 0), pair(1, 2)};
  EACH(p, 8) mma(sum.c[p], a, transpose(y.pairs[0][p]), transpose(y.pairs[1][p]));
}

// eachTile spreads the tiles of a head's [rows x width] over the block's warps.
template <class F>
INLINE void eachTile(const Head& h, int rows, F f) {
  int slices = (h.width + TILE_COLS - 1) / TILE_COLS;
  for (int task = warp(); task / slices * TILE_ROWS < rows; task += MMA_THREADS / WARP) f(task / slices * TILE_ROWS, task % slices * TILE_COLS);
}

// masked returns the scores of 16 queries for 16 keys, and LOWEST where they do not see them.
INLINE Scores masked(const Head& h, int query, int key) {
  Scores s = dots(h.ofQueries(h.a.q), query, h.ofKeys(h.a.k), key);
  EACH(half, 2) EACH(e, 4) s.c[half][e] = key + Scores::col(half, e) < h.seen(query + Scores::row(e)) ? s.c[half][e] * h.scale : LOWEST;
  return s;
}

// highest is the largest score in the lane's row g + 8r.
INLINE float highest(const Scores& s, int r) {
  return laneMax<1, 4>(fmaxf(fmaxf(s.c[0][2 * r], s.c[0][2 * r + 1]), fmaxf(s.c[1][2 * r], s.c[1][2 * r + 1])));
}

KERNEL(attentionMMA, AttentionArgs, MMA_THREADS) {
  eachHead(a, [&](const Head& h) {
    eachTile(h, h.queries, [&](int query, int col) {
      Softmax softmax[2];
      Totals y = {};
      for (int key = 0; key < h.seen(query + TILE_ROWS - 1); key += TILE_ROWS) {
        Tile v = tile(h.ofKeys(a.v), key, col);
        Scores s = masked(h, query, key);
        float shrink[2] = {softmax[0].raise(highest(s, 0)), softmax[1].raise(highest(s, 1))};
        EACH(half, 2) EACH(e, 4) s.c[half][e] = softmax[e / 2].weigh(s.c[half][e]);
        EACH(p, 8) EACH(e, 4) y.c[p][e] *= shrink[e / 2];
        mix(y, s, v);
      }
      float share[2] = {1 / laneSum<1, 4>(softmax[0].sum), 1 / laneSum<1, 4>(softmax[1].sum)};
      EACH(p, 8) EACH(e, 4) y.c[p][e] *= share[e / 2];
      deliverTile(h.ofQueries(a.y), false, query, col, y);
    });
  });
}

// The queries' gradients come first, and leave each query's normaliser and mean of dy · v in scratch for
// the keys'. Every tile of a gradient is then written once.
KERNEL(attentionGradMMA, AttentionGradArgs, MMA_THREADS) {
  const AttentionArgs& f = a.forward;
  eachHead(f, [&](const Head& h) {
    Mat q = h.ofQueries(f.q), k = h.ofKeys(f.k), v = h.ofKeys(f.v), dy = h.ofQueries(f.y);
    auto notes = [&](int query) { return pointer<float2>(address(a.scratch, h.query + query, 2 * h.head)); };
    eachTile(h, h.queries, [&](int query, int col) {
      int keys = h.seen(query + TILE_ROWS - 1);
      Softmax softmax[2];
      for (int key = 0; key < keys; key += TILE_ROWS) {
        Scores s = masked(h, query, key), d = dots(dy, query, v, key);
        EACH(r, 2) softmax[r].raise(highest(s, r));
        EACH(half, 2) EACH(e, 4) softmax[e / 2].weigh(s.c[half][e], d.c[half][e]);
      }
      float2 note[2];
      EACH(r, 2) {
        softmax[r].sum = laneSum<1, 4>(softmax[r].sum), softmax[r].moment = laneSum<1, 4>(softmax[r].moment);
        note[r] = {softmax[r].normaliser(), softmax[r].mean()};
        if (int i = query + Scores::row(2 * r); col == 0 && lane() % 4 == 0 && i < h.queries) *notes(i) = note[r];
      }
      Totals dq = {};
      for (int key = 0; key < keys; key += TILE_ROWS) {
        Scores s = masked(h, query, key), d = dots(dy, query, v, key);
        EACH(half, 2) EACH(e, 4) d.c[half][e] = __expf(s.c[half][e] - note[e / 2].x) * (d.c[half][e] - note[e / 2].y) * h.scale;
        mix(dq, d, tile(k, key, col));
      }
      deliverTile(h.ofQueries(a.dq.m), a.dq.accumulate, query, col, dq);
    });
    __syncthreads();
    eachTile(h, h.keys, [&](int key, int col) {
      Totals dk = {}, dv = {};
      for (int query = f.causal ? key : 0; query < h.queries; query += TILE_ROWS) {
        Scores p = dots(k, key, q, query), d = dots(v, key, dy, query);  // a row for each key
        EACH(half, 2) EACH(e, 4) {
          int i = query + Scores::col(half, e);
          bool sees = i < h.queries && key + Scores::row(e) < h.seen(i);
          float2 note = sees ? *notes(i) : float2{};
          p.c[half][e] = sees ? __expf(p.c[half][e] * h.scale - note.x) : 0;
          d.c[half][e] = p.c[half][e] * (d.c[half][e] - note.y) * h.scale;
        }
        mix(dv, p, tile(dy, query, col));
        mix(dk, d, tile(q, query, col));
      }
      deliverTile(h.ofKeys(a.dk.m), a.dk.accumulate, key, col, dk);
      deliverTile(h.ofKeys(a.dv.m), a.dv.accumulate, key, col, dv);
    });
  });
}
