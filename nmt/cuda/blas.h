// What is used of cuBLAS and cuBLASLt, after their headers, which the build does not need.
// They are column-major, so they compute the transpose: Cᵀ = Bᵀ Aᵀ.
#pragma once
#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>

#include "args.h"

enum { R_32F = 0, R_16BF = 14, COMPUTE_32F = 68, GEMM_DEFAULT = -1, DISALLOW_REDUCED_PRECISION_REDUCTION = 16, NOT_SUPPORTED = 15 };
enum { DESC_TRANSA = 3, DESC_EPILOGUE = 7, DESC_BIAS_POINTER = 8, EPILOGUE_DEFAULT = 1, EPILOGUE_RELU = 2, EPILOGUE_BIAS = 4 };
enum { PREF_MAX_WORKSPACE_BYTES = 1, PREF_REDUCTION_SCHEME_MASK = 3, PREF_MIN_ALIGNMENT_A = 5, PREF_MIN_ALIGNMENT_D = 8, REDUCTION_IN_COMPUTE_TYPE = 2 };
enum { WORKSPACE_BYTES = 32 << 20 };  // what the manual recommends for Hopper

typedef struct { uint64_t algorithm[8]; size_t workspace; int state; float waves; int reserved[4]; } Heuristic;

typedef struct {
  int (*cublasCreate_v2)(void**);
  int (*cublasSetStream_v2)(void*, void*);
  int (*cublasSetWorkspace_v2)(void*, Address, size_t);
  int (*cublasSetMathMode)(void*, int);
  int (*cublasGemmEx)(void*, int, int, int, int, int, const void*, Address, int, int, Address, int, int, const void*, Address, int, int, int, int);
  int (*cublasLtMatmulDescCreate)(void**, int, int);
  int (*cublasLtMatmulDescSetAttribute)(void*, int, const void*, size_t);
  int (*cublasLtMatmulDescDestroy)(void*);
  int (*cublasLtMatrixLayoutCreate)(void**, int, uint64_t, uint64_t, int64_t);
  int (*cublasLtMatrixLayoutDestroy)(void*);
  int (*cublasLtMatmulPreferenceCreate)(void**);
  int (*cublasLtMatmulPreferenceSetAttribute)(void*, int, const void*, size_t);
  int (*cublasLtMatmulAlgoGetHeuristic)(void*, void*, void*, void*, void*, void*, void*, int, Heuristic*, int*);
  int (*cublasLtMatmul)(void*, void*, const void*, Address, void*, Address, void*, const void*, Address, void*, Address, void*, const void*, Address, size_t, void*);
  // Of each branch. A handle of cuBLAS serves cuBLASLt too.
  void *handles[2], *streams[2], *preferences[2];
  Address workspaces[2];
} BLAS;

#define BIND(name) (*(void**)&b->name = dlsym(library, #name))
#define TRY(name, ...) (status = status ? status : b->name(__VA_ARGS__))

// A search in cuBLAS also finds the functions of cuBLASLt, which it depends on.
static int bindBLAS(BLAS* b, const char* file) {
  void* library = dlopen(file, RTLD_LAZY);
  return library && BIND(cublasCreate_v2) && BIND(cublasSetStream_v2) && BIND(cublasSetWorkspace_v2) && BIND(cublasSetMathMode) && BIND(cublasGemmEx) &&
         BIND(cublasLtMatmulDescCreate) && BIND(cublasLtMatmulDescSetAttribute) && BIND(cublasLtMatmulDescDestroy) && BIND(cublasLtMatrixLayoutCreate) &&
         BIND(cublasLtMatrixLayoutDestroy) && BIND(cublasLtMatmulPreferenceCreate) && BIND(cublasLtMatmulPreferenceSetAttribute) &&
         BIND(cublasLtMatmulAlgoGetHeuristic) && BIND(cublasLtMatmul);
}

