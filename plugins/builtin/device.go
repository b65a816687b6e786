package builtin

import (
	"errors"
	"slices"

	"github.com/tandem-mt/tandem/nmt"
	"github.com/tandem-mt/tandem/nmt/kernel"
	"github.com/tandem-mt/tandem/plugins/sdk"
)

const (
	deviceKey = "device"

	autoDevice = "auto"
	cpuDevice  = "cpu"
	cudaDevice = "cuda"
)

// gpu opens a program's device when it is first called. It is nil in a program without one.
type gpu func() (kernel.Device, error)

// neuralComponents returns the components that can work on a GPU, and the losses that they compute.
func neuralComponents(open gpu) (engines, nativeLosses, filters []sdk.Component) {
	d := autoDevices(open)
	return slices.Concat([]sdk.Component{neural(d), ensembleComponent(d)}, hybrids(d)), losses(), []sdk.Component{dualComponent(open)}
}

// device returns the device that a step was planned for. Nil is the processor.
func (open gpu) device(name string) (kernel.Device, error) {
	if name != cudaDevice {
		return nil, nil
	} else if open == nil {
		return nil, errors.New(`the device "cuda" needs the program tandem-cuda`)
	}
	return open()
}

// openModel loads a model folder for work on a device.
func (open gpu) openModel(dir, device string) (*nmt.Model, error) {
	model, err := nmt.Open(dir)
	if err != nil {
		return nil, err
	}
	opened, err := open.device(device)
	return model.On(opened), err
}

// devices holds the keys that say where an engine works. [NewService] settles them before the engine sees them.
type devices struct {
	Device string       `toml:"device" choices:"auto,cpu,cuda" help:"where the neural model works; auto takes a GPU if tandem-cuda is installed and finds one"`
	Search searchDevice `toml:"decode"`

	gpu gpu
}

type searchDevice struct {
	Device string `toml:"device" choices:"auto,cpu,cuda" help:"where the neural model translates; auto follows a system's device, and otherwise takes a GPU if there is one"`
}

func autoDevices(open gpu) devices {
	return devices{Device: autoDevice, Search: searchDevice{autoDevice}, gpu: open}
}

// neuralOptions are settings that a processor and a GPU each take only some values of.
type neuralOptions interface {
	Check() error
	CheckOnDevice() error
}

func checkOn(device string, options neuralOptions) error {
	if device == cudaDevice {
		return blameSetting(options.CheckOnDevice())
	}
	return blameSetting(options.Check())
}
