package launcher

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
	startTimeout = 5 * time.Minute
	// exitGrace is how long a plugin that has dropped its connection gets to finish dying.
	exitGrace = 2 * time.Second
)

// Process is a running plugin. If it dies, calls fail with its name and last output.
type Process struct {
	protocol.Service
	name   string
	child  *child
	client *plugin.Client
}

// Start runs the plugin and connects to it; ctx bounds only that. The process ends on [Process.Close],
// or when the host does, however it does. Start one for Describe and Plan, and one for each step that
// runs: a thread share applies to a whole process.
func (p *Plugin) Start(ctx context.Context) (*Process, error) {
	if err := p.Program.CheckUnchanged(); err != nil {
		return nil, err
	}
	cmd := exec.Command(p.Program.Command[0], p.Program.Command[1:]...)
	cmd.Dir = p.Program.Dir
	cmd.Env = append(cmd.Environ(), p.env...)
	process := &Process{name: p.Name, child: newChild(cmd)}
	defer context.AfterFunc(ctx, process.child.kill)()

	// The socket lies in a folder that only its owner can enter, and is needed only until the connection
	// stands. Windows uses TCP, and so needs TLS to keep other users out.
	var socketDir string
	defer func() { _ = os.RemoveAll(socketDir) }()
	process.client = plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig:  rpc.Handshake(),
		Plugins:          plugin.PluginSet{},
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		AutoMTLS:         runtime.GOOS == "windows",
		UnixSocketConfig: &plugin.UnixSocketConfig{TempDir: socketRoot()},
		GRPCDialOptions:  []grpc.DialOption{grpc.WithIdleTimeout(0)},
		StartTimeout:     startTimeout,
		Logger:           hclog.NewNullLogger(),
		SkipHostEnv:      true,
		RunnerFunc: func(_ hclog.Logger, settings *exec.Cmd, dir string) (runner.Runner, error) {
			socketDir, cmd.Env = dir, append(cmd.Environ(), settings.Env...)
			return process.child, nil
		},
	})
	connection, err := process.client.Client()
	if err != nil || ctx.Err() != nil {
		process.Close()
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, process.startFailure(err)
	}
	process.Service = rpc.NewClient(connection.(*plugin.GRPCClient).Conn, process.failure)
	return process, nil
}

// Close ends the process and those that it started, and waits for it.
func (p *Process) Close() {
	p.child.kill()
	p.client.Kill()
}

// startFailure explains why a plugin, now closed, could not be connected to.
func (p *Process) startFailure(cause error) error {
	if p.child.ID() == "" {
		return fmt.Errorf("plugin %s did not start: %w", p.name, cause)
	}
	line := p.child.firstLine
	switch handshake := handshakeLine.FindStringSubmatch(line); {
	case line == "" && time.Since(p.child.started) < startTimeout:
		cause = fmt.Errorf("it ended before the handshake (%s)", p.child.cmd.ProcessState)
	case line != "" && handshake == nil:
		cause = errors.New("it wrote to standard output before the handshake, and must use standard error for that")
	case handshake != nil && handshake[1] != strconv.Itoa(protocol.Version):
		cause = fmt.Errorf("it speaks version %s of the protocol and Tandem version %d: rebuild it with this Tandem's SDK",
			handshake[1], protocol.Version)
	}
	return fmt.Errorf("plugin %s did not start: %w%s", p.name, cause, p.child.output.excerpt())
}

// failure explains a call that the plugin did not answer properly.
func (p *Process) failure(cause error) error {
	select {
	case <-p.child.exited:
		return fmt.Errorf("plugin %s died (%s)%s", p.name, p.child.cmd.ProcessState, p.child.output.excerpt())
	case <-time.After(exitGrace):
		return fmt.Errorf("plugin %s broke the protocol: %w%s", p.name, cause, p.child.output.excerpt())
	}
}