static int startBLAS(BLAS* b, int on, void* stream, Address workspace) {
  int status = 0;
  uint64_t size = WORKSPACE_BYTES;
  uint32_t reduction = REDUCTION_IN_COMPUTE_TYPE, alignment = 16;
  b->streams[on] = stream, b->workspaces[on] = workspace;
  TRY(cublasCreate_v2, &b->handles[on]);
  TRY(cublasSetStream_v2, b->handles[on], stream);
  TRY(cublasSetWorkspace_v2, b->handles[on], workspace, size);  // after the stream, whose change would drop it
  TRY(cublasSetMathMode, b->handles[on], DISALLOW_REDUCED_PRECISION_REDUCTION);
  TRY(cublasLtMatmulPreferenceCreate, &b->preferences[on]);
  TRY(cublasLtMatmulPreferenceSetAttribute, b->preferences[on], PREF_MAX_WORKSPACE_BYTES, &size, sizeof size);
  TRY(cublasLtMatmulPreferenceSetAttribute, b->preferences[on], PREF_REDUCTION_SCHEME_MASK, &reduction, sizeof reduction);
  for (int operand = PREF_MIN_ALIGNMENT_A; operand <= PREF_MIN_ALIGNMENT_D; operand++) {
    TRY(cublasLtMatmulPreferenceSetAttribute, b->preferences[on], operand, &alignment, sizeof alignment);
  }
  return status;
}

static int multiply(const BLAS* b, int on, const Gemm* g) {
  float one = 1, beta = g->accumulate || g->residual;
  int in = g->narrowIn ? R_16BF : R_32F, out = g->narrowOut ? R_16BF : R_32F, transA = g->transA, transB = g->transB;
  if (!g->bias && !g->residual) {
    return b->cublasGemmEx(b->handles[on], transB, transA, g->n, g->m, g->k, &one, g->b, in, g->ldb, g->a, in, g->lda, &beta, g->c, out, g->ldc, COMPUTE_32F, GEMM_DEFAULT);
  }
  int status = 0, found = 0;
  uint32_t epilogue = !g->bias ? EPILOGUE_DEFAULT : g->relu ? EPILOGUE_BIAS | EPILOGUE_RELU : EPILOGUE_BIAS;
  void *product = NULL, *layouts[4] = {};
  Heuristic best;
  TRY(cublasLtMatmulDescCreate, &product, COMPUTE_32F, R_32F);
  TRY(cublasLtMatmulDescSetAttribute, product, DESC_TRANSA, &transB, sizeof transB);
  TRY(cublasLtMatmulDescSetAttribute, product, DESC_EPILOGUE, &epilogue, sizeof epilogue);
  TRY(cublasLtMatmulDescSetAttribute, product, DESC_BIAS_POINTER, &g->bias, sizeof g->bias);
  TRY(cublasLtMatrixLayoutCreate, &layouts[0], in, transB ? g->k : g->n, transB ? g->n : g->k, g->ldb);
  TRY(cublasLtMatrixLayoutCreate, &layouts[1], in, g->k, g->m, g->lda);
  TRY(cublasLtMatrixLayoutCreate, &layouts[2], out, g->n, g->m, g->residual ? g->ldResidual : g->ldc);
  TRY(cublasLtMatrixLayoutCreate, &layouts[3], out, g->n, g->m, g->ldc);
  TRY(cublasLtMatmulAlgoGetHeuristic, b->handles[on], product, layouts[0], layouts[1], layouts[2], layouts[3], b->preferences[on], 1, &best, &found);
  if (!status && !found) status = NOT_SUPPORTED;
  TRY(cublasLtMatmul, b->handles[on], product, &one, g->b, layouts[0], g->a, layouts[1], &beta, g->residual ? g->residual : g->c, layouts[2], g->c, layouts[3],
      best.algorithm, b->workspaces[on], WORKSPACE_BYTES, b->streams[on]);
  for (int i = 0; i < 4 && layouts[i]; i++) b->cublasLtMatrixLayoutDestroy(layouts[i]);
  if (product) b->cublasLtMatmulDescDestroy(product);
  return status;
}
