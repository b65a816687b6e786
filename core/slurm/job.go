// Package slurm runs steps as jobs on a Slurm cluster that shares the store's file system.
//
// All that a host and a job tell each other lies in the job's folder, and a job is known to Slurm by a
// name that is saved there before it is submitted. So any host can take up a job at any time.
package slurm

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tandem-mt/tandem/core/launcher"
	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/store"
	"github.com/tandem-mt/tandem/core/tempfile"
)

// StepCommand is the subcommand of tandem that a job runs.
const StepCommand = "step"

const (
	format = 1
	// maxStarts stops a step whose scratch folder keeps changing although it gets nowhere.
	maxStarts = 200

	descriptionFile = "job.json"     // from the host
	scriptFile      = "job.sh"       // from the host
	idFile          = "id.txt"       // from the host: Slurm's number for the last submission
	startsFile      = "starts.txt"   // from the job: a hash of the checkpoints that each attempt found
	outputFile      = "output.txt"   // from the job: its log and progress, as lines of JSON
	outcomeFile     = "outcome.json" // from the job
)

// description is all that a job needs.
type description struct {
	Format  int              `json:"format"`
	Name    string           `json:"name"` // the job's, in Slurm
	Store   string           `json:"store"`
	Key     string           `json:"key"`
	Program string           `json:"program"` // the copy of tandem
	Plugin  *launcher.Plugin `json:"plugin"`
	Task    protocol.Task    `json:"task"`
	Inputs  map[string]int64 `json:"inputs"` // the size of each file that it reads
	Retries int              `json:"retries"`
	Latency time.Duration    `json:"latency"`
}

// outcome is the end of a step. A job that is ended from outside leaves none.
type outcome struct {
	Error       string           `json:"error,omitempty"`
	OutOfMemory bool             `json:"out_of_memory,omitempty"`
	Files       map[string]int64 `json:"files"` // the size of each file that it wrote
}

// folder is the folder of a step that has, or is to have, a job.
type folder struct{ store.Folder }

func (f folder) path(name string) string { return filepath.Join(f.Job(), name) }

// refresh lists a folder, which makes NFS forget that a file in it was missing.
func refresh(dir string) { _, _ = os.ReadDir(dir) }

func readDescription(path string) (*description, error) {
	refresh(filepath.Dir(path))
	var d description
	if err := store.ReadJSON(path, &d); err != nil {
		return nil, err
	} else if d.Format != format || d.Plugin == nil || len(d.Plugin.Program.Command) == 0 {
		return nil, fmt.Errorf("%s does not describe a job in format %d", path, format)
	}
	return &d, nil
}

// description returns nil if there is no job.
func (f folder) description() (*description, error) {
	d, err := readDescription(f.path(descriptionFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return d, err
}

// outcome returns nil until there is one to be seen.
func (f folder) outcome() *outcome {
	refresh(f.Job())
	var o outcome
	if store.ReadJSON(f.path(outcomeFile), &o) != nil {
		return nil
	}
	return &o
}

func (f folder) words(name string) []string {
	data, _ := os.ReadFile(f.path(name)) // a missing file has none
	return strings.Fields(string(data))
}

// forget removes the job's folder. The description goes first, since a job may hold the rest open.
func (f folder) forget() {
	os.Remove(f.path(descriptionFile))
	os.RemoveAll(f.Job())
}

// checkpoints returns a hash of what the scratch folder holds.
func (f folder) checkpoints() string {
	files := map[string]store.File{}
	_ = fs.WalkDir(os.DirFS(f.Scratch()), ".", func(name string, entry fs.DirEntry, err error) error {
		// NFS gives such a name to a file that was removed while it was open.
		if err == nil && entry.Type().IsRegular() && !tempfile.IsDraft(name) && !strings.HasPrefix(entry.Name(), ".nfs") {
			files[name], _ = store.Describe(filepath.Join(f.Scratch(), name))
		}
		return nil
	})
	return store.Hash(files)
}

// stalled returns an error if the attempts so far, which have left these checkpoints, are getting nowhere.
func (f folder) stalled(checkpoints string, retries int) error {
	starts := f.words(startsFile)
	if len(starts) >= maxStarts {
		return fmt.Errorf("the job has been started %d times", len(starts))
	} else if len(starts) < retries || slices.ContainsFunc(starts[len(starts)-retries:], func(found string) bool { return found != checkpoints }) {
		return nil
	}
	return fmt.Errorf("the job makes no progress: %d attempts in a row were ended without a new checkpoint; it may need more time", retries)
}
