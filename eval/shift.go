package eval

import "cmp"

// TER's search for shifts is greedy and bounded. The bounds, and the way that ties are broken,
// are part of the metric's definition.
const (
	maxShiftLength   = 10   // words in a shifted phrase
	maxShiftDistance = 50   // between a phrase's positions in the hypothesis and the reference
	maxShiftTrials   = 1000 // for one hypothesis and reference
)

// An editor counts the edits of TER.
type editor struct {
	distance
	trials int

	// The cheapest alignment of the hypothesis as it stands:
	hypothesisWrong, referenceWrong []bool
	after                           []int // after[j] hypothesis words are aligned with j reference words

	shifted []int32
}

// A shift moves hypothesis[start:start+length] to the gap before word target.
type shift struct{ gain, length, start, target int }

// beats prefers the greater gain, then the longer phrase, then the earlier one, then the earlier target.
func (s shift) beats(other shift) bool {
	return cmp.Or(s.gain-other.gain, s.length-other.length, other.start-s.start, other.target-s.target) > 0
}

// edits makes the best shift for as long as one lowers the edit distance, and returns the number
// of shifts plus the distance that is left.
func (e *editor) edits(hypothesis, reference []int32) int {
	if len(hypothesis) == 0 || len(reference) == 0 {
		return len(hypothesis) + len(reference)
	}
	e.reset(hypothesis, reference)
	e.trials = 0
	for shifts := 0; ; shifts++ {
		cost := e.align()
		best := e.bestShift(cost)
		if best.gain <= 0 {
			return shifts + cost
		}
		e.replace(e.perform(best))
	}
}

// align traces the cheapest path back, and returns its cost. Among equals it prefers a match or
// substitution, then a hypothesis word alone, then a reference word alone.
func (e *editor) align() int {
	i, j := len(e.hypothesis), len(e.reference)
	table := &e.forward
	table.fill(i)
	cost := table.at(i, j)
	e.hypothesisWrong, e.referenceWrong = resize(e.hypothesisWrong, i), resize(e.referenceWrong, j)
	e.after = zeros(e.after, j+1)
	for here := cost; i > 0 || j > 0; here = table.at(i, j) {
		differ := i > 0 && j > 0 && e.hypothesis[i-1] != e.reference[j-1]
		switch {
		case i > 0 && j > 0 && table.at(i-1, j-1)+choose[int32](differ, 1, 0) == here:
			e.after[j] = i
			i, j = i-1, j-1
			e.hypothesisWrong[i], e.referenceWrong[j] = differ, differ
		case i > 0 && table.at(i-1, j)+1 == here:
			i--
			e.hypothesisWrong[i] = true
		default:
			e.after[j] = i
			j--
			e.referenceWrong[j] = true
		}
	}
	return int(cost)
}

// bestShift tries the phrases that both texts have and that hold an error in both, each moved next
// to the words that are aligned with it. It gains nothing if the trials run out.
func (e *editor) bestShift(cost int) (best shift) {
	hypothesis, reference := e.hypothesis, e.reference
	for start, word := range hypothesis {
		for j, end := max(0, start-maxShiftDistance), min(len(reference), start+maxShiftDistance+1); j < end; j++ {
			if reference[j] != word {
				continue
			}
			hypothesisWrong, referenceWrong := false, false
			longest := min(maxShiftLength, len(hypothesis)-start, len(reference)-j)
			for k := 0; k < longest && hypothesis[start+k] == reference[j+k]; k++ {
				hypothesisWrong = hypothesisWrong || e.hypothesisWrong[start+k]
				referenceWrong = referenceWrong || e.referenceWrong[j+k]
				inPlace := start < e.after[j+1] && e.after[j+1] <= start+k+1
				if !hypothesisWrong || !referenceWrong || inPlace {
					continue
				}
				for t, target := range e.after[j : j+k+2] {
					if t > 0 && target == e.after[j+t-1] {
						continue
					}
					if e.trials++; e.trials == maxShiftTrials {
						return shift{}
					}
					trial := shift{length: k + 1, start: start, target: target}
					if trial.gain = cost - e.costWith(e.perform(trial)); trial.beats(best) {
						best = trial
					}
				}
			}
		}
	}
	return best
}

// perform returns the stretch of the hypothesis that a shift changes, and where it begins.
func (e *editor) perform(s shift) (from int, words []int32) {
	end, target := s.start+s.length, s.target
	if s.start <= target && target <= end { // a target within the phrase is where its first word lands
		target = min(target+s.length, len(e.hypothesis))
	}
	// Two neighbouring stretches trade places.
	from, middle, to := s.start, end, target
	if target < s.start {
		from, middle, to = target, s.start, end
	}
	e.shifted = append(append(e.shifted[:0], e.hypothesis[middle:to]...), e.hypothesis[from:middle]...)
	return from, e.shifted
}
