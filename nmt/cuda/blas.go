//go:build tandemcuda

package cuda

// cuBLAS is loaded when the program runs, so that one build serves CUDA 12 and 13. gorgonia.org/cu/blas has no product in bf16.

/*
#cgo LDFLAGS: -ldl
#include <stdlib.h>
#include "blas.h"
*/
import "C"

import (
	"fmt"
	"strings"
	"unsafe"

	"gorgonia.org/cu"
)

const oldestCUDA = 12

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

// start gives each branch a handle and a workspace of its own, as they run at the same time.
func (b *blas) start(streams [2]cu.Stream) error {
	for on, stream := range streams {
		workspace, err := cu.MemAlloc(C.WORKSPACE_BYTES)
		if err == nil {
			err = blasError(C.startBLAS(&b.c, C.int(on), unsafe.Pointer(stream.C()), C.Address(workspace)))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *blas) multiply(on branch, g *C.Gemm) error { return blasError(C.multiply(&b.c, C.int(on), g)) }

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
