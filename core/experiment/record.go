package experiment

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/tandem-mt/tandem/core/plan"
	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/provenance"
	"github.com/tandem-mt/tandem/core/publish"
	"github.com/tandem-mt/tandem/core/scheduler"
)

// record describes the run as far as it has got.
func (r *run) record(state *plan.State, failed []scheduler.Failure) *provenance.Record {
	record := &provenance.Record{Format: provenance.Format, Started: r.started.UTC().Truncate(time.Second), Executor: r.config.Executor.Kind,
		Threads: r.Threads, Store: r.storePath(), Run: string(r.entry.ID), Machine: r.Machine.Machine, Inputs: r.plan.Texts(),
		Versions: provenance.Versions{Tandem: provenance.Version(), Go: runtime.Version()}}
	for _, plugin := range r.plugins {
		record.Versions.Plugins = append(record.Versions.Plugins, provenance.Plugin{Name: plugin.Name, Identity: plugin.Identity})
	}
	failures := map[string]scheduler.Failure{}
	for _, f := range failed {
		failures[state.Key(f.Step)] = f
	}
	var secrets provenance.Secrets
	seeds := map[int64]bool{}
	for _, step := range r.plan.Steps {
		s := provenance.Step{Name: step.Name, State: provenance.Left, Recipe: state.Recipe(step)}
		if s.Options = secrets.Hide(s.Options); state.Ready(step) {
			s.Key = state.Key(step)
		}
		if result := state.Result(step); result != nil {
			s.State, s.Cost, s.Reused = provenance.Done, result.Cost, r.found[step.Index]
		} else if f, ok := failures[s.Key]; ok {
			s.State, s.Cost, s.Error, s.Log = provenance.Failed, r.store.Folder(s.Key).Cost(), f.Err.Error(), f.Log
		}
		for key, value := range s.Options {
			if seed, ok := value.(int64); ok && strings.HasSuffix("."+key, "."+protocol.SeedKey) && s.Options["shuffled"] != false {
				seeds[seed] = true
			}
		}
		record.Steps = append(record.Steps, s)
	}
	record.Seeds = slices.Sorted(maps.Keys(seeds))
	record.Config = provenance.Config{Path: r.Config, Values: r.publicConfig(&secrets)}
	return record
}

// publicConfig returns the config without what may be secret. Nothing tells which argument of a plugin
// is, so only those that name files are shown.
func (e *experiment) publicConfig(secrets *provenance.Secrets) map[string]any {
	values := secrets.Hide(e.config.Values())
	plugins, _ := values["plugin"].(map[string]any)
	for name, table := range plugins {
		command := slices.Clone(e.config.Plugins[name].Command)
		for i := 1; i < len(command); i++ {
			if _, err := os.Stat(e.config.Resolve(command[i])); err != nil {
				command[i] = secrets.Add(command[i])
			}
		}
		table.(map[string]any)["command"] = command
	}
	if vars, ok := values["vars"].(map[string]any); ok {
		values["vars"] = secrets.HideParts(vars)
	}
	return values
}

// storePath returns the store's path, from the output folder if it lies in that and so moves with it.
func (e *experiment) storePath() string {
	if inside, err := filepath.Rel(absolute(e.Out), e.store.Root()); err == nil && filepath.IsLocal(inside) {
		return filepath.ToSlash(inside)
	}
	return e.store.Root()
}

func recordFile(record *provenance.Record) (publish.File, error) {
	data, err := json.MarshalIndent(record, "", " ")
	return publish.Bytes(provenance.File, append(data, '\n')), err
}
