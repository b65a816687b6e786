package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/BurntSushi/toml"
	"github.com/dustin/go-humanize"

	"github.com/tandem-mt/tandem/core/provenance"
	"github.com/tandem-mt/tandem/core/report/chart"
)

func span(seconds float64) string {
	if seconds < 60 {
		return fmt.Sprintf("%.1fs", seconds)
	}
	return (time.Duration(seconds) * time.Second).String()
}

// costCells leaves out what was not measured.
func costCells(cost provenance.Cost) []cell {
	cells := []cell{words(span(cost.Seconds)).with("(s)", cost.Seconds), {}, {}}
	if cost.CPUSeconds > 0 {
		cells[1] = words(span(cost.CPUSeconds)).with("(s)", cost.CPUSeconds)
	}
	if cost.PeakMemory > 0 {
		cells[2] = words(humanize.IBytes(uint64(cost.PeakMemory))).with("(bytes)", float64(cost.PeakMemory))
	}
	return cells
}

func total(steps []provenance.Step) (sum provenance.Cost) {
	for _, step := range steps {
		sum.Seconds, sum.CPUSeconds, sum.PeakMemory = sum.Seconds+step.Seconds, sum.CPUSeconds+step.CPUSeconds, max(sum.PeakMemory, step.PeakMemory)
	}
	return sum
}

// cost counts a step once, however many systems share it, and at its cost in the run that made it.
func (r *Report) cost() section {
	s := section{Title: "Cost"}
	if r.Run == nil {
		return s
	}
	var steps []provenance.Step
	for _, alike := range grouped(r.Run.Steps, func(s provenance.Step) string { return s.Key }).all {
		if alike[0].State == provenance.Done {
			steps = append(steps, alike[0])
		}
	}
	if steps == nil {
		return s
	}
	slices.SortStableFunc(steps, func(a, b provenance.Step) int { return cmp.Compare(b.Seconds, a.Seconds) })
	all := total(steps).Seconds
	kinds := grouped(steps, func(s provenance.Step) string { return strings.TrimSpace(s.Component + " " + s.Operation) })
	slices.SortStableFunc(kinds.keys, func(a, b string) int { return cmp.Compare(total(*kinds.at(b)).Seconds, total(*kinds.at(a)).Seconds) })
	byKind := &table{Headings: []string{"Kind of step", "steps", "% of time", "time", "CPU time", "peak memory"}}
	bars := chart.Bars{Axis: "% of time"}
	for kind, members := range kinds.all {
		sum := total(members)
		byKind.add(append([]cell{words(kind), count(len(members)), percentage(sum.Seconds, all)}, costCells(sum)...)...)
		if len(bars.Bars) < fewBars {
			bars.Bars = append(bars.Bars, chart.Bar{Label: fmt.Sprintf("%s × %d", kind, len(members)), Text: span(sum.Seconds), Value: 100 * sum.Seconds / max(all, 1e-9)})
		}
	}
	byStep := &table{Headings: []string{"Step", "time", "CPU time", "peak memory"}}
	for _, step := range steps {
		byStep.add(append([]cell{words(step.Name)}, costCells(step.Cost)...)...)
	}
	s.add(figure{Name: "cost", Title: "Time by kind of step", Chart: bars, Table: byKind,
		Caption: sentences(fmt.Sprintf("%s in %d steps, which may have run side by side or in earlier runs.", span(all), len(steps)), partly(fewBars, len(kinds.keys), "kinds"))})
	s.add(figure{Name: "steps", Title: "Each step, the longest first", Table: byStep, Folded: true})
	return s
}

// provenance leaves out what differs between two runs of one config, so that a rerun gives the same page.
func (r *Report) provenance() section {
	s := section{Title: "Provenance"}
	facts := &table{Headings: []string{"What", "Value"}}
	fact := func(name, value string) {
		if value != "" {
			facts.add(words(name), words(value))
		}
	}
	for _, signature := range r.Signatures() {
		fact("Signature", signature)
	}
	run := cmp.Or(r.Run, &provenance.Record{})
	fact("Tandem", strings.TrimSpace(run.Versions.Tandem+" "+run.Versions.Go))
	for _, plugin := range run.Versions.Plugins {
		fact("Plugin "+plugin.Name, plugin.Identity)
	}
	if m := run.Machine; m.Cores > 0 {
		parts := append([]string{m.CPU, fmt.Sprintf("%d cores", m.Cores), humanize.IBytes(uint64(m.Memory)), m.System}, m.GPUs...)
		fact("Machine", strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" || part == "0 B" }), ", "))
	}
	fact("Executor", run.Executor)
	fact("Seeds", strings.Trim(fmt.Sprint(run.Seeds), "[]"))
	if facts.Rows != nil {
		s.add(figure{Name: "provenance", Title: "Metrics, programs and machine", Table: facts})
	}
	inputs := &table{Headings: []string{"Input", "bytes", "SHA-256"}}
	for _, input := range run.Inputs {
		inputs.add(words(input.Name), count(input.Size), words(input.Digest))
	}
	if inputs.Rows != nil {
		s.add(figure{Name: "inputs", Title: "Inputs", Table: inputs, Folded: true, Caption: "A text is hashed as plain UTF-8 with LF line ends."})
	}
	if config, err := toml.Marshal(run.Config.Values); err == nil && len(config) > 0 {
		s.add(figure{Name: "config", Title: "The config, with every --set applied", Text: string(config), Folded: true,
			Caption: provenance.File + " has the options of each step, with their defaults."})
	}
	return s
}
