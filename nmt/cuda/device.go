//go:build tandemcuda

package cuda

import (
	_ "embed"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"
	"gorgonia.org/cu"

	"github.com/tandem-mt/tandem/nmt/kernel"
)

//go:embed kernels/all.ptx
var ptx string

// Device is a GPU. It is safe for concurrent use, and lasts as long as the process. All its back ends
// share one stream, so their flushes run in order.
type Device struct {
	name    string
	memory  int64
	context cu.CUContext
	streams [2]cu.Stream // of each branch; the second is used only to capture graphs
	blas    *blas

	functions []cu.Function
	numbers   map[string]int32 // of the functions, by name

	lock  sync.Mutex // held for the rest, and for whatever is put on the stream
	pool  pool
	queue queue
}

// Probe returns the name of the GPU that Open would use, or why there is none. It starts nothing on it.
func Probe() (name string, err error) {
	_, name, err = firstGPU()
	if err == nil {
		_, err = loadBLAS()
	}
	return name, err
}

func firstGPU() (gpu cu.Device, name string, err error) {
	if gpu, err = cu.GetDevice(0); err != nil {
		return gpu, "", fmt.Errorf("there is no GPU: %w", err)
	}
	name, err = gpu.Name()
	major, majorErr := gpu.Attribute(cu.ComputeCapabilityMajor)
	if err = errors.Join(err, majorErr); err == nil && major < 8 {
		err = fmt.Errorf("the GPU %s has compute capability %d, and Tandem needs 8 or more", name, major)
	}
	return gpu, name, err
}

// Open starts the first GPU that CUDA_VISIBLE_DEVICES leaves.
func Open() (*Device, error) {
	gpu, name, err := firstGPU()
	if err != nil {
		return nil, err
	}
	d := &Device{name: name, numbers: map[string]int32{}}
	if err := d.start(gpu); err != nil {
		return nil, d.fault(err)
	}
	return d, nil
}

func (d *Device) start(gpu cu.Device) (err error) {
	if d.memory, err = gpu.TotalMem(); err != nil {
		return err
	}
	if d.context, err = gpu.RetainPrimaryCtx(); err != nil {
		return err
	}
	for on := range d.streams {
		if err := d.call(func() (err error) { d.streams[on], err = cu.MakeStream(cu.NonBlocking); return err }); err != nil {
			return err
		}
	}
	var both errgroup.Group // each takes a good part of a second
	both.Go(func() error { return d.call(d.loadKernels) })
	both.Go(func() (err error) {
		if d.blas, err = loadBLAS(); err != nil {
			return err
		}
		return d.call(func() error { return d.blas.start(d.streams) })
	})
	return both.Wait()
}

func (d *Device) loadKernels() error {
	module, err := cu.LoadData(ptx)
	if err != nil {
		return fmt.Errorf("loading the kernels: %w", err)
	}
	for _, entry := range regexp.MustCompile(`\.entry (\w+)`).FindAllStringSubmatch(ptx, -1) {
		function, err := module.Function(entry[1])
		if err != nil {
			return fmt.Errorf("the kernel %s: %w", entry[1], err)
		}
		d.numbers[entry[1]], d.functions = int32(len(d.functions)), append(d.functions, function)
	}
	arguments, _, err := module.Global("arguments")
	if err != nil {
		return err
	}
	return d.queue.open(arguments)
}

// String returns the GPU's name.
func (d *Device) String() string { return d.name }

// call runs driver calls, which need the context on their thread.
func (d *Device) call(calls func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cu.SetCurrentContext(d.context); err != nil {
		return err
	}
	return calls()
}

// must is call for a back end, which has no way to return an error.
func (d *Device) must(calls func() error) {
	if err := d.call(calls); err != nil {
		panic(d.fault(err))
	}
}

// locked is must with the device to itself.
func (d *Device) locked(calls func() error) {
	d.lock.Lock()
	defer d.lock.Unlock()
	d.must(calls)
}

func (d *Device) fault(err error) kernel.Fault {
	if errors.Is(err, cu.OutOfMemory) {
		return kernel.Fault{Err: fmt.Errorf("the GPU %s (%.0f GiB) is %w", d.name, float64(d.memory)/(1<<30), kernel.ErrOutOfMemory)}
	}
	return kernel.Fault{Err: fmt.Errorf("the GPU %s: %w", d.name, err)}
}

// New implements kernel.Device.
func (d *Device) New(precision string) (kernel.Backend, error) {
	// In fp32, a piece of a search with the preset base takes about 80 KiB, so three searches fill a quarter of the memory.
	grain := kernel.Grain{Rows: 256, Slack: 2, Logits: int(min(1<<29, d.memory>>6)), Hypotheses: 4096, Pieces: int(min(1<<17, max(1<<13, d.memory>>20)))}
	switch precision {
	case "auto", "bf16":
		grain.Operand = kernel.BFloat16
	case "fp32":
	default:
		return nil, fmt.Errorf("a GPU has the precisions fp32 and bf16, not %s", precision)
	}
	return &Backend{device: d, grain: grain}, nil
}
