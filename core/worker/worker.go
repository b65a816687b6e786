// Package worker carries out a task in a plugin's process on this machine, and measures it.
package worker

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/tandem-mt/tandem/core/launcher"
	"github.com/tandem-mt/tandem/core/machine"
	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/provenance"
)

// ErrMemory marks the failure of a plugin that the system killed for lack of memory.
var ErrMemory = errors.New("killed for lack of memory")

// Killed is the failure of a plugin that was ended from outside, which another attempt need not share.
type Killed struct{ error }

// Worker is a plugin, and the surroundings to run it in.
type Worker struct {
	Plugin *launcher.Plugin
	Temp   string   // the folder for temporary files, which lasts for one attempt
	Env    []string // further KEY=VALUE entries
	// MemoryKills is [machine.MemoryKills].
	MemoryKills func() int64
}

// Run carries out a task. Whatever the outcome, it returns the processor time and the memory that this took.
func (w Worker) Run(ctx context.Context, task protocol.Task, monitor protocol.Monitor) (cost provenance.Cost, _ error) {
	for _, losses := range task.Losses { // the engine that starts them can compare only sizes and dates
		for _, loss := range losses {
			if err := loss.Program.CheckUnchanged(); err != nil {
				return cost, err
			}
		}
	}
	temp, remove, err := w.makeTemp()
	if err != nil {
		return cost, err
	}
	defer remove()
	kills := w.MemoryKills()
	process, err := w.Plugin.WithEnv(append([]string{"TMPDIR=" + temp, "TMP=" + temp, "TEMP=" + temp}, w.Env...)...).Start(ctx)
	if err != nil {
		return cost, err
	}
	err = process.Run(ctx, task, monitor)
	died := process.Exited()
	if died == nil {
		cost.PeakMemory = machine.PeakMemory(process.PID())
	}
	process.Close()
	if state := process.Exited(); state != nil {
		cost.CPUSeconds = (state.UserTime() + state.SystemTime()).Seconds()
		cost.PeakMemory = max(cost.PeakMemory, machine.FinalPeakMemory(state))
	}
	switch {
	case err == nil && !w.Plugin.IsBuiltin(): // it may have read its files at any time
		return cost, w.Plugin.Program.CheckUnchanged()
	case err == nil || ctx.Err() != nil || died == nil || !killed(died):
		return cost, err
	case w.MemoryKills() == kills:
		return cost, Killed{err}
	case cost.PeakMemory == 0:
		return cost, fmt.Errorf("%w: %w", ErrMemory, err)
	}
	return cost, fmt.Errorf("%w at %s: %w", ErrMemory, humanize.IBytes(uint64(cost.PeakMemory)), err)
}

// killed reports whether a process ended by SIGKILL or SIGTERM, as opposed to a crash.
func killed(state *os.ProcessState) bool {
	return state.String() == "signal: killed" || state.String() == "signal: terminated"
}

const linkPrefix, linkLetters = "tandem-", 8

// removeDeadLinks removes the links that killed runs have left, once their folders are gone.
func removeDeadLinks() {
	names, _ := fs.Glob(os.DirFS(os.TempDir()), linkPrefix+strings.Repeat("[A-Z2-7]", linkLetters))
	for _, name := range names {
		link := filepath.Join(os.TempDir(), name)
		if _, err := os.Stat(link); errors.Is(err, fs.ErrNotExist) {
			os.Remove(link)
		}
	}
}

// makeTemp makes the temporary folder, and returns the path to give the plugin. For any but Tandem's own
// that is a short link, because libraries make sockets there, whose paths may have about 100 bytes.
func (w Worker) makeTemp() (path string, remove func(), _ error) {
	os.RemoveAll(w.Temp) // a killed attempt's
	removeDeadLinks()
	if err := os.MkdirAll(w.Temp, 0o777); err != nil {
		return "", nil, err
	}
	link, err := filepath.Abs(filepath.Join(os.TempDir(), linkPrefix+rand.Text()[:linkLetters]))
	if err != nil || w.Plugin.IsBuiltin() || os.Symlink(w.Temp, link) != nil {
		return w.Temp, func() { os.RemoveAll(w.Temp) }, nil
	}
	return link, func() { os.Remove(link); os.RemoveAll(w.Temp) }, nil
}
