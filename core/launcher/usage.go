package launcher

import "os"

// WithEnv returns the plugin with further KEY=VALUE entries in the environment of its processes.
func (p *Plugin) WithEnv(env ...string) *Plugin {
	changed := *p
	changed.env = env
	return &changed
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
