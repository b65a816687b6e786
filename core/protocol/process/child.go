package process

import (
	"context"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
)

// child is go-plugin's runner.Runner. Unlike the stock one it keeps the plugin's last output and exit
// status, and ties the life of the plugin and its own children to this process's.
type child struct {
	cmd    *exec.Cmd
	group  group
	output tail
	stdout *stdout

	stop context.Context // ends when the child is to be killed; its cause is the child's fault, if any
	kill context.CancelCauseFunc

	started chan struct{} // closed once group is set
	exited  chan struct{} // closed when the process has ended and its output has been read
}

// fault is what a plugin is killed for.
type fault string

func (f fault) Error() string { return string(f) }

func newChild(cmd *exec.Cmd) *child {
	c := &child{cmd: cmd, started: make(chan struct{}), exited: make(chan struct{})}
	c.stop, c.kill = context.WithCancelCause(context.Background())
	return c
}

func (c *child) Start(context.Context) (err error) {
	// Nothing is written to this pipe. Its end tells that the host is gone.
	stdin, lifeline, err := os.Pipe()
	if err != nil {
		return err
	}
	defer stdin.Close()
	if c.stdout, err = newStdout(&c.output, c.kill); err != nil {
		lifeline.Close()
		return err
	}
	c.cmd.Stdin, c.cmd.Stdout, c.cmd.Stderr = stdin, c.stdout.writer, &c.output
	c.cmd.WaitDelay = exitGrace / 4 // the plugin's own children may hold its output open
	if c.group, err = startGroup(c.cmd, stdin); err != nil {
		lifeline.Close()
		c.stdout.close()
		return err
	}
	close(c.started)
	go func() {
		defer close(c.exited)
		defer c.stdout.close()
		defer lifeline.Close()
		killGroup := sync.OnceFunc(c.group.kill)
		defer killGroup()
		defer context.AfterFunc(c.stop, killGroup)()
		_ = c.cmd.Wait() // the status is in ProcessState
	}()
	return nil
}

func (c *child) Wait(context.Context) error {
	<-c.exited
	return nil
}

func (c *child) Kill(context.Context) error {
	c.kill(nil)
	return nil
}

func (c *child) ID() string {
	select {
	case <-c.started:
		return strconv.Itoa(c.cmd.Process.Pid)
	default:
		return ""
	}
}

func (c *child) Name() string                    { return c.cmd.Path }
func (c *child) Stdout() io.ReadCloser           { return io.NopCloser(c.stdout.handshake()) }
func (c *child) Stderr() io.ReadCloser           { return io.NopCloser(strings.NewReader("")) }
func (c *child) Diagnose(context.Context) string { return "" }

func (c *child) PluginToHost(network, address string) (string, string, error) {
	return network, address, nil
}

func (c *child) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}
