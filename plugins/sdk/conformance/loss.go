package conformance

import (
	"fmt"
	"math"
	"slices"

	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/protocol/process"
)

const (
	// The made-up training run has enough sentences and updates to end most warm-ups.
	trainingBatches, batchSentences, updatesApart = 64, 200, 2000

	probeSentences = 5
	rounding       = 1e-4
)

// moment is a point in training that a session can return to.
type moment struct {
	update int64
	state  []byte
}

type session struct {
	*process.LossSession
	*run
}

func (u *use) checkLoss() {
	if u.plan.Steps[0].Operation == protocol.NativeLoss {
		u.skip("gradient", "an engine computes it")
		return
	}
	var want []outcome
	var middle, end moment
	first, err := u.startLoss(nil)
	if err == nil {
		defer first.Close()
		if _, middle, err = first.train(0, trainingBatches/2); err == nil {
			want, end, err = first.train(trainingBatches/2, trainingBatches)
		}
	}
	if !u.check(works, err) || !u.check(determinism, u.checkResumed(nil, 0, want, "in a second run")) {
		return
	}
	if !u.check("state round trip", u.checkResumed(middle.state, trainingBatches/2, want, "after resuming from the saved state")) {
		return
	}
	for _, c := range []struct {
		name  string
		check func(session, moment) error
	}{{order, session.checkOrder}, {batching, session.checkBatching}, {"gradient", session.checkGradient}, {"extreme values", session.checkExtremes}} {
		err := c.check(first, moment{})
		if err == nil {
			err = c.check(first, end)
		}
		u.check(c.name, err)
	}
}

func (u *use) startLoss(state []byte) (session, error) {
	local, _ := u.Service.(protocol.LossService)
	s, err := process.StartLoss(u.ctx, u.Program, local, protocol.LossRequest{Component: u.Name, Languages: languages(),
		Options: u.plan.Steps[0].Options, Inputs: u.linked, Needs: u.plan.Needs, Vocabulary: vocabulary(), State: state})
	return session{s, u.run}, err
}

func (s session) compute(rows []row, update int64) ([]outcome, error) {
	chunk, err := s.Chunk(len(rows))
	if err != nil {
		return nil, err
	}
	chunk.Update = update
	fill(chunk, rows)
	if err := s.Compute(s.ctx); err != nil {
		return nil, err
	}
	return outcomes(chunk), nil
}

// at computes rows as the first after a moment.
func (s session) at(m moment, rows []row) ([]outcome, error) {
	if err := s.Restart(m.state); err != nil {
		return nil, err
	}
	return s.compute(rows, m.update)
}

// train goes through some batches of the made-up run, and returns the outcomes of those in its second half.
func (s session) train(from, to int) (all []outcome, m moment, err error) {
	for i := from; i < to; i++ {
		results, err := s.compute(slices.Concat(sentences(batchSentences, uint64(i), 1.5)...), int64(i*updatesApart))
		if err != nil {
			return nil, m, err
		} else if i >= trainingBatches/2 {
			all = append(all, results...)
		}
	}
	m.update = int64(to * updatesApart)
	m.state, err = s.State(s.ctx)
	return all, m, err
}

// checkResumed trains in a new session from a batch on.
func (u *use) checkResumed(state []byte, from int, want []outcome, when string) error {
	s, err := u.startLoss(state)
	if err != nil {
		return err
	}
	defer s.Close()
	got, _, err := s.train(from, trainingBatches)
	return sameOutcomes(want, got, err, 0, when)
}

func sameOutcomes(want, got []outcome, err error, tolerance float64, when string) error {
	for i := 0; err == nil && i < len(want); i++ {
		if !slices.EqualFunc(want[i], got[i], func(x, y float32) bool { return near(float64(x), float64(y), tolerance) }) {
			err = fmt.Errorf("a token had the loss %v and the derivatives %.4g, and %s %v and %.4g", want[i][0], want[i][1:], when, got[i][0], got[i][1:])
		}
	}
	return err
}

// probe returns a small batch, and the outcomes of each of its sentences.
func (s session) probe(m moment) (batch [][]row, results [][]outcome, _ error) {
	batch = sentences(probeSentences, math.MaxUint64, 1.5)
	all, err := s.at(m, slices.Concat(batch...))
	for i := 0; err == nil && i < len(batch); i++ {
		results, all = append(results, all[:len(batch[i])]), all[len(batch[i]):]
	}
	return batch, results, err
}

func (s session) checkOrder(m moment) error {
	batch, want, err := s.probe(m)
	if err != nil {
		return err
	}
	slices.Reverse(batch)
	slices.Reverse(want)
	got, err := s.at(m, slices.Concat(batch...))
	return sameOutcomes(slices.Concat(want...), got, err, rounding, "with the sentences in another order")
}

func (s session) checkBatching(m moment) error {
	batch, want, err := s.probe(m)
	for i := 0; err == nil && i < len(batch); i++ {
		var got []outcome
		got, err = s.at(m, batch[i])
		err = sameOutcomes(want[i], got, err, rounding, "with its sentence alone in the chunk")
	}
	return err
}

// checkExtremes offers probabilities that round to 0 and 1. The session refuses results that are not finite.
func (s session) checkExtremes(m moment) error {
	_, err := s.at(m, slices.Concat(sentences(20, 0, 30)...))
	return err
}

// checkGradient compares every derivative with finite differences. At a kink or a jump, one side is enough.
func (s session) checkGradient(m moment) error {
	const step, relative, absolute, epsilon = 1.0 / 256, 0.02, 1e-3, 0x1p-22
	rows := slices.Concat(sentences(probeSentences, math.MaxUint64, 1.5)...)
	base, err := s.at(m, rows)
	if err != nil {
		return err
	}
	for i, original := range rows {
		for d, derivative := range base[i][1:] {
			var slopes [2]float64
			var name string
			noise := absolute // and what rounding the losses to 32 bits adds
			for side, h := range [2]float64{-step, step} {
				rows[i], name = original.moved(d, len(base[i])-1, h)
				moved, err := s.at(m, rows)
				if rows[i] = original; err != nil {
					return err
				}
				for j := range moved {
					if x, y := float64(moved[j][0]), float64(base[j][0]); x != y || j == i {
						slopes[side] += (x - y) / h
						noise += epsilon * math.Abs(y) / step
					}
				}
			}
			central := (slopes[0] + slopes[1]) / 2
			if !slices.ContainsFunc(append(slopes[:], central), func(slope float64) bool {
				return math.Abs(slope-float64(derivative)) <= noise+relative*math.Abs(slope)
			}) {
				return fmt.Errorf("the derivative by %s of row %d is given as %.4g, and finite differences make it %.4g", name, i, derivative, central)
			}
		}
	}
	return nil
}

// moved returns the row with a change to the value behind derivative d of count, and that value's name.
func (r row) moved(d, count int, h float64) (row, string) {
	switch {
	case count == len(r.logits):
		r.logits = slices.Clone(r.logits)
		r.logits[d] += float32(h)
		return r, fmt.Sprint("logit ", d)
	case d == 0:
		r.logProbShift = h
		return r, "the log-probability"
	}
	r.entropyShift = h
	return r, "the entropy"
}
