package launcher

import (
	"bytes"
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/tandem-mt/tandem/core/provenance"
)

const (
	// CUDAProgram is the program that serves the built-in neural components on an NVIDIA GPU.
	CUDAProgram = "tandem-cuda"
	// ProbeCommand makes it print the name of its GPU, or why it has none.
	ProbeCommand = "probe"

	// probeTimeout allows for a driver that has to wake several GPUs.
	probeTimeout = time.Minute
)

// Site is where the steps that ask for a GPU run.
type Site int

// The sites. A cluster's GPUs cannot be seen from here, so only the config can tell of them.
const (
	ThisMachine Site = iota
	Cluster
	ClusterWithGPUs
)

// CUDA finds tandem-cuda and decides whether it is used. It does nothing until it is asked,
// and is not safe for concurrent use.
type CUDA struct {
	// Fingerprint returns what both programs must agree on. It is the argument of each command of tandem-cuda.
	Fingerprint func() string
	Notify      func(message string)
	Site        Site

	looked    bool
	path, gpu string
	fault     error
	plugin    *Plugin
	said      map[string]bool
}

// Require returns why steps cannot have a GPU, or nil.
func (c *CUDA) Require(ctx context.Context) error {
	if !c.looked {
		c.looked, c.fault = true, c.look(ctx)
	}
	return c.fault
}

// Prefer chooses the device for "auto", says which it is, and reports whether it is the GPU.
// cpuOnly is empty, or the reason why the work cannot be done on one.
func (c *CUDA) Prefer(ctx context.Context, cpuOnly string) bool {
	switch {
	case cpuOnly != "":
		c.say("cpu (" + cpuOnly + ")")
	case c.Require(ctx) != nil:
		c.say("cpu (" + c.fault.Error() + ")")
	case c.Site == Cluster:
		c.say("cpu (the config has no [executor.steps.gpu] table to say that the cluster has GPUs)")
	default:
		c.say("cuda (" + c.gpu + ")")
		return true
	}
	return false
}

func (c *CUDA) say(choice string) {
	if c.said == nil {
		c.said = map[string]bool{}
	}
	if !c.said[choice] {
		c.said[choice] = true
		c.Notify("device: " + choice)
	}
}

// Command returns a command of tandem-cuda, once Require or Prefer has accepted it.
func (c *CUDA) Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, c.path, append([]string{name, c.Fingerprint()}, args...)...)
}

// Plugin returns tandem-cuda as a plugin, once Require or Prefer has accepted it.
func (c *CUDA) Plugin() (_ *Plugin, err error) {
	if c.plugin == nil {
		c.plugin, err = Open(Spec{Name: CUDAProgram, Command: []string{c.path, BuiltinCommand, c.Fingerprint()}})
	}
	return c.plugin, err
}

func (c *CUDA) look(ctx context.Context) (err error) {
	if c.path, err = findCUDA(); err != nil {
		return err
	}
	if build, err := buildinfo.ReadFile(c.path); err == nil && !sameRelease(build.Main.Version, provenance.Version()) {
		return fmt.Errorf("%s has version %s and tandem %s; build both from the same source", c.path, build.Main.Version, provenance.Version())
	}
	if c.Site != ThisMachine {
		c.gpu = "the cluster's"
	} else if c.gpu, err = c.probe(ctx); err != nil {
		return fmt.Errorf("%s cannot be used: %w", c.path, err)
	}
	return nil
}

// findCUDA looks beside this program, in the plugin folders and on PATH.
func findCUDA() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	for _, dir := range append([]string{filepath.Dir(self)}, folders()...) {
		if path, err := exec.LookPath(filepath.Join(dir, CUDAProgram)); err == nil {
			return path, nil
		}
	}
	return "", errors.New(CUDAProgram + " is not installed")
}

// sameRelease is false only for two programs that are known to come from different commits.
func sameRelease(a, b string) bool {
	unknown := func(version string) bool { return !strings.HasPrefix(version, "v") }
	return unknown(a) || unknown(b) || strings.TrimSuffix(a, "+dirty") == strings.TrimSuffix(b, "+dirty")
}

// probe returns the name of the GPU. Without a driver the program does not load, and without a GPU
// gorgonia.org/cu ends it before main, so those causes come in the words of others.
func (c *CUDA) probe(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	cmd := c.Command(ctx, ProbeCommand)
	var stderr bytes.Buffer
	cmd.Stderr, cmd.WaitDelay = &stderr, time.Second
	stdout, err := cmd.Output()
	if err == nil {
		return strings.TrimSpace(string(stdout)), nil
	}
	cause, _, _ := strings.Cut(strings.TrimSpace(string(stdout)+stderr.String()), "\n")
	switch _, code, uninitialised := strings.Cut(cause, "for details on: "); {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return "", fmt.Errorf("it did not answer within %v", probeTimeout)
	case cause == "":
		return "", err
	case strings.Contains(cause, "libcuda.so.1: cannot open"):
		return "", errors.New("there is no NVIDIA driver: libcuda.so.1 is missing")
	case uninitialised:
		return "", errors.New("the NVIDIA driver offers no GPU: " + code)
	}
	return "", errors.New(strings.TrimPrefix(cause, CUDAProgram+": "))
}
