// Package launcher finds plugins, identifies them by their contents and runs them as child processes.
package launcher

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/tandem-mt/tandem/core/protocol"
)

// BuiltinCommand is the hidden subcommand that makes the tandem binary serve the built-in plugin.
const BuiltinCommand = "serve-builtin"

// Spec says how to start a plugin, as a config's [plugin.NAME] table does.
type Spec struct {
	Name string
	// Command is a program and its arguments. A program with no separator in its name is looked up on PATH.
	Command []string
	// Files are the plugin's further parts, beside the program and the arguments that name files.
	Files []string
	// Dir is the folder that the plugin runs in, and that relative paths start from.
	Dir string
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
	return Open(Spec{Name: "builtin", Command: []string{self, BuiltinCommand}})
}

// Open finds and hashes a plugin's files. Call it once a run, and [Plugin.Start] as often as needed.
func Open(spec Spec) (*Plugin, error) {
	p := &Plugin{Name: spec.Name, Program: protocol.Program{Name: spec.Name, Stamps: map[string]protocol.Stamp{}}}
	if err := p.open(spec); err != nil {
		return nil, fmt.Errorf("plugin %s: %w", spec.Name, err)
	}
	return p, nil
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
	}
	if program, err = exec.LookPath(program); err != nil {
		return err
	}
	p.Program.Command = append([]string{program}, args...)

	identity := sha256.New()
	if err := p.hashFile(identity, "program", program); err != nil {
		return err
	}
	for _, arg := range args {
		if info, err := os.Stat(p.path(arg)); err != nil || !info.Mode().IsRegular() {
			fmt.Fprintf(identity, "argument %q\n", arg)
		} else if err := p.hashFile(identity, "argument", p.path(arg)); err != nil {
			return err
		}
	}
	for _, file := range spec.Files {
		if err := p.hashFile(identity, "file", p.path(file)); err != nil {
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

func (p *Plugin) hashFile(identity hash.Hash, role, path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", path)
	}
	p.Program.Stamps[path] = protocol.NewStamp(info)
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	fmt.Fprintf(identity, "%s of %d bytes\n", role, info.Size())
	_, err = io.Copy(identity, file)
	return err
}
