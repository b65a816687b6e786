//go:build !tandemcuda

package testbed

import (
	"testing"

	"github.com/tandem-mt/tandem/nmt/kernel"
)

// Device returns nil, which stands for the processor.
func Device(*testing.T) kernel.Device { return nil }
