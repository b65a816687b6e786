package builtin

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/plugins/sdk"
	"github.com/tandem-mt/tandem/smt"
)

// Plan has a step for each stage, named as the stage's table of options is, and one for each further text.
//
// A plan sees no data, so memory is estimated for a small corpus and a dev set of some thousand lines.
// The host raises the estimate of a step whose inputs are large.
func (e smtEngine) Plan(setup sdk.Setup) ([]sdk.Step, error) {
	const mib = 1 << 20
	var steps []sdk.Step
	add := func(name, options string, memory int, inputs ...string) {
		step := sdk.Step{Name: name, Options: strings.Fields(options), Inputs: inputs, Resources: sdk.Resources{Memory: int64(memory) * mib}}
		steps = append(steps, step)
	}
	system, first, parts := initKey, initKey, []string{initKey} // the source of casing, of the first language model, and of the rest
	if !setup.Has(initKey) {
		system, first, parts = "prepare", "lm", []string{"prepare", "table"}
		corpora := setup.List(sdk.Train)
		if corpora == nil {
			corpora = []string{sdk.Train}
		}
		add("prepare", "prepare", 256, corpora...)
		add("align", "align", 1024, "prepare")
		add("lm", "lm", e.LM.Memory+256, "prepare")
		add("table", "table", e.Table.Memory+256, "prepare", "align")
		if e.OSM.Order > 0 {
			add("osm", "osm", e.OSM.Memory+256, "prepare", "align")
			parts = append(parts, "osm")
		}
	}
	models := []string{first}
	for _, text := range setup.List(monolingualKey) {
		models = append(models, strings.Replace(text, monolingualKey, "lm", 1))
		add(models[len(models)-1], "lm", e.LM.Memory+1024, system, text) // the text may be compressed
	}
	if e.Mix == smt.Interpolate && len(models) > 1 {
		add("mix", "", 256, distinct(append(models, system, sdk.Dev))...)
		models = []string{"mix"}
	}
	options, inputs := "tune", slices.Concat(parts, models)
	if setup.Has(sdk.Dev) {
		options, inputs = "tune seed", append(inputs, sdk.Dev)
	}
	add("tune", options, 1024, distinct(inputs)...)
	return steps, nil
}

func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

func (e smtEngine) Train(ctx context.Context, job *sdk.Job) error {
	scratch, err := job.Scratch()
	if err != nil {
		return err
	}
	run := smt.Run{Threads: job.MaxThreads(), Log: job.Log, Progress: job.Progress, TempDir: scratch}
	folder := func(step string) string { return job.Inputs[step].Path }
	// A step has at most one of these pairs of inputs, and the path of the other is empty.
	system, first := folder("prepare")+folder(initKey), folder("lm")+folder("mix")
	var more []string
	for _, input := range job.List("lm") {
		more = append(more, input.Path)
	}
	if job.Step == "align" || job.Step == "osm" || job.Step == "tune" {
		// The largest heaps have few pointers, so collecting often costs little and keeps them from doubling.
		defer debug.SetGCPercent(debug.SetGCPercent(25))
	}
	switch job.Step {
	case "prepare":
		var parts []corpus.Parallel
		for _, part := range job.List(sdk.Train) {
			parts = append(parts, sides(part))
		}
		if parts == nil {
			parts = append(parts, sides(job.Inputs[sdk.Train]))
		}
		return smt.Prepare(ctx, job.Dir, parts[0], smt.Languages(job.Languages), e.Prepare, run, parts[1:]...)
	case "align":
		return smt.Align(ctx, job.Dir, system, e.Align, run)
	case "lm":
		return smt.BuildLanguageModel(ctx, job.Dir, system, e.LM, run)
	case "table":
		return smt.BuildTable(ctx, job.Dir, system, folder("align"), e.Table, run)
	case "osm":
		return smt.BuildOperationModel(ctx, job.Dir, system, folder("align"), e.OSM, run)
	case "mix":
		return smt.MixLanguageModels(ctx, job.Dir, system, append([]string{first + folder(initKey)}, more...), job.Inputs[sdk.Dev].Target, run)
	case "tune":
		dev, tuned := job.Inputs[sdk.Dev]
		if !tuned {
			job.Log.Warn("the system has no dev set, so its weights are not tuned")
		}
		parts := smt.Parts{
			Prepared: folder("prepare"), LanguageModel: first, Table: folder("table"), Operations: folder("osm"),
			MoreLanguageModels: more, Parent: folder(initKey),
		}
		return smt.Tune(ctx, job.Dir, parts, sides(dev), e.Tune, e.Seed, run, dev.References...)
	}
	text, ok := job.Inputs[strings.Replace(job.Step, "lm", monolingualKey, 1)]
	if !ok {
		return fmt.Errorf("smt has no step %q", job.Step)
	}
	path := text.Target
	if text.Languages.Target != job.Languages.Target {
		path = text.Source
	}
	return smt.BuildMonolingualModel(ctx, job.Dir, system, path, e.LM, run)
}
