package experiment

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tandem-mt/tandem/core/plan"
	"github.com/tandem-mt/tandem/core/provenance"
)

// maxChanges is how many differences are named for one step.
const maxChanges = 6

// describe says what a run would do, and why.
func (e *experiment) describe() error {
	state := e.plan.Survey(e.store)
	last, _ := provenance.Read(filepath.Join(e.Out, provenance.File)) // without it there are fewer reasons to give
	history := e.newHistory(last)
	var out strings.Builder
	for _, name := range e.plan.Unfetched {
		fmt.Fprintf(&out, "fetch %s\n", name)
	}
	for _, step := range e.plan.Steps {
		if state.Result(step) != nil {
			fmt.Fprintf(&out, "done  %s\n", step.Name)
		} else if reasons := history.why(state, step); reasons != nil {
			fmt.Fprintf(&out, "run   %s (%s)\n", step.Name, strings.Join(reasons, "; "))
		} else {
			fmt.Fprintf(&out, "run   %s\n", step.Name)
		}
	}
	fmt.Fprintf(&out, "%d to run and %d done, in %s", state.Left(), len(e.plan.Steps)-state.Left(), e.Out)
	if last == nil && state.Left() > 0 {
		out.WriteString(", which records no earlier run")
	}
	_, err := io.WriteString(e.Stdout, out.String()+"\n")
	return err
}

// history is the last run in a folder, arranged for comparing steps with.
type history struct {
	*experiment
	steps   map[string]*provenance.Step // by name; nil if there was no run
	kin     map[string]*provenance.Step // the first of each name less its variant
	sources map[string]string           // the names of today's inputs, by hash
}

func (e *experiment) newHistory(last *provenance.Record) *history {
	h := &history{experiment: e, kin: map[string]*provenance.Step{}, sources: map[string]string{}}
	if last == nil {
		return h
	}
	h.steps = map[string]*provenance.Step{}
	for i, step := range slices.Backward(last.Steps) {
		h.steps[step.Name], h.kin[withoutVariant(step.Name)] = &last.Steps[i], &last.Steps[i]
	}
	for _, input := range e.plan.Texts() {
		h.sources[input.Digest] = input.Name
	}
	return h
}

// withoutVariant turns "nmt[seed=2]: training" into "nmt: training".
func withoutVariant(name string) string {
	if start, end := strings.Index(name, "["), strings.LastIndex(name, "]: "); 0 <= start && start < end {
		return name[:start] + name[end+1:]
	}
	return name
}

// why returns the reasons for running a step that is not done.
func (h *history) why(state *plan.State, step *plan.Step) (reasons []string) {
	var key string
	if state.Ready(step) {
		key = state.Key(step)
		if folder := h.store.Folder(key); h.store.Busy(key) {
			return []string{"it is running now"}
		} else if _, err := os.Stat(folder.Job()); err == nil {
			return []string{"it has a Slurm job, which is taken up"}
		} else if cause, _, _ := strings.Cut(folder.Failure(), "\n"); cause != "" {
			return []string{"it failed last time: " + cause}
		} else if folder.Begun() {
			return []string{"it was interrupted, and goes on"}
		}
	}
	before := h.steps[step.Name]
	if h.steps != nil && before == nil {
		reasons = append(reasons, "new")
	}
	if like := cmp.Or(before, h.kin[withoutVariant(step.Name)]); like != nil {
		reasons = append(reasons, h.changes(like.Recipe, state.Recipe(step))...)
	}
	if len(reasons) > maxChanges {
		reasons = append(reasons[:maxChanges], fmt.Sprintf("%d more changes", len(reasons)-maxChanges))
	}
	switch i := slices.IndexFunc(step.Needs, func(need *plan.Step) bool { return state.Result(need) == nil }); {
	case i >= 0:
		return append(reasons, "after "+step.Needs[i].Name)
	case reasons != nil || before == nil:
		return reasons
	case before.State != provenance.Done:
		return []string{"the last run did not get to it"}
	case before.Key == key:
		return []string{"its result is missing from the store, or damaged"}
	}
	return []string{"a setting changed that is not recorded, such as a secret"}
}

// changes lists how a recipe differs from an earlier one.
func (h *history) changes(old, now provenance.Recipe) (changes []string) {
	if old.Kind != now.Kind || old.Component != now.Component || old.Operation != now.Operation {
		return []string{"it was " + strings.TrimSpace(old.Component+" "+old.Operation)}
	}
	switch i := slices.IndexFunc(h.plugins, func(p plan.Plugin) bool { return p.Identity == now.Plugin }); {
	case onCUDA(old) != onCUDA(now): // the option tells, and the program follows from it
	case old.Plugin != now.Plugin && i > 0:
		changes = append(changes, "plugin "+h.plugins[i].Name+" changed")
	case old.Plugin != now.Plugin:
		changes = append(changes, "the tandem binary changed")
	case len(old.Losses) == len(now.Losses) && !slices.Equal(old.Losses, now.Losses):
		changes = append(changes, "the plugin of a loss changed")
	}
	if old.Source != now.Source || old.Target != now.Target {
		changes = append(changes, fmt.Sprintf("the languages were %s to %s", old.Source, old.Target))
	}
	options := provenance.Hide(now.Options)
	for _, key := range union(old.Options, options) {
		if was, is := show(old.Options[key]), show(options[key]); was != is {
			changes = append(changes, fmt.Sprintf("%s was %s and is %s", key, was, is))
		}
	}
	for _, name := range union(old.Inputs, now.Inputs) {
		was, had := old.Inputs[name]
		switch is, has := now.Inputs[name]; {
		case !had:
			changes = append(changes, "input "+name+" is new")
		case !has:
			changes = append(changes, "input "+name+" is gone")
		case was == is || was == "" || is == "":
		case h.sources[is] != "":
			changes = append(changes, fmt.Sprintf("input %s changed: %s", name, h.sources[is]))
		default:
			changes = append(changes, "input "+name+" changed")
		}
	}
	return changes
}

func onCUDA(r provenance.Recipe) bool {
	return r.Options["device"] == "cuda" || r.Options["decode.device"] == "cuda"
}

func union[V any](a, b map[string]V) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

// show writes a value as the record does, so that one which was read from it compares equal.
func show(value any) string {
	if value == nil {
		return "unset"
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // options are plain values
	return strings.TrimSpace(text.String())
}
