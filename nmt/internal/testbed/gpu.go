//go:build tandemcuda

package testbed

import (
	"sync"
	"testing"

	"github.com/tandem-mt/tandem/nmt/cuda"
	"github.com/tandem-mt/tandem/nmt/kernel"
)

var gpu = sync.OnceValues(cuda.Open)

// Device returns the GPU, which the tests of a process share.
func Device(t *testing.T) kernel.Device {
	device, err := gpu()
	if err != nil {
		t.Fatal(err)
	}
	return device
}
