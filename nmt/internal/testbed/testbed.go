// Package testbed runs one test on every back end: the processor's instruction sets or, with the build tag tandemcuda, the GPU.
package testbed

import (
	"testing"

	"github.com/tandem-mt/tandem/nmt/cpu"
	"github.com/tandem-mt/tandem/nmt/kernel"
)

// Each runs test on the back ends that have a precision.
func Each(t *testing.T, precision string, test func(*testing.T, kernel.Backend)) {
	sets := cpu.InstructionSets()
	if Device(t) != nil {
		sets = []string{"gpu"}
	}
	for _, set := range sets {
		t.Run(set, func(t *testing.T) { test(t, open(t, set, precision)) })
	}
}

// Fastest returns one back end.
func Fastest(t *testing.T, precision string) kernel.Backend { return open(t, "auto", precision) }

func open(t *testing.T, set, precision string) (backend kernel.Backend) {
	var err error
	if device := Device(t); device != nil {
		backend, err = device.New(precision)
	} else {
		backend, err = cpu.New(set, cpu.Precision(precision), func() int { return 3 })
	}
	if err != nil && precision == "fp32" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
	return backend
}
