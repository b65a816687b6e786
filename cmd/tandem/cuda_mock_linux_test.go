package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/tandem-mt/tandem/core/launcher"
	"github.com/tandem-mt/tandem/nmt/cpu"
	"github.com/tandem-mt/tandem/nmt/kernel"
	"github.com/tandem-mt/tandem/plugins/builtin"
)

// The test binary is a tandem-cuda when it has that name. It is no command of testscript, which would install it for every test.
func init() {
	if filepath.Base(os.Args[0]) == launcher.CUDAProgram {
		serveFakeGPU()
		os.Exit(0)
	}
}

// fakeGPU computes on the processor. Its folder, $FAKE_GPU, has a "journal" of how it was used. If there is
// a file "small", the memory suffices for one process, which holds it until another has been refused.
type fakeGPU string

func serveFakeGPU() {
	gpu := fakeGPU(os.Getenv("FAKE_GPU"))
	if err := (builtin.Accelerator{Probe: gpu.probe, Open: gpu.open}).Execute(context.Background(), os.Args[1:], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "tandem-cuda:", err)
		os.Exit(1)
	}
}

func (g fakeGPU) path(name string) string { return filepath.Join(string(g), name) }

func (g fakeGPU) has(name string) bool {
	_, err := os.Stat(g.path(name))
	return err == nil
}

func (g fakeGPU) note(words ...any) error {
	journal, err := os.OpenFile(g.path("journal"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(journal, words...)
	return errors.Join(err, journal.Close())
}

func (g fakeGPU) probe() (string, error) {
	if g.has("no-cublas") {
		return "", errors.New("cuBLAS is missing")
	}
	return fakeDevice{}.String(), g.note("probe")
}

func (g fakeGPU) open() (kernel.Device, error) {
	full := fmt.Errorf("%w; raise accumulate", kernel.ErrOutOfMemory)
	if g.has("full") {
		return nil, full
	} else if g.has("small") {
		memory, err := syscall.Open(g.path("small"), syscall.O_RDONLY, 0) // until the process ends
		if err != nil {
			return nil, err
		} else if syscall.Flock(memory, syscall.LOCK_EX|syscall.LOCK_NB) != nil {
			return nil, errors.Join(full, os.WriteFile(g.path("refused"), nil, 0o666))
		}
		for !g.has("refused") {
			time.Sleep(20 * time.Millisecond)
		}
	}
	return fakeDevice{sync.OnceValue(func() error { return g.note("work", os.Getenv("CUDA_VISIBLE_DEVICES"), os.Args[0]) })}, nil
}

// fakeDevice notes the first time that a model is put on it.
type fakeDevice struct{ note func() error }

func (fakeDevice) String() string { return "Fake GPU" }

func (d fakeDevice) New(string) (kernel.Backend, error) {
	if err := d.note(); err != nil {
		return nil, err
	}
	return cpu.New("auto", cpu.FP32, func() int { return 1 })
}
