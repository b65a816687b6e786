package experiment

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/tandem-mt/tandem/core/plan"
	"github.com/tandem-mt/tandem/core/report"
	"github.com/tandem-mt/tandem/core/scheduler"
)

const (
	logBytes   = 8 << 10 // of the end of a log
	maxBlocked = 12      // systems named for a failure
)

// failures describes the failed steps in the order of the plan, and marks the systems that wait for them.
func (g *gatherer) failures(failed []scheduler.Failure) []report.Failure {
	out := make([]report.Failure, len(failed))
	causes := map[*plan.Step]*report.Failure{}
	for i, f := range slices.SortedFunc(slices.Values(failed), func(a, b scheduler.Failure) int { return a.Step.Index - b.Step.Index }) {
		out[i], causes[f.Step] = report.Failure{Step: f.Step.Name, Cause: f.Err.Error(), Log: f.Log}, &out[i]
		if i < report.MaxLogs {
			out[i].Tail = logEnd(f.Log)
		}
	}
	cause := func(steps []*plan.Step) *report.Failure {
		if i := slices.IndexFunc(steps, func(step *plan.Step) bool { return causes[step] != nil }); i >= 0 {
			return causes[steps[i]]
		}
		return nil
	}
	for _, step := range g.plan.Steps {
		if causes[step] == nil {
			causes[step] = cause(step.Needs)
		}
	}
	for _, system := range g.plan.Systems {
		if f := cause(system.Steps()); f != nil {
			g.systems[system].Failed, f.Systems = true, append(f.Systems, system.Variant.String())
		}
	}
	for i, f := range out {
		if more := len(f.Systems) - maxBlocked; more > 0 {
			out[i].Systems = slices.Replace(f.Systems, maxBlocked, len(f.Systems), fmt.Sprintf("and %d more", more))
		}
	}
	return out
}

// logEnd returns the last lines of a log, or nothing if the step left none.
func logEnd(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return ""
	}
	end := make([]byte, min(info.Size(), logBytes))
	n, _ := file.ReadAt(end, info.Size()-int64(len(end)))
	text := strings.ToValidUTF8(string(end[:n]), "\ufffd")
	if info.Size() > logBytes {
		return "…" + text
	}
	return text
}
