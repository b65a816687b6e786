package protocol

import (
	"fmt"
	"os"
	"time"
)

// Builtin is the name of the plugin that holds Tandem's own components.
const Builtin = "builtin"

// Program says how to start a plugin that the host has found and hashed. It is plain data, which works
// as JSON in any process that sees the same files.
type Program struct {
	Name    string
	Command []string // the absolute path of a program, and its arguments
	Dir     string   // the folder that it runs in
	// Stamps describes, by path, the files that were hashed.
	Stamps map[string]Stamp
	// Timeout is how long the plugin may go without an answer or a report. If it is 0, the plugin
	// may take any time as long as it computes.
	Timeout time.Duration
}

// Stamp tells whether a file has been edited.
type Stamp struct{ Size, Modified int64 }

// NewStamp returns a file's stamp.
func NewStamp(info os.FileInfo) Stamp { return Stamp{info.Size(), info.ModTime().UnixNano()} }

// CheckUnchanged keeps the results of an edited plugin from being stored under its old identity.
func (p Program) CheckUnchanged() error {
	for path, then := range p.Stamps {
		if info, err := os.Stat(path); err != nil || NewStamp(info) != then {
			return fmt.Errorf("plugin %s: %s has changed since the run began; run again", p.Name, path)
		}
	}
	return nil
}
