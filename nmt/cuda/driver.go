//go:build tandemcuda

package cuda

// What gorgonia.org/cu lacks of the driver: pinned memory, and capturing and launching graphs.

/*
#cgo LDFLAGS: -lcuda
#include <cuda.h>
*/
import "C"

import (
	"fmt"
	"unsafe"

	"gorgonia.org/cu"
)

func driverError(call string, result C.CUresult) error {
	switch result {
	case C.CUDA_SUCCESS:
		return nil
	case C.CUDA_ERROR_OUT_OF_MEMORY:
		return fmt.Errorf("%s: %w", call, cu.OutOfMemory)
	}
	return fmt.Errorf("%s: error %d", call, result)
}

// allocPinned returns host memory that kernels reach at the same address.
func allocPinned(size int) ([]byte, error) {
	var at unsafe.Pointer
	if err := driverError("cuMemHostAlloc", C.cuMemHostAlloc(&at, C.size_t(size), C.CU_MEMHOSTALLOC_DEVICEMAP)); err != nil {
		return nil, err
	}
	return unsafe.Slice((*byte)(at), size), nil
}

func streamHandle(stream cu.Stream) C.CUstream { return C.CUstream(unsafe.Pointer(stream.C())) }

// graph is launches that are ready to be repeated.
type graph struct{ exec C.CUgraphExec }

// capture makes a graph of what issue puts on a stream, and runs none of it.
func capture(stream cu.Stream, issue func() error) (*graph, error) {
	if err := driverError("cuStreamBeginCapture", C.cuStreamBeginCapture(streamHandle(stream), C.CU_STREAM_CAPTURE_MODE_RELAXED)); err != nil {
		return nil, err
	}
	var template C.CUgraph
	issued := issue()
	if err := driverError("cuStreamEndCapture", C.cuStreamEndCapture(streamHandle(stream), &template)); err == nil {
		defer C.cuGraphDestroy(template)
	} else if issued == nil {
		return nil, err
	}
	if issued != nil {
		return nil, issued
	}
	g := new(graph)
	return g, driverError("cuGraphInstantiate", C.cuGraphInstantiateWithFlags(&g.exec, template, 0))
}

func (g *graph) launch(stream cu.Stream) error {
	return driverError("cuGraphLaunch", C.cuGraphLaunch(g.exec, streamHandle(stream)))
}

func (g *graph) destroy() error {
	return driverError("cuGraphExecDestroy", C.cuGraphExecDestroy(g.exec))
}
