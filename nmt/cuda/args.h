// The arguments of the kernels, as Go writes them and the GPU reads them. What they mean is in package kernel.
#pragma once

enum {
  THREADS = 256,           // in a block
  MMA_THREADS = 64,        // in a block of attention on tensor cores
  LANES = 8,               // elements that a thread moves at once
  SUM_COLS = 64,           // columns that a block sums
  MAX_TERMS = 8,           // of a cross-entropy
  ARGUMENT_BYTES = 60 << 10,  // of the kernels between two flushes; constant memory has 64 KiB
};

typedef unsigned long long Address;

// Mat is a row-major matrix. It is left out if at is 0.
typedef struct {
  Address at;
  int rows, cols, stride;
  short narrow;   // bf16, and not 32 bits
  short aligned;  // every row starts on 16 bytes
} Mat;

// Grad is an output that is overwritten or added to.
typedef struct { Mat m; int accumulate; } Grad;

// Drop is dropout, unless threshold is 0.
typedef struct { Address seed; unsigned stream, threshold; float scale; } Drop;

// Sums is the scratch of a sum over rows: a partial sum for each block, and a count of the finished blocks for each SUM_COLS.
typedef struct { Address partials, tickets; } Sums;

// Gemm is a product for cuBLAS: c [m x n] = a b, or c += a b. A bias or a residual, of c's type, is added on the way,
// and only then may relu be set. It is all zeros in the command of a kernel, and has no padding.
typedef struct {
  Address a, b, c, bias, residual;
  int m, n, k, lda, ldb, ldc, ldResidual, accumulate, relu;
  char transA, transB, narrowIn, narrowOut;
} Gemm;

// Piece is a part of an upload.
typedef struct { Address to, from; int words; } Piece;

typedef struct { Address pieces; int count; } UploadArgs;
// A launch has one of these for each blockIdx.y. Without src it writes zeros.
typedef struct { Grad dst; Mat src, gather, scatter; int rows, cols; } CopyArgs;
typedef struct { Mat m; float factor; } ScaleArgs;

typedef struct { Mat c, bias, residual; Drop drop; int relu; } EpilogueArgs;
typedef struct { Mat y, dy, dx, dBias; Drop drop; int relu; Sums sums; } EpilogueGradArgs;
typedef struct { Mat x, y; Grad dx; Drop drop; int f; } ActivateArgs;  // y is dy for the gradient
typedef struct { Mat tokens, positions, table, encodings, y; Drop drop, words; float scale; } EmbedArgs;  // likewise

// NormArgs first completes x by its epilogue, if that has a c.
typedef struct { EpilogueArgs epilogue; Mat x, gain, bias, y; float epsilon; } NormArgs;
typedef struct { Mat x, gain, dy, moments, dGain, dBias; Grad dx; float epsilon; Sums sums; } NormGradArgs;

typedef struct { Mat q, k, v, spans, vector, y; int heads, causal; } AttentionArgs;  // spans is the history of cached attention
// Of scratch, tensor cores use [queries x 2 heads], and additive attention [spans x width].
typedef struct { AttentionArgs forward; Grad dq, dk, dv; Mat scratch; } AttentionGradArgs;  // forward.y is dy

typedef struct { Mat gates, previous, hidden, cell; } LSTMArgs;
typedef struct { LSTMArgs forward; Mat dHidden, dCell, dGates, dPrevious; } LSTMGradArgs;
typedef struct { Mat input, recurrent, previous, hidden; } GRUArgs;
typedef struct { GRUArgs forward; Mat dHidden, dInput, dRecurrent; Grad dPrevious; } GRUGradArgs;

// Logits are values plus bias, which may be left out.
typedef struct { Mat values, bias; } Logits;
typedef struct { Logits logits; Mat tokens, out; } RankArgs;
typedef struct { Logits logits; Mat gold, shares, losses, terms[MAX_TERMS]; int count, teachers; } CrossEntropyArgs;  // a bit for each teacher

typedef struct { Mat weights, anchor, importance, grad, partials; float scale; } PenaltyArgs;
typedef struct { Mat m, partials; float factor; } TotalArgs;
typedef struct { Mat weights, narrow, grad, average, first, second, schedule; float forget1, forget2; } UpdateArgs;
