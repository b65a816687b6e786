package nmt

import (
	"errors"
	"fmt"

	"github.com/tandem-mt/tandem/nmt/cpu"
	"github.com/tandem-mt/tandem/nmt/kernel"
	"github.com/tandem-mt/tandem/nmt/network"
)

// newBackend returns a back end on a device, or on the processor if that is nil.
func newBackend(device kernel.Device, kernels, precision string, threads func() int) (kernel.Backend, error) {
	if device != nil {
		return device.New(precision)
	}
	return cpu.New(kernels, cpu.Precision(precision), threads)
}

// checkHardware blames the key, under a prefix, that asks for what a device or this processor lacks.
func checkHardware(onDevice bool, prefix, kernels, precision string) error {
	switch {
	case onDevice && kernels != "auto":
		return &network.SettingError{Key: prefix + "kernels", Reason: "names the processor's instructions, and the device is a GPU"}
	case onDevice && precision == string(cpu.Int8):
		return &network.SettingError{Key: prefix + "precision", Reason: "a GPU has fp32 and bf16, not int8"}
	case onDevice:
		return nil
	}
	if _, err := cpu.New(kernels, cpu.FP32, nil); err != nil {
		return &network.SettingError{Key: prefix + "kernels", Reason: err.Error()}
	}
	if _, err := cpu.New(kernels, cpu.Precision(precision), nil); err != nil {
		return &network.SettingError{Key: prefix + "precision", Reason: err.Error()}
	}
	return nil
}

// lessSearchMemory is the remedy for a device that is too small to translate or score.
const lessSearchMemory = `set decode.precision = "bf16", or use the device "cpu"`

// catch, when deferred, turns the fault of a device into the function's error. If the device was
// full, it adds the remedy, in place of any that it has.
func catch(err *error, remedy string) {
	if cause := recover(); cause != nil {
		*err = kernel.AsFault(cause)
	}
	if fault, ok := errors.AsType[kernel.Fault](*err); ok && errors.Is(fault, kernel.ErrOutOfMemory) {
		*err = fmt.Errorf("%w: %s", fault, remedy)
	}
}
