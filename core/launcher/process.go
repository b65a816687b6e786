package launcher

import (
	"context"
	"errors"

	"github.com/tandem-mt/tandem/core/protocol"
)

// Process is a running plugin. If it dies, calls fail with its name and last output.
type Process struct{ protocol.Service }

// Start runs the plugin and connects to it. The process ends on [Process.Close], or when the host does.
// Start one for Describe and Plan, and one for each step that runs: a thread share applies to a whole process.
func (p *Plugin) Start(_ context.Context) (*Process, error) {
	return nil, errors.Join(p.checkUnchanged(), errors.ErrUnsupported)
}

// Close ends the process and waits for it.
func (p *Process) Close() {}
