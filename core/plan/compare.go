package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tandem-mt/tandem/core/protocol"
)

// field is every score of one metric on one test set.
type field struct {
	systems         []*System
	scores, outputs []Artifact
	best            Artifact
}

func (s *Score) fieldID(test *Test) string {
	return test.id + s.metric.Name + string(newID().options(s.metric.options))
}

// addComparisons plans the significance tests.
func (b *builder) addComparisons() error {
	fields := map[string]*field{}
	for _, s := range b.plan.Systems {
		for _, test := range s.Tests {
			for _, score := range test.Scores {
				id := score.fieldID(test)
				if fields[id] == nil {
					fields[id] = &field{}
				}
				f := fields[id]
				f.systems, f.scores, f.outputs = append(f.systems, s), append(f.scores, score.Alone), append(f.outputs, test.Output)
			}
		}
	}
	for _, s := range b.plan.Systems {
		v, compared := s.Variant, false
		for _, test := range s.Tests {
			baselines, output, err := b.baseline(s, test)
			if err != nil {
				return err
			}
			compared = compared || baselines != nil
			for _, score := range test.Scores {
				if v.AgainstBest {
					f := fields[score.fieldID(test)]
					if f.best.absent() {
						f.best = b.choose(fmt.Sprintf("find the best %s on %s", score.Metric, test.Name), f.scores, f.outputs)
					}
					baselines, output = f.systems, f.best
				}
				if err := b.compare(s, test, score, baselines, output); err != nil {
					return err
				}
			}
		}
		if v.Baseline != nil && len(s.Tests) > 0 && !compared && !v.Item.Inherits("baseline") {
			return v.Errorf("baseline", "%s is not scored on any test set of %s", v.Baseline, v)
		}
	}
	return nil
}

// baseline returns the candidates for a system's baseline and the winner's output, if they translate the test set too.
func (b *builder) baseline(s *System, test *Test) ([]*System, Artifact, error) {
	if s.Variant.Baseline == nil {
		return nil, Artifact{}, nil
	}
	selection, err := b.selection(s.Variant.Baseline)
	if err != nil {
		return nil, Artifact{}, err
	}
	var outputs []Artifact
	for _, candidate := range selection.Candidates {
		i := slices.IndexFunc(candidate.Tests, func(t *Test) bool { return t.id == test.id })
		if i < 0 {
			return nil, Artifact{}, nil
		}
		outputs = append(outputs, candidate.Tests[i].Output)
	}
	if len(outputs) == 1 {
		return selection.Candidates, outputs[0], nil
	}
	return selection.Candidates, b.choose(fmt.Sprintf("%s: select for %s", selection.Choice, test.Name), selection.Scores, outputs), nil
}

func (b *builder) compare(s *System, test *Test, score *Score, baselines []*System, output Artifact) error {
	score.Baselines, score.BaselineOutput = baselines, output
	if baselines == nil || len(baselines) == 1 && baselines[0] == s {
		return nil
	}
	name := fmt.Sprintf("%s: %s on %s", s.Variant, score.Metric, test.Name)
	paired, alone := *score.metric, *score.metric
	if train, reads := score.Alone.step.inputs[protocol.Train]; reads {
		theirs, known := b.baselineTrain(name, baselines, output)
		if !known {
			return nil
		}
		paired.inputs = map[string]input{protocol.Train: train, protocol.BaselineTrain: theirs}
		alone.inputs = map[string]input{protocol.Train: theirs}
	}
	var errs [2]error
	score.Paired, errs[0] = b.score(name+" against its baseline", &paired, test.set, test.Output, output)
	score.BaselineAlone, errs[1] = b.score(name+" of its baseline", &alone, test.set, output, Artifact{})
	return errors.Join(errs[:]...)
}

// baselineTrain returns the training corpus of the baseline whose output is given, if all candidates have one.
func (b *builder) baselineTrain(name string, baselines []*System, output Artifact) (train input, known bool) {
	var sources, targets []Artifact
	for _, baseline := range baselines {
		if baseline.train == nil {
			return train, false
		}
		train = baseline.train.facing(baseline.Languages())
		sources, targets = append(sources, train.source), append(targets, train.target)
	}
	if output.among != nil {
		scores := output.step.inputs["scores"].references
		train.source, train.target = b.choose(name+": select", scores, sources), b.choose(name+": select", scores, targets)
	}
	return train, true
}
