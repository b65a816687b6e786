//go:build tandemcuda

// Command tandem-cuda serves Tandem's neural components on an NVIDIA GPU. The tandem command finds and starts it.
// It is a program of its own because it needs cgo, and cannot start without a driver and a GPU.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/tandem-mt/tandem/nmt/cuda"
	"github.com/tandem-mt/tandem/nmt/kernel"
	"github.com/tandem-mt/tandem/plugins/builtin"
)

func main() {
	gpu := builtin.Accelerator{Probe: cuda.Probe, Open: func() (kernel.Device, error) { return cuda.Open() }}
	if err := gpu.Execute(context.Background(), os.Args[1:], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "tandem-cuda:", err)
		os.Exit(1)
	}
}
