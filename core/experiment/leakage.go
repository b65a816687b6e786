package experiment

import (
	"github.com/tandem-mt/tandem/core/plan"
	"github.com/tandem-mt/tandem/core/report"
)

// union merges the overlaps of one set with several texts. ok is false until all are known.
func (g *gatherer) union(overlaps []plan.Artifact) (found []byte, ok bool) {
	for _, overlap := range overlaps {
		location := g.state.Locate(overlap)
		if location == nil {
			return nil, false
		}
		lines, err := plan.ReadOverlap(location.Path)
		if g.keep(err); found == nil {
			found = lines
		}
		for i := range min(len(lines), len(found)) {
			found[i] |= lines[i]
		}
	}
	return found, true
}

// leakage counts the lines of a set that a system has met. It returns nil if nothing is known.
func (g *gatherer) leakage(planned plan.Leakage) *report.Leakage {
	learned, learnedOK := g.union(planned.Learned)
	tuned, tunedOK := g.union(planned.Tuned)
	l := &report.Leakage{Lines: max(len(learned), len(tuned)), Partial: planned.Partial || learned == nil}
	if !learnedOK || !tunedOK || l.Lines == 0 {
		return nil
	}
	count := func(found []byte, sides byte) (n int) {
		for _, line := range found {
			if line&sides != 0 {
				n++
			}
		}
		return n
	}
	const either = plan.SourceFound | plan.ReferenceFound
	l.Source, l.Reference = count(learned, plan.SourceFound), count(learned, plan.ReferenceFound)
	l.Either, l.InDev = count(learned, either), count(tuned, either)
	return l
}
