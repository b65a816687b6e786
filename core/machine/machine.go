// Package machine tells what hardware this process may use, and what a process has used of it.
package machine

import (
	"context"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/klauspost/cpuid/v2"

	"github.com/tandem-mt/tandem/core/provenance"
)

// VisibleGPUs is the environment variable that lists the GPUs which a process may use.
const VisibleGPUs = "CUDA_VISIBLE_DEVICES"

// Machine is this machine, as far as this process may use it.
type Machine struct {
	provenance.Machine
	Devices []string // its GPUs, as [VisibleGPUs] names them
}

// Describe looks at the machine. It asks the driver for GPUs only if they are wanted, since that is slow.
func Describe(ctx context.Context, gpus bool) Machine {
	m := Machine{System: runtime.GOOS + "/" + runtime.GOARCH, CPU: cpuid.CPU.BrandName, Cores: runtime.NumCPU()}
	memory, _ := memlimit.FromSystem()
	if limit, err := memlimit.FromCgroup(); err == nil { // the least of those of this cgroup and all above it
		memory = min(memory, limit)
	}
	m.Memory = int64(memory)
	if gpus {
		m.findGPUs(ctx)
	}
	return m
}

func (m *Machine) findGPUs(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	if listed, err := exec.CommandContext(ctx, "nvidia-smi", "--query-gpu=uuid,name", "--format=csv,noheader").Output(); err == nil {
		for line := range strings.Lines(string(listed)) {
			if id, model, ok := strings.Cut(strings.TrimSpace(line), ", "); ok {
				m.Devices, m.GPUs = append(m.Devices, id), append(m.GPUs, model)
			}
		}
	}
	if visible, set := os.LookupEnv(VisibleGPUs); set {
		m.Devices = nil
		for id := range strings.SplitSeq(visible, ",") {
			if id = strings.TrimSpace(id); id == "" || id[0] == '-' { // CUDA stops at an entry that is no device
				break
			}
			m.Devices = append(m.Devices, id)
		}
	}
}

// MemoryKills counts the processes that Linux has killed for lack of memory, in any cgroup. It is 0 elsewhere.
func MemoryKills() int64 { return procField("/proc/vmstat", "oom_kill ") }

// PeakMemory returns the most resident memory that a live process has had, in bytes. It is 0 except on Linux.
func PeakMemory(pid int) int64 {
	return 1024 * procField("/proc/"+strconv.Itoa(pid)+"/status", "VmHWM:")
}

func procField(path, label string) int64 {
	data, _ := os.ReadFile(path)
	for line := range strings.Lines(string(data)) {
		if fields := strings.Fields(line); len(fields) > 1 && strings.HasPrefix(line, label) {
			n, _ := strconv.ParseInt(fields[1], 10, 64)
			return n
		}
	}
	return 0
}
