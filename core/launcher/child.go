package launcher

import (
	"bufio"
	"context"
	"io"
	"os/exec"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"
)

// handshakeLine matches the first line that a plugin prints, and captures its protocol version.
var handshakeLine = regexp.MustCompile(`^\d+\|(\d+)\|\w+\|`)

// child is go-plugin's runner.Runner. Unlike the stock one it keeps the plugin's last output and exit
// status, and ties the life of the plugin and its own children to the host's.
type child struct {
	cmd       *exec.Cmd
	output    tail
	handshake *io.PipeReader
	started   time.Time

	stop context.Context // ends when the child is to be killed
	kill context.CancelFunc

	exited    chan struct{} // closed when the process has ended and its output has been read
	firstLine string        // of standard output; set before exited is closed
}

func newChild(cmd *exec.Cmd) *child {
	stop, kill := context.WithCancel(context.Background())
	return &child{cmd: cmd, stop: stop, kill: kill, exited: make(chan struct{})}
}

func (c *child) Start(context.Context) error {
	// Nothing is written to this pipe. Its end tells the plugin that the host is gone.
	if _, err := c.cmd.StdinPipe(); err != nil {
		return err
	}
	c.started = time.Now()
	result := make(chan error)
	go c.supervise(result)
	return <-result
}

// supervise starts the process, reports how that went, and stays until it has ended.
func (c *child) supervise(started chan<- error) {
	// Linux signals the plugin when the thread that started it ends, so keep that thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer close(c.exited)

	stdout, stdoutWriter := io.Pipe()
	handshake, handshakeWriter := io.Pipe()
	c.handshake = handshake
	c.cmd.Stdout, c.cmd.Stderr = stdoutWriter, &c.output
	c.cmd.WaitDelay = exitGrace / 4 // the plugin's own children may hold its output open
	c.cmd.SysProcAttr = processAttributes()
	err := c.cmd.Start()
	started <- err
	if err != nil {
		return
	}
	var reader sync.WaitGroup
	reader.Go(func() { c.readStdout(stdout, handshakeWriter) })
	cancelKill := context.AfterFunc(c.stop, func() { killGroup(c.cmd.Process) })
	_ = c.cmd.Wait() // the status is in ProcessState
	if cancelKill() {
		killGroup(c.cmd.Process)
	}
	stdoutWriter.Close()
	reader.Wait()
}

// readStdout hands go-plugin the first line, and keeps everything but a handshake as output.
func (c *child) readStdout(stdout io.Reader, handshake io.WriteCloser) {
	reader := bufio.NewReader(stdout)
	line, _ := reader.ReadSlice('\n')
	c.firstLine = string(line)
	if !handshakeLine.Match(line) {
		_, _ = c.output.Write(line)
	}
	_, _ = handshake.Write(line)
	handshake.Close()
	_, _ = io.Copy(&c.output, reader)
}

func (c *child) Wait(context.Context) error {
	<-c.exited
	return nil
}

func (c *child) Kill(context.Context) error {
	c.kill()
	return nil
}

func (c *child) ID() string {
	if c.cmd.Process == nil {
		return ""
	}
	return strconv.Itoa(c.cmd.Process.Pid)
}

func (c *child) Name() string                    { return c.cmd.Path }
func (c *child) Stdout() io.ReadCloser           { return c.handshake }
func (c *child) Stderr() io.ReadCloser           { return io.NopCloser(strings.NewReader("")) }
func (c *child) Diagnose(context.Context) string { return "" }

func (c *child) PluginToHost(network, address string) (string, string, error) {
	return network, address, nil
}

func (c *child) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}
