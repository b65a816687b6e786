// Package provenance describes a run well enough to repeat it: its config, inputs, programs and
// machine, and what each step was given and what it cost. It holds no environment variable.
package provenance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"runtime/debug"
	"time"
)

const (
	// File is the name of the latest run's record in an output folder.
	File = "provenance.json"
	// Format is the version of the record's fields.
	Format = 1
)

// Record is one run of an experiment.
type Record struct {
	Format   int       `json:"format"`
	Started  time.Time `json:"started"`
	Ended    time.Time `json:"ended,omitzero"` // zero while it runs, and if it was killed
	Executor string    `json:"executor"`       // "local" or "slurm"
	Threads  int       `json:"threads"`
	Store    string    `json:"store"` // relative to the output folder if it lies in it
	Run      string    `json:"run"`   // its name in the store
	Config   Config    `json:"config"`
	Versions Versions  `json:"versions"`
	Machine  Machine   `json:"machine"` // the host's
	Inputs   []Input   `json:"inputs"`
	Seeds    []int64   `json:"seeds"` // those that any step has, in order
	Steps    []Step    `json:"steps"` // in the order of the plan
}

// Config is a config as the run understood it.
type Config struct {
	Path string `json:"path"`
	// Values is the file with every --set applied. Each Step has its options with their defaults.
	Values map[string]any `json:"values"`
}

// Versions identifies the programs.
type Versions struct {
	Tandem  string   `json:"tandem"`
	Go      string   `json:"go"`
	Plugins []Plugin `json:"plugins"`
}

// Plugin is a plugin and the hash of its program and files.
type Plugin struct {
	Name     string `json:"name"`
	Identity string `json:"sha256"`
}

// Machine is the hardware that a run or a step had.
type Machine struct {
	System string   `json:"system"` // such as "linux/amd64"
	CPU    string   `json:"cpu"`
	Cores  int      `json:"cores"`
	Memory int64    `json:"memory"`         // in bytes, within the cgroup's limit; 0 if unknown
	GPUs   []string `json:"gpus,omitempty"` // their models
}

// Input is a text or a model folder that the config names. The hash of a text is that of the
// plain UTF-8 with LF line ends that steps read.
type Input struct {
	Name   string `json:"name"`
	Digest string `json:"sha256"`
	Size   int64  `json:"size"`
}

// State is how far a step got.
type State string

// The states of a step.
const (
	Done    State = "done"
	Running State = "running"
	Failed  State = "failed"
	Left    State = "left"
)

// Step is a step of a run.
type Step struct {
	Name   string `json:"name"`
	State  State  `json:"state"`
	Reused bool   `json:"reused,omitempty"` // it was done before this run; Cost is that of the run that made it
	// Key names its folder in the store. It is empty until the steps that it reads are done.
	Key string `json:"key,omitempty"`
	Recipe
	Cost
	Error string `json:"error,omitempty"`
	Log   string `json:"log,omitempty"` // the path of a failed step's log
}

// Recipe is all that a step's result depends on.
type Recipe struct {
	Plugin    string         `json:"plugin,omitempty"`       // its identity
	Losses    []string       `json:"loss_plugins,omitempty"` // the identities of those of its losses
	Kind      string         `json:"kind,omitempty"`
	Component string         `json:"component,omitempty"`
	Operation string         `json:"operation,omitempty"`
	Source    string         `json:"source,omitempty"`
	Target    string         `json:"target,omitempty"`
	Options   map[string]any `json:"options,omitempty"`
	// Inputs holds the hash of each file or folder that it reads, by names such as "train.source".
	// It is empty for those that have not been made.
	Inputs map[string]string `json:"inputs,omitempty"`
}

// Cost is what a step took, over all of its attempts. Zero means unknown.
type Cost struct {
	Seconds    float64  `json:"seconds"`
	CPUSeconds float64  `json:"cpu_seconds,omitempty"`
	PeakMemory int64    `json:"peak_memory,omitempty"` // resident, in bytes
	Attempts   int      `json:"attempts,omitempty"`
	Machine    *Machine `json:"machine,omitempty"` // of the last attempt
}

// Version returns Tandem's version as the Go toolchain recorded it, which names the commit if it was built in a clone.
func Version() string {
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return build.Main.Version
	}
	return "(devel)"
}

// Read reads the record at path.
func Read(path string) (*Record, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var record Record
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber() // a seed may not fit a float
	if err := decoder.Decode(&record); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	} else if record.Format != Format {
		return nil, fmt.Errorf("%s has format %d, and this Tandem reads format %d", path, record.Format, Format)
	}
	return &record, nil
}
