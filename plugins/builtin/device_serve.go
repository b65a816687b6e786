package builtin

// The side of tandem-cuda.

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/launcher"
	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/protocol/rpc"
	"github.com/tandem-mt/tandem/core/store"
	"github.com/tandem-mt/tandem/nmt"
	"github.com/tandem-mt/tandem/nmt/kernel"
	"github.com/tandem-mt/tandem/plugins/sdk"
)

// ScoreCommand makes tandem-cuda do [ScorePairs]. It takes a precision, a model folder, a source and a target.
const ScoreCommand = "score"

// Accelerator is what makes a program tandem-cuda.
type Accelerator struct {
	// Probe returns the name of the device that Open would open, at little cost.
	Probe func() (name string, err error)
	// Open is called at most once, when a model needs the device.
	Open func() (kernel.Device, error)
}

func gpuService(open gpu) protocol.Service {
	return memoryMarker{sdk.NewService(slices.Concat(neuralComponents(open))...)}
}

// fingerprint hashes the options that tandem plans with and tandem-cuda reads, since either would ignore a key of the other.
func fingerprint() string {
	components, _ := gpuService(nil).Describe(context.Background()) // a fault shows when they are used
	return store.Hash([]any{protocol.Version, components})[:16]
}

// Execute carries out a command line: a command, the fingerprint of the tandem that gave it, and its arguments.
func (a Accelerator) Execute(ctx context.Context, args []string, stdout io.Writer) error {
	if len(args) > 1 && args[1] != fingerprint() {
		return errors.New("it is of another version than tandem; build both from the same source")
	}
	switch {
	case len(args) > 0 && args[0] == launcher.ProbeCommand:
		name, err := a.Probe()
		if err == nil {
			_, err = fmt.Fprintln(stdout, name)
		}
		return err
	case len(args) > 0 && args[0] == launcher.BuiltinCommand:
		return rpc.Serve(gpuService(sync.OnceValues(a.Open)))
	case len(args) == 6 && args[0] == ScoreCommand:
		return a.score(ctx, args[2], args[3], corpus.Parallel{Source: args[4], Target: args[5]}, stdout)
	}
	return fmt.Errorf("tandem starts this program itself; %q names the GPU that it would use", launcher.CUDAProgram+" "+launcher.ProbeCommand)
}

func (a Accelerator) score(ctx context.Context, precision, dir string, pairs corpus.Parallel, stdout io.Writer) error {
	model, err := nmt.Open(dir)
	if err != nil {
		return err
	}
	device, err := a.Open()
	if err != nil {
		return err
	}
	return ScorePairs(ctx, model.On(device), precision, 1, pairs, stdout)
}

// memoryMarker lets the host tell a full GPU from other failures.
type memoryMarker struct{ protocol.Service }

func (m memoryMarker) Run(ctx context.Context, task protocol.Task, monitor protocol.Monitor) error {
	err := m.Service.Run(ctx, task, monitor)
	if errors.Is(err, kernel.ErrOutOfMemory) {
		return &sdk.GPUMemoryError{Reason: err.Error()}
	}
	return err
}
