package plan

import (
	"context"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"

	"github.com/tandem-mt/tandem/core/config"
	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/selection"
)

// Filter is a filtered corpus that the plan makes.
type Filter struct {
	Variant *config.Variant // its Item.Name and its Params
	Kind    string
	// Scores, Rejected and Summary are files in the formats of [selection.Job].
	Scores, Rejected, Summary Artifact
	// Labels has "clean" or a kind of noise for each pair that was scored. It is absent unless the filter
	// was given a noisy corpus as it is. It is for reports: no step reads it.
	Labels Artifact
}

const (
	defaultFilter = "default"
	rejectedFile  = "rejected.jsonl"
	summaryFile   = "summary.json"
)

// ruleKeys are the keys of a filter that the host reads.
var ruleKeys = []string{selection.Threshold, selection.Share, selection.Words}

// rule reads how a filter's table selects pairs.
func rule(table config.Table) (selection.Rule, error) {
	r, given := selection.Default(), ""
	for _, key := range ruleKeys {
		value, isNumber := table.Number(key)
		if !table.Has(key) {
			continue
		} else if r = (selection.Rule{By: key, Value: value}); !isNumber {
			return r, table.Errorf(key, "want a number, not %s", protocol.Format(table.Get(key)))
		}
		if given != "" {
			return r, table.Errorf(key, "a filter selects by one rule, and this one has %s too", given)
		} else if err := r.Validate(); err != nil {
			return r, table.Errorf(key, "%v", err)
		}
		given = key
	}
	return r, nil
}

// filter plans the scoring of a corpus by a plugin, and then the host's selection, so that another rule scores nothing again.
func (b *builder) filter(v *config.Variant, from *dataset) (*dataset, error) {
	u, err := b.rewriterUse(v, protocol.Filter, protocol.Unfiltered, from, ruleKeys...)
	if err != nil {
		return nil, err
	}
	r, err := rule(v.Sub("filter"))
	if err != nil {
		return nil, err
	}
	scoring, err := b.apply(u, func(string) string { return fmt.Sprintf("%s: score pairs", v) }, checkScores)
	if err != nil {
		return nil, err
	}
	pairs, scores := &dataset{languages: from.languages, sides: from.sides}, Artifact{step: scoring, file: protocol.ScoresFile}
	inputs := pairs.inputs()
	inputs["scores"] = input{path: scores}
	step := b.hostStep(fmt.Sprintf("%s: select pairs", v), "select pairs", protocol.Values{r.By: r.Value}, inputs,
		func(ctx context.Context, task protocol.Task, monitor protocol.Monitor) error {
			in := func(name string) string { return task.Inputs[name].Path }
			out := func(name string) string { return filepath.Join(task.Dir, name) }
			summary, err := selection.Select(ctx, selection.Job{Rule: r, Scores: in("scores"), Rejected: out(rejectedFile), Summary: out(summaryFile),
				Corpus: corpus.Parallel{Source: in(column(0)), Target: in(column(1))}, Kept: corpus.Parallel{Source: out(column(0)), Target: out(column(1))}})
			if err == nil && summary.Kept == 0 {
				monitor.Log.Warn("the filter rejected every pair", "pairs", summary.Pairs)
			}
			return err
		})
	if step.filtered == "" {
		step.filtered = v.String()
	}
	b.plan.Filters = append(b.plan.Filters, &Filter{Variant: v, Kind: u.Name, Scores: scores, Labels: from.labels,
		Rejected: Artifact{step: step, file: rejectedFile}, Summary: Artifact{step: step, file: summaryFile}})
	return pairs.madeBy(step), nil
}

// checkScores makes sure that a filter gave each pair a valid row.
func checkScores(task protocol.Task) error {
	rows := 0
	for _, err := range selection.Rows(filepath.Join(task.Dir, protocol.ScoresFile)) {
		if rows++; err != nil {
			return err
		}
	}
	pairs, err := copyLines(context.Background(), io.Discard, fileLines(task.Inputs[protocol.Unfiltered].Source))
	if err == nil && rows != pairs {
		return fmt.Errorf("it scored %d of %d pairs", rows, pairs)
	}
	return err
}

// refuseEmptied makes a step fail if it reads a corpus of which a filter kept nothing. The selection
// itself succeeds, so that its reasons can be reported.
func (s *Step) refuseEmptied() {
	if s.recipe.Operation == overlapOperation {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(s.inputs)) {
		in := s.inputs[name]
		for i, a := range append([]Artifact{in.path, in.source, in.target}, in.references...) {
			if a.step == nil || a.step.filtered == "" {
				continue
			}
			run := s.run
			s.run = func(ctx context.Context, task protocol.Task, monitor protocol.Monitor) error {
				in := task.Inputs[name]
				path := append([]string{in.Path, in.Source, in.Target}, in.References...)[i]
				why := fmt.Sprintf("the filter of %s rejected every pair; the report gives its reasons, and filter.threshold or filter.share may keep some", a.step.filtered)
				if err := notEmpty(path, why); err != nil {
					return err
				}
				return run(ctx, task, monitor)
			}
		}
	}
}
