package conformance

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tandem-mt/tandem/core/protocol"
)

type verdict struct {
	score  float64
	reason string
}

func (u *use) checkFilter() {
	pairs := noisySample()
	want, err := u.judge(pairs, 1)
	if !u.check(works, err) {
		return
	}
	got, err := u.judge(pairs, 2)
	if !u.check(determinism, same(pairs, want, got, err, "the next time")) {
		return
	}
	if u.plan.Steps[0].Operation == protocol.WholeCorpus {
		u.skip(order+" and "+batching, "it judges a corpus as a whole")
		return
	}
	compare := func(indices []int, when string) error {
		got, err := u.judge(pick(pairs, indices), 1)
		want := pick(want, indices)
		for i := range min(len(got), len(want)) {
			if near(got[i].score, want[i].score, 1e-4) { // a neural scorer rounds differently in another batch
				got[i].score = want[i].score
			}
		}
		return same(pick(pairs, indices), want, got, err, when)
	}
	u.check(order, compare(shuffle(len(pairs)), "in another order"))
	u.check(batching, compare([]int{0, 1, 2, 3, 4}, "among fewer pairs"))
}

func (u *use) judge(pairs []pair, threads int) (verdicts []verdict, _ error) {
	texts, err := u.runOn(protocol.Unfiltered, pairs, threads, protocol.ScoresFile)
	if err != nil {
		return nil, err
	}
	rows := texts[0]
	if len(rows) != len(pairs)+1 || !strings.HasPrefix(rows[0], "score\treason") {
		return nil, fmt.Errorf("%s must have a header and a row for each of %d pairs, and has %d lines", protocol.ScoresFile, len(pairs), len(rows))
	}
	for i, row := range rows[1:] {
		fields := append(strings.Split(row, "\t"), "")
		score, err := strconv.ParseFloat(fields[0], 64)
		if err != nil || math.IsNaN(score) || math.IsInf(score, 0) {
			return nil, fmt.Errorf("%q has the score %q", pairs[i], fields[0])
		}
		verdicts = append(verdicts, verdict{score, fields[1]})
	}
	return verdicts, nil
}

// near reports whether two numbers differ by less than a share of their size, or of 1.
func near(x, y, tolerance float64) bool {
	return math.Abs(x-y) <= tolerance*max(1, math.Abs(x), math.Abs(y))
}

type labelled struct {
	pair
	label string
}

func (u *use) checkNoise() {
	clean := sample(120, 1)
	want, err := u.addNoise(clean, 1)
	if !u.check(works, err) {
		return
	}
	got, err := u.addNoise(clean, 2)
	if err == nil && !slices.Equal(got, want) {
		err = errors.New("a second run gave another corpus; draw random numbers from an option named seed")
	}
	u.check(determinism, err)
	u.check(order, keepsOrder(clean, want))
}

func keepsOrder(clean []pair, noisy []labelled) error {
	for _, p := range noisy {
		if p.label != "clean" {
			continue
		}
		i := slices.Index(clean, p.pair)
		if i < 0 {
			return fmt.Errorf("%q is labelled clean, and is out of order or not in the clean corpus", p.pair)
		}
		clean = clean[i+1:]
	}
	return nil
}

func (u *use) addNoise(clean []pair, threads int) (noisy []labelled, _ error) {
	texts, err := u.runOn(protocol.Clean, clean, threads, protocol.SourceFile, protocol.TargetFile, protocol.LabelsFile)
	if err != nil {
		return nil, err
	}
	source, target, labels := texts[0], texts[1], texts[2]
	if len(source) != len(target) || len(source) != len(labels) || len(source) == 0 {
		return nil, fmt.Errorf("it wrote %d source lines, %d target lines and %d labels", len(source), len(target), len(labels))
	}
	for i := range source {
		noisy = append(noisy, labelled{pair{source[i], target[i]}, labels[i]})
	}
	return noisy, nil
}
