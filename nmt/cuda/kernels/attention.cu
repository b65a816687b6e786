// Attention of any type and width, multiplicative or additive, without tensor cores. A block takes one
// head of one span, a query at a time, as suits a recurrent model's single wide head.

// Head is one head's share of one span.
struct Head {
  const AttentionArgs& a;
  int span, head, width, query, queries, key, keys;
  float scale;  // of the scores

  INLINE Head(const AttentionArgs& args, int task) : a(args), span(task / a.heads), head(task % a.heads), width(a.q.cols / a.heads) {
    query = integer(a.spans, span, 0), queries = integer(a.spans, span, 1), key = integer(a.spans, span, 2), keys = integer(a.spans, span, 3);
    scale = a.vector.at ? 1 : rsqrtf(width);
  }
  INLINE Mat ofQueries(const Mat& m) const { return view(m, query, queries, head * width, width); }
  INLINE Mat ofKeys(const Mat& m) const { return view(m, key, keys, head * width, width); }
  // seen is how many keys the i-th query sees.
  INLINE int seen(int i) const { return a.causal ? min(i + 1, keys) : keys; }
};

template <class F>
INLINE void eachHead(const AttentionArgs& a, F f) {
  for (int task = blockIdx.x; task < a.spans.rows * a.heads; task += gridDim.x) f(Head(a, task));
}

// Weights holds one query's numbers for up to THREADS keys.
struct Weights { float p[THREADS], d[THREADS]; };

// score writes the scores of n keys to p and, for the gradient, the products of their values with dy to d.
template <bool gradient>
INLINE void score(const Head& h, int i, int first, int n, Weights& w) {
  Mat qs = h.ofQueries(h.a.q), ks = h.ofKeys(h.a.k);
  __syncthreads();
  for (int j = warp(); j < n; j += WARPS) {
    float sum = 0, d = 0;
    inWarp(h.width, [&](int col) {
      Vec q = load(qs, i, col), k = load(ks, first + j, col);
      if (h.a.vector.at) {
        EACH(e, LANES) k[e] = squash(q[e] + k[e]);
        q = load(h.a.vector, 0, col);
      }
      EACH(e, LANES) sum += q[e] * k[e];
      if (gradient) {
        Vec dy = load(h.ofQueries(h.a.y), i, col), v = load(h.ofKeys(h.a.v), first + j, col);
        EACH(e, LANES) d += dy[e] * v[e];
      }
    });
    sum = laneSum(sum), d = gradient ? laneSum(d) : 0;
    if (lane() == 0) w.p[j] = sum * h.scale, w.d[j] = d;
  }
  __syncthreads();
}

// weigh calls use(first, n, w) for the keys of query i, with their probabilities in p and the gradients of their scores in d.
template <bool gradient, class F>
INLINE void weigh(const Head& h, int i, F use) {
  __shared__ Weights w;
  int keys = h.seen(i), tid = threadIdx.x;
  Softmax softmax;
  _Pragma("unroll 1") for (int pass = 0; pass < 2; pass++) {
    for (int first = 0; first < keys; first += THREADS) {
      int n = min(int(THREADS), keys - first);
      if (pass == 0 || keys > THREADS) score<gradient>(h, i, first, n, w);
      if (pass == 0) {
        if (tid < n) softmax.raise(w.p[tid]), softmax.weigh(w.p[tid], w.d[tid]);
        continue;
      }
      if (tid < n) {
        w.p[tid] = __expf(w.p[tid] - softmax.normaliser());
        w.d[tid] = w.p[tid] * (w.d[tid] - softmax.mean()) * h.scale;
      }
      __syncthreads();
      use(first, n, w);
    }
    if (pass == 0) softmax.joinBlock();
  }
}

KERNEL(attention, AttentionArgs, THREADS) {
  eachHead(a, [&](const Head& h) {
    Mat v = h.ofKeys(a.v), y = h.ofQueries(a.y);
    for (int i = 0; i < h.queries; i++) {
      weigh<false>(h, i, [&](int first, int n, const Weights& w) {
        for (int col = threadIdx.x; col < h.width; col += THREADS) {
          float sum = first ? get(y, i, col) : 0;
          _Pragma("unroll 8") for (int j = 0; j < n; j++) sum += w.p[j] * get(v, first + j, col);
          put(y, i, col, sum);
        }
      });
    }
  });
}

KERNEL(attentionGrad, AttentionGradArgs, THREADS) {
  const AttentionArgs& f = a.forward;
  bool additive = f.vector.at;
  eachHead(f, [&](const Head& h) {
    Mat qs = h.ofQueries(f.q), ks = h.ofKeys(f.k), dq = h.ofQueries(a.dq.m);
    int across = (h.width + LANES - 1) / LANES;
    for (int i = 0; i < h.queries; i++) {
      weigh<true>(h, i, [&](int first, int n, const Weights& w) {
        for (int col = threadIdx.x; col < h.width; col += THREADS) {
          float q = get(qs, i, col), sum = 0, dVector = 0;
          _Pragma("unroll 8") for (int j = 0; j < n; j++) {
            float k = get(ks, first + j, col);
            if (additive) {
              float hidden = squash(q + k);
              dVector += w.d[j] * hidden, k = 1 - hidden * hidden;
            }
            sum += w.d[j] * k;
          }
          if (additive) {
            sum *= get(f.vector, 0, col);
            put(a.scratch, h.span, col, dVector + (i || first ? get(a.scratch, h.span, col) : 0));
          }
          put(dq, i, col, sum + (a.dq.accumulate || first ? get(dq, i, col) : 0));
        }
        for (int task = threadIdx.x; task < n * across; task += THREADS) {
          int j = task / across, col = task % across * LANES, key = first + j;
          Vec dk = load(qs, i, col), dv = load(h.ofQueries(f.y), i, col);
          if (additive) {
            Vec k = load(ks, key, col), vector = load(f.vector, 0, col);
            EACH(e, LANES) {
              float hidden = squash(dk[e] + k[e]);
              dk[e] = vector[e] * (1 - hidden * hidden);
            }
          }
          EACH(e, LANES) dk[e] *= w.d[j], dv[e] *= w.p[j];
          bool begun = i > (f.causal ? key : 0);
          deliver(h.ofKeys(a.dk.m), a.dk.accumulate || begun, key, col, dk);
          deliver(h.ofKeys(a.dv.m), a.dv.accumulate || begun, key, col, dv);
        }
      });
    }
  });
}
