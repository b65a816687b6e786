// Package launcher finds plugins, identifies them by their contents and runs them as child processes.
package launcher

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/protocol/process"
)

// BuiltinCommand is the hidden subcommand that makes the tandem binary serve the built-in plugin.
const BuiltinCommand = "serve-builtin"

// ErrChecksum is the fault of a plugin that does not have the checksum of its [Spec].
var ErrChecksum = errors.New("no file of its command has this checksum")

// Spec says how to start a plugin, as a config's [plugin.NAME] table does.
type Spec struct {
	Name string
	// Command is a program and its arguments. A program with no separator in its name is looked up on PATH,
	// and an installed plugin in the plugin folders too.
	Command []string
	// Files are the plugin's further parts, beside the program and the arguments that name files.
	Files []string
	// Dir is the folder that the plugin runs in, and that relative paths start from.
	Dir string
	// SHA256, if not empty, is the checksum of the program, or of an argument that names a file, such as a script.
	SHA256 string
	// Timeout is that of [protocol.Program].
	Timeout time.Duration
}

// Plugin is a plugin that has been found and hashed. It is safe for concurrent use, and is plain data: saved as
// JSON with a [protocol.Task], it lets a process on another machine that sees the same files run that task.
type Plugin struct {
	Name string
	// Identity is a hash of the program, its arguments and its files, for the keys of steps.
	// It stays the same when they are moved.
	Identity string
	// Program is all that another process needs to start the plugin.
	Program protocol.Program

	env []string
}

// Builtin returns the plugin that holds Tandem's own engines, metrics and kinds of noise:
// this executable, started again.
func Builtin() (*Plugin, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return Open(Spec{Name: protocol.Builtin, Command: []string{self, BuiltinCommand}})
}

// Open finds and hashes a plugin's files. Call it once a run, and [Plugin.Start] as often as needed.
func Open(spec Spec) (*Plugin, error) {
	p := &Plugin{Name: spec.Name, Program: protocol.Program{Name: spec.Name, Timeout: spec.Timeout, Stamps: map[string]protocol.Stamp{}}}
	if err := p.open(spec); err != nil {
		return nil, fmt.Errorf("plugin %s: %w", spec.Name, err)
	}
	return p, nil
}

// Process is a running plugin.
type Process = process.Process

// Start runs the plugin and connects to it, as [process.Start] does.
func (p *Plugin) Start(ctx context.Context) (*Process, error) {
	return process.Start(ctx, p.Program, p.env...)
}

// WithEnv returns the plugin with further KEY=VALUE entries in the environment of its processes.
func (p *Plugin) WithEnv(env ...string) *Plugin {
	changed := *p
	changed.env = env
	return &changed
}

func (p *Plugin) open(spec Spec) (err error) {
	if len(spec.Command) == 0 || spec.Command[0] == "" {
		return fmt.Errorf("its command is empty")
	}
	if p.Program.Dir, err = filepath.Abs(spec.Dir); err != nil {
		return err
	}
	program, args := spec.Command[0], spec.Command[1:]
	if filepath.Base(program) != program {
		program = p.path(program)
	} else if name, isPlugin := strings.CutPrefix(program, Prefix); isPlugin {
		if installed, found := Find(name); found {
			program = installed.Command[0]
		}
	}
	if program, err = exec.LookPath(program); err != nil {
		return err
	}
	p.Program.Command = append([]string{program}, args...)

	identity := sha256.New()
	var sums []string // of the command's files, if a checksum is wanted
	hashCommand := func(role, path string) error {
		if spec.SHA256 == "" {
			return p.hashFile(identity, io.Discard, role, path)
		}
		sum := sha256.New()
		err := p.hashFile(identity, sum, role, path)
		sums = append(sums, fmt.Sprintf("%x  %s", sum.Sum(nil), path))
		return err
	}
	if err := hashCommand("program", program); err != nil {
		return err
	}
	for _, arg := range args {
		if info, err := os.Stat(p.path(arg)); err != nil || !info.Mode().IsRegular() {
			fmt.Fprintf(identity, "argument %q\n", arg)
		} else if err := hashCommand("argument", p.path(arg)); err != nil {
			return err
		}
	}
	if spec.SHA256 != "" && !slices.ContainsFunc(sums, func(sum string) bool { return strings.HasPrefix(sum, strings.ToLower(spec.SHA256)+" ") }) {
		return fmt.Errorf("%w; they have\n    %s", ErrChecksum, strings.Join(sums, "\n    "))
	}
	for _, file := range spec.Files {
		if err := p.hashFile(identity, io.Discard, "file", p.path(file)); err != nil {
			return err
		}
	}
	p.Identity = hex.EncodeToString(identity.Sum(nil))
	return nil
}

func (p *Plugin) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(p.Program.Dir, name)
}

func (p *Plugin) hashFile(identity, sum io.Writer, role, path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", path)
	}
	fmt.Fprintf(identity, "%s of %d bytes\n", role, info.Size())
	p.Program.Stamps[path], err = protocol.ReadStamped(io.MultiWriter(identity, sum), path)
	return err
}

// IsBuiltin reports whether the plugin is tandem or tandem-cuda, serving Tandem's own components.
func (p *Plugin) IsBuiltin() bool {
	return len(p.Program.Command) >= 2 && p.Program.Command[1] == BuiltinCommand
}
