package conformance

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/tandem-mt/tandem/core/protocol"
)

func (u *use) checkMetric() {
	output := noisySample()
	test := append(sample(120, 1), output[120:]...)
	want, err := u.score(test, output, true)
	if !u.check(works, err) {
		return
	}
	got, err := u.score(test, output, true)
	if err == nil && !reflect.DeepEqual(got, want) {
		err = fmt.Errorf("a second run gave another score, interval or signature: %v and %v", want.Score, got.Score)
	}
	if !u.check(determinism, err) {
		return
	}
	compare := func(got protocol.Score, err error, when string) error {
		if err == nil && !near(got.Score, want.Score, 1e-5) {
			err = fmt.Errorf("the score was %v, and %s %v", want.Score, when, got.Score)
		}
		return err
	}
	indices := shuffle(len(test))
	got, err = u.score(pick(test, indices), pick(output, indices), true)
	u.check(order, compare(got, err, "with the lines in another order"))
	got, err = u.score(test, output, false)
	u.check("baseline independence", compare(got, err, "without a baseline"))
}

// score takes the target side of output for a translation of test, and the source side for the baseline's.
func (u *use) score(test, output []pair, baseline bool) (score protocol.Score, _ error) {
	set, setErr := u.writeCorpus(test)
	outputs, outputErr := u.writeCorpus(output)
	train, trainErr := u.writeCorpus(sample(10, 2))
	if err := errors.Join(setErr, outputErr, trainErr); err != nil {
		return score, err
	}
	inputs := map[string]protocol.Input{protocol.Test: set, protocol.Output: {Path: outputs.Target}, protocol.Train: train}
	if baseline {
		inputs[protocol.Baseline], inputs[protocol.BaselineTrain] = protocol.Input{Path: outputs.Source}, train
	}
	task, err := u.runStep(u.plan.Steps[0], inputs, 1)
	if err == nil {
		score, err = protocol.ReadScore(task.Dir)
	}
	switch {
	case err != nil:
	case score.CI != nil && score.CI[0] > score.CI[1]:
		err = fmt.Errorf("its interval runs from %v down to %v", score.CI[0], score.CI[1])
	case score.PValue != nil && (*score.PValue < 0 || *score.PValue > 1):
		err = fmt.Errorf("its p-value is %v", *score.PValue)
	}
	return score, err
}
