package builtin

// The side of tandem: it chooses the device of each step, and hands what is for a GPU to tandem-cuda.

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	"github.com/tandem-mt/tandem/core/launcher"
	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/plugins/sdk"
)

const (
	// driverMemory is about what the driver, a context and cuBLAS take of the main memory.
	driverMemory = 1 << 30
	// feedingThreads keep a GPU supplied with batches. A hybrid also runs a phrase-based search.
	feedingThreads, hybridThreads = 2, 16
)

// NewCUDA returns what finds the tandem-cuda that fits this program. notify hears which device "auto" chose.
func NewCUDA(notify func(message string)) *launcher.CUDA {
	return &launcher.CUDA{Fingerprint: fingerprint, Notify: notify}
}

// NewService offers [Components] with their devices settled. It is not safe for concurrent use.
func NewService(cuda *launcher.CUDA) protocol.Service {
	return placer{sdk.NewService(Components()...), cuda}
}

type placer struct {
	protocol.Service
	cuda *launcher.CUDA
}

// ChoosesGPU reports whether the work that the options under a prefix describe goes to a GPU.
// The prefix is "" or "decode.". A GPU that is demanded and cannot be had is an [*sdk.OptionError].
func ChoosesGPU(ctx context.Context, cuda *launcher.CUDA, options protocol.Values, prefix string) (bool, error) {
	key := prefix + deviceKey
	if options[key] == autoDevice && options[deviceKey] != nil {
		key = deviceKey
	}
	setting, cpuOnly := cpuSetting(options, prefix)
	switch device := options[key]; {
	case device == autoDevice && setting != "":
		return cuda.Prefer(ctx, setting+" = "+cpuOnly), nil
	case device == autoDevice:
		return cuda.Prefer(ctx, ""), ctx.Err()
	case device != cudaDevice:
		return false, nil
	case setting != "":
		return false, &sdk.OptionError{Key: setting, Reason: fmt.Sprintf("%s, and %s is %q; change it, or set %s to %q", cpuOnly, key, device, prefix+deviceKey, cpuDevice)}
	}
	if err := cuda.Require(ctx); err != nil {
		return false, cmp.Or[error](ctx.Err(), &sdk.OptionError{Key: key, Reason: fmt.Sprintf("%q needs a GPU, and %v", cudaDevice, err)})
	}
	return true, nil
}

// cpuSetting returns a key under a prefix whose value no GPU takes, and says so. Both are empty if there is none.
func cpuSetting(options protocol.Values, prefix string) (key, reason string) {
	switch kernels := options[prefix+"kernels"]; {
	case kernels != nil && kernels != "auto":
		key = prefix + "kernels"
	case options[prefix+"precision"] == "int8":
		key = prefix + "precision"
	case prefix == protocol.DecodePrefix && options[prefix+"shortlist"] == true:
		key = prefix + "shortlist"
	default:
		return "", ""
	}
	return key, protocol.Format(options[key]) + " is for the CPU alone"
}

// settle returns the options with the device that each of its keys comes to.
func (p placer) settle(ctx context.Context, options protocol.Values) (protocol.Values, error) {
	settled := maps.Clone(options)
	for _, prefix := range []string{"", protocol.DecodePrefix} {
		if options[prefix+deviceKey] == nil {
			continue
		}
		onGPU, err := ChoosesGPU(ctx, p.cuda, options, prefix)
		if err != nil {
			return nil, err
		}
		if settled[prefix+deviceKey] = cpuDevice; onGPU {
			settled[prefix+deviceKey] = cudaDevice
		}
	}
	return settled, nil
}

func wantsGPU(settled protocol.Values) bool {
	return settled[deviceKey] == cudaDevice || settled[protocol.DecodePrefix+deviceKey] == cudaDevice
}

// Plan has the steps that read a device of "cuda" ask for a GPU.
func (p placer) Plan(ctx context.Context, request protocol.PlanRequest) (plan protocol.Plan, err error) {
	if request.Options, err = p.settle(ctx, request.Options); err != nil {
		return plan, err
	}
	plan, err = p.Service.Plan(ctx, request)
	place := func(step *protocol.Step) {
		if wantsGPU(step.Options) {
			step.Resources = sdk.Resources{GPUs: 1, Threads: feedingThreads, Memory: step.Resources.Memory + driverMemory}
			if request.Component == latticeName || request.Component == rescoreName {
				step.Resources.Threads = hybridThreads
			}
		}
	}
	for i := range plan.Steps {
		place(&plan.Steps[i])
	}
	place(&plan.Decode)
	return plan, err
}

func (p placer) start(ctx context.Context) (*launcher.Process, error) {
	plugin, err := p.cuda.Plugin()
	if err != nil {
		return nil, err
	}
	return plugin.Start(ctx)
}

func (p placer) Run(ctx context.Context, task protocol.Task, monitor protocol.Monitor) error {
	if !wantsGPU(task.Options) {
		return p.Service.Run(ctx, task, monitor)
	}
	process, err := p.start(ctx)
	if err != nil {
		return err
	}
	defer process.Close()
	return process.Run(ctx, task, monitor)
}

func (p placer) Translate(ctx context.Context, request protocol.TranslateRequest) (_ protocol.Translator, err error) {
	if request.Options, err = p.settle(ctx, request.Options); err != nil {
		return nil, err
	} else if !wantsGPU(request.Options) {
		return p.Service.Translate(ctx, request)
	}
	process, err := p.start(ctx)
	if err != nil {
		return nil, err
	}
	translator, err := process.Translate(ctx, request)
	if err != nil {
		process.Close()
		return nil, err
	}
	return gpuTranslator{translator, process}, nil
}

type gpuTranslator struct {
	protocol.Translator
	process *launcher.Process
}

// gpuBatch is enough lines to make several full batches of similar lengths for each worker on a GPU.
const gpuBatch = 16 * protocol.UsualBatch

func (gpuTranslator) BatchLines() int { return gpuBatch }

func (t gpuTranslator) Close() error {
	defer t.process.Close()
	return t.Translator.Close()
}
