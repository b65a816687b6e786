package experiment

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/tandem-mt/tandem/core/provenance"
	"github.com/tandem-mt/tandem/core/slurm"
	"github.com/tandem-mt/tandem/core/store"
)

// StatusFormat is the version of the fields of a [Status].
const StatusFormat = 1

// Status is how far an experiment has got.
type Status struct {
	Format  int          `json:"format"`
	Out     string       `json:"out"`
	Live    bool         `json:"live"` // the folder's latest run is at work
	Done    int          `json:"done"`
	Running int          `json:"running"`
	Failed  int          `json:"failed"`
	Left    int          `json:"left"`
	Steps   []StepStatus `json:"steps"`
}

// StepStatus is how far a step has got.
type StepStatus struct {
	Name    string           `json:"name"`
	State   provenance.State `json:"state"`
	Key     string           `json:"key,omitempty"`
	Seconds float64          `json:"seconds,omitempty"` // of a step that is done
	Job     *slurm.Entry     `json:"job,omitempty"`
	Note    string           `json:"note,omitempty"` // why it failed, or what it has left behind
	Log     string           `json:"log,omitempty"`
}

// Inspect returns the status of the run that options.Config names, and writes nothing. For a folder
// it gives the steps of the latest run there, and for a config those that the config has now.
func Inspect(ctx context.Context, options Options) (*Status, error) {
	p, err := find(options)
	if err != nil {
		return nil, err
	}
	s := &Status{Format: StatusFormat, Out: p.out, Live: p.record != nil && p.store.Live(store.RunID(p.record.Run))}
	switch {
	case p.config != "":
		options.Store, options.DryRun = p.store.Root(), true
		s.Steps, err = plannedSteps(ctx, options)
	case p.record == nil:
		err = fmt.Errorf("%s has no %s, so its steps are known only from its config: %w", cmp.Or(p.out, "."), provenance.File, ErrNoRun)
	case !p.store.Exists():
		err = fmt.Errorf("the store of %s, %s, is not there; --store names its new place", p.out, p.store.Root())
	default:
		s.Steps, err = p.recordedSteps()
	}
	if err != nil {
		return nil, err
	}
	var open []string
	for i := range s.Steps {
		if step := &s.Steps[i]; step.Key != "" {
			if step.inspect(p.store); step.State != provenance.Done {
				open = append(open, step.Key)
			}
		}
	}
	jobs, err := slurm.Inspect(ctx, p.store, open)
	if err != nil {
		fmt.Fprintln(options.Stderr, "warning: the state of the Slurm jobs is unknown:", err)
	}
	counts := map[provenance.State]*int{provenance.Done: &s.Done, provenance.Running: &s.Running, provenance.Failed: &s.Failed, provenance.Left: &s.Left}
	for i := range s.Steps {
		step := &s.Steps[i]
		step.addJob(jobs[step.Key])
		*counts[step.State]++
	}
	return s, nil
}

func plannedSteps(ctx context.Context, options Options) (steps []StepStatus, _ error) {
	e, err := load(options)
	if err != nil {
		return nil, err
	} else if err := e.prepare(ctx); err != nil {
		return nil, err
	}
	state := e.plan.Survey(e.store)
	for _, step := range e.plan.Steps {
		s := StepStatus{Name: step.Name, State: provenance.Left}
		if state.Ready(step) {
			s.Key = state.Key(step)
		}
		steps = append(steps, s)
	}
	return steps, nil
}

// recordedSteps takes the keys from the store too, where a run notes each before it starts the step.
func (p *place) recordedSteps() (steps []StepStatus, _ error) {
	for _, step := range p.record.Steps {
		steps = append(steps, StepStatus{Name: step.Name, State: provenance.Left, Key: step.Key})
	}
	uses, err := p.store.Uses(store.RunID(p.record.Run))
	for _, use := range uses {
		if 0 <= use.Step && use.Step < len(steps) {
			steps[use.Step].Key = use.Key
		}
	}
	return steps, err
}

func (s *StepStatus) inspect(st *store.Store) {
	folder, busy := st.Folder(s.Key), st.Busy(s.Key) // in this order, a step that is just finishing is not missed
	switch result := st.Lookup(s.Key); {
	case result != nil:
		s.State, s.Seconds = provenance.Done, result.Seconds
	case busy:
		s.State, s.Log = provenance.Running, folder.Log()
	case folder.Failure() != "":
		s.State, s.Note, s.Log = provenance.Failed, folder.Failure(), folder.Log()
	case folder.Begun():
		s.Note, s.Log = "interrupted", folder.Log()
	}
}

func (s *StepStatus) addJob(job slurm.Status) {
	switch {
	case job.Entry != nil:
		s.State, s.Job, s.Note = provenance.Running, job.Entry, ""
	case s.State == provenance.Running:
	case job.Finished:
		s.Note = "its job is done, and the next run takes the result"
	case job.Error != "":
		s.State, s.Note = provenance.Failed, job.Error
	}
}

// String lists the steps and sums them up.
func (s *Status) String() string {
	var out strings.Builder
	for _, step := range s.Steps {
		note, _, _ := strings.Cut(step.Note, "\n")
		switch {
		case step.Job != nil:
			note = step.Job.String()
		case step.State == provenance.Done:
			note = time.Duration(step.Seconds * float64(time.Second)).Round(time.Second / 10).String()
		case step.State == provenance.Failed:
			note += "; log: " + step.Log
		}
		if fmt.Fprintf(&out, "%-8s%s", step.State, step.Name); note != "" {
			fmt.Fprintf(&out, " (%s)", note)
		}
		out.WriteString("\n")
	}
	fmt.Fprintf(&out, "%d done, %d running, %d failed and %d left, in %s", s.Done, s.Running, s.Failed, s.Left, s.Out)
	if s.Live {
		out.WriteString("; its run is at work")
	} else if s.Done < len(s.Steps) {
		out.WriteString("; no run is at work")
	}
	return out.String() + "\n"
}
