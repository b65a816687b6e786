package experiment

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/report"
	"github.com/tandem-mt/tandem/core/selection"
)

// filters reads what the finished filters removed.
func (g *gatherer) filters() (filters []report.Filter) {
	for _, planned := range g.plan.Filters {
		summary := g.state.Locate(planned.Summary)
		if summary == nil {
			continue
		}
		f := report.Filter{Label: planned.Variant.String()}
		var err error
		f.Summary, err = selection.ReadSummary(summary.Path)
		if labels := g.state.Locate(planned.Labels); err == nil && labels != nil {
			f.Clean, f.Noise, err = tally(labels.Path, g.state.Locate(planned.Rejected).Path)
		}
		g.keep(err)
		filters = append(filters, f)
	}
	return filters
}

// tally counts the clean and the noisy pairs, and those of each that were rejected. A plugin's noise may have no labels.
func tally(labelsPath, rejectedPath string) (clean, noise report.Tally, err error) {
	labels, err := corpus.Open(labelsPath)
	if errors.Is(err, fs.ErrNotExist) {
		return clean, noise, nil
	} else if err != nil {
		return clean, noise, err
	}
	defer labels.Close()
	file, err := os.Open(rejectedPath)
	if err != nil {
		return clean, noise, err
	}
	defer file.Close()
	var next struct{ Line int } // of a selection.Rejected; they come in order
	for rejected := json.NewDecoder(file); labels.Scan(); {
		if next.Line < labels.Line() {
			if err := rejected.Decode(&next); err != nil && !errors.Is(err, io.EOF) {
				return clean, noise, err
			}
		}
		counts := &noise
		if string(labels.Bytes()) == "clean" {
			counts = &clean
		}
		if counts.Pairs++; next.Line == labels.Line() {
			counts.Removed++
		}
	}
	return clean, noise, labels.Err()
}
