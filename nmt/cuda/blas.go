//go:build tandemcuda

package cuda

// cuBLAS is loaded when the program runs, so that one build serves CUDA 12 and 13. gorgonia.org/cu/blas has no product in bf16.

/*
#cgo LDFLAGS: -ldl
#include <dlfcn.h>
#include <stdlib.h>
#include "args.h"

// From cublas_api.h and library_types.h.
enum { R_32F = 0, R_16BF = 14, COMPUTE_32F = 68, GEMM_DEFAULT = -1, DISALLOW_REDUCED_PRECISION_REDUCTION = 16 };

typedef struct {
  int (*create)(void**);
  int (*setStream)(void*, void*);
  int (*setWorkspace)(void*, Address, size_t);
  int (*setMathMode)(void*, int);
  int (*gemm)(void*, int, int, int, int, int, const void*, Address, int, int, Address, int, int, const void*, Address, int, int, int, int);
  void* handle;
} BLAS;

static int bindBLAS(BLAS* b, const char* name) {
  void* library = dlopen(name, RTLD_LAZY);
  return library && (b->create = dlsym(library, "cublasCreate_v2")) && (b->setStream = dlsym(library, "cublasSetStream_v2")) &&
         (b->setWorkspace = dlsym(library, "cublasSetWorkspace_v2")) && (b->setMathMode = dlsym(library, "cublasSetMathMode")) &&
         (b->gemm = dlsym(library, "cublasGemmEx"));
}

// The workspace comes after the stream, whose change would drop it.
static int startBLAS(BLAS* b, void* stream, Address workspace, size_t size) {
  int status = b->create(&b->handle);
  if (!status) status = b->setStream(b->handle, stream);
  if (!status) status = b->setWorkspace(b->handle, workspace, size);
  return status ? status : b->setMathMode(b->handle, DISALLOW_REDUCED_PRECISION_REDUCTION);
}

// cuBLAS is column-major, so it computes the transpose: Cᵀ = Bᵀ Aᵀ.
static int multiply(const BLAS* blas, const Gemm* g) {
  float one = 1, beta = g->accumulate;
  int in = g->narrowIn ? R_16BF : R_32F, out = g->narrowOut ? R_16BF : R_32F;
  return blas->gemm(blas->handle, g->transB, g->transA, g->n, g->m, g->k, &one, g->b, in, g->ldb, g->a, in, g->lda, &beta, g->c, out, g->ldc,
                    COMPUTE_32F, GEMM_DEFAULT);
}
*/
import "C"

import (
	"fmt"
	"strings"
	"unsafe"

	"gorgonia.org/cu"
)

const (
	oldestCUDA = 12
	// workspaceBytes is what cuBLAS's manual recommends for Hopper.
	workspaceBytes = 32 << 20
)

type blas struct{ c C.BLAS }

// loadBLAS finds the newest cuBLAS that the driver can run.
func loadBLAS() (*blas, error) {
	b, tried := new(blas), []string(nil)
	for major := cu.Version() / 1000; major >= oldestCUDA; major-- {
		tried = append(tried, fmt.Sprint("libcublas.so.", major))
		name := C.CString(tried[len(tried)-1])
		found := C.bindBLAS(&b.c, name)
		if C.free(unsafe.Pointer(name)); found != 0 {
			return b, nil
		}
	}
	if tried == nil {
		return nil, fmt.Errorf("the driver is older than CUDA %d", oldestCUDA)
	}
	return nil, fmt.Errorf("cannot load %s: add its folder to LD_LIBRARY_PATH", strings.Join(tried, " or "))
}

func (b *blas) start(stream cu.Stream) error {
	workspace, err := cu.MemAlloc(workspaceBytes)
	if err != nil {
		return err
	}
	return blasError(C.startBLAS(&b.c, unsafe.Pointer(stream.C()), C.Address(workspace), workspaceBytes))
}

func (b *blas) multiply(g *C.Gemm) error { return blasError(C.multiply(&b.c, g)) }

func blasError(status C.int) error {
	const allocFailed = 3
	switch status {
	case 0:
		return nil
	case allocFailed:
		return fmt.Errorf("cuBLAS: %w", cu.OutOfMemory)
	}
	return fmt.Errorf("cuBLAS: status %d", status)
}
