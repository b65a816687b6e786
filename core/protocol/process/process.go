// Package process runs a plugin as a child process that can neither outlive nor stall its parent.
// The parent is the host or, for a loss, an engine.
package process

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"
	"google.golang.org/grpc"

	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/protocol/rpc"
)

const (
	// startTimeout allows for a plugin that loads large libraries from a slow file system.
	startTimeout = time.Hour
	// exitGrace is how long a plugin that has dropped its connection gets to finish dying.
	exitGrace = 2 * time.Second
)

// Process is a running plugin. If it dies, stalls or prints to standard output, calls fail with its name,
// the cause and its last output.
type Process struct {
	rpc.Client
	name     string
	child    *child
	client   *plugin.Client
	watchdog *watchdog
}

// Start runs a plugin and connects to it; ctx bounds only that. The process ends on [Process.Close],
// or when this one does, however it does. Start one for Describe and Plan, and one for each step that
// runs: a thread share applies to a whole process. env adds KEY=VALUE entries to its environment.
func Start(ctx context.Context, program protocol.Program, env ...string) (*Process, error) {
	return start(ctx, program, env, nil, func() {})
}

// start also hands the plugin a file of shared memory, if there is one, and calls waiting now and then
// while a call goes unanswered.
func start(ctx context.Context, program protocol.Program, env []string, shared *os.File, waiting func()) (*Process, error) {
	if err := program.CheckUnchanged(); err != nil {
		return nil, err
	}
	// The socket is needed only until the connection stands. Windows uses TCP, and so needs TLS to keep other users out.
	socketDir, remove, err := newSocketFolder()
	if err != nil {
		return nil, fmt.Errorf("plugin %s did not start: %w", program.Name, err)
	}
	defer remove()
	cmd := exec.Command(program.Command[0], program.Command[1:]...)
	cmd.Dir = program.Dir
	cmd.Env = append(cmd.Environ(), env...)
	if shared != nil {
		cmd.Env = append(cmd.Env, fmt.Sprintf("%s=%d", rpc.MemoryVariable, inherit(cmd, shared)))
	}
	p := &Process{name: program.Name, child: newChild(cmd), watchdog: &watchdog{timeout: program.Timeout}}
	defer context.AfterFunc(ctx, func() { p.child.kill(nil) })()
	defer p.watchdog.await()()
	go p.watchdog.watch(p.child, waiting)

	p.client = plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig:  rpc.Handshake(),
		Plugins:          plugin.PluginSet{},
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		AutoMTLS:         runtime.GOOS == "windows",
		UnixSocketConfig: &plugin.UnixSocketConfig{TempDir: socketDir},
		GRPCDialOptions:  []grpc.DialOption{grpc.WithIdleTimeout(0)},
		StartTimeout:     startTimeout,
		Logger:           hclog.NewNullLogger(),
		SkipHostEnv:      true,
		RunnerFunc: func(_ hclog.Logger, settings *exec.Cmd, _ string) (runner.Runner, error) {
			cmd.Env = append(cmd.Env, settings.Env...)
			return p.child, nil
		},
	})
	connection, err := p.client.Client()
	if err != nil || ctx.Err() != nil {
		p.Close()
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, p.startFailure(err)
	}
	p.watchdog.connected.Store(true)
	p.Client = rpc.NewClient(watchedConn{connection.(*plugin.GRPCClient).Conn, p}, p.failure)
	return p, nil
}

// Run carries out a step, and tells the watchdog when each batch of a filter begins.
func (p *Process) Run(ctx context.Context, task protocol.Task, monitor protocol.Monitor) error {
	if report := monitor.Progress; task.Kind == protocol.Filter && task.Operation != protocol.WholeCorpus {
		defer p.watchdog.batches.end()
		monitor.Progress = func(stage string, done, total int64) {
			if stage == protocol.FilterStage {
				p.watchdog.batches.end()
				p.watchdog.batches.begin()
			}
			if report != nil {
				report(stage, done, total)
			}
		}
	}
	return p.Client.Run(ctx, task, monitor)
}

// Close ends the process and those that it started, and waits for it.
func (p *Process) Close() {
	p.child.kill(nil)
	p.client.Kill()
}

// fault returns what the plugin was killed for, if anything.
func (p *Process) fault() error {
	if f, ok := errors.AsType[fault](context.Cause(p.child.stop)); ok {
		return f
	}
	return nil
}

// startFailure explains why a plugin, now closed, could not be connected to.
func (p *Process) startFailure(cause error) error {
	if p.child.ID() == "" {
		return fmt.Errorf("plugin %s did not start: %w", p.name, cause)
	}
	<-p.child.exited
	line := p.child.stdout.firstLine
	switch handshake := handshakeLine.FindStringSubmatch(line); {
	case line != "" && handshake == nil:
		cause = errors.New("it wrote to standard output before the handshake, and must use standard error for that")
	case p.fault() != nil:
		cause = fmt.Errorf("it %w", p.fault())
	case line == "":
		cause = fmt.Errorf("it ended before the handshake (%s)", p.child.cmd.ProcessState)
	case handshake[1] != strconv.Itoa(protocol.Version):
		cause = mismatch(handshake[1])
	}
	return fmt.Errorf("plugin %s did not start: %w%s", p.name, cause, p.child.output.excerpt())
}

func mismatch(version string) error {
	advice := "rebuild it with this Tandem's SDK, or install this Tandem's Python kit"
	if n, _ := strconv.Atoi(version); n > protocol.Version {
		advice = "upgrade Tandem, or " + advice
	}
	return fmt.Errorf("it speaks version %s of the protocol and Tandem version %d: %s", version, protocol.Version, advice)
}

// failure explains a call that the plugin did not answer properly.
func (p *Process) failure(cause error) error {
	select {
	case <-p.child.exited:
	case <-time.After(exitGrace):
		if p.fault() == nil {
			return fmt.Errorf("plugin %s broke the protocol: %w%s", p.name, cause, p.child.output.excerpt())
		}
	}
	if f := p.fault(); f != nil {
		return fmt.Errorf("plugin %s %w%s", p.name, f, p.child.output.excerpt())
	}
	return fmt.Errorf("plugin %s died (%s)%s", p.name, p.child.cmd.ProcessState, p.child.output.excerpt())
}

// PID returns the system's number for the process.
func (p *Process) PID() int { return p.child.cmd.Process.Pid }

// Exited returns how the process ended and what it used. It returns nil while the process runs.
func (p *Process) Exited() *os.ProcessState {
	select {
	case <-p.child.exited:
		return p.child.cmd.ProcessState
	default:
		return nil
	}
}
