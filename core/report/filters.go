package report

import (
	"fmt"
	"slices"

	"github.com/tandem-mt/tandem/core/report/chart"
	"github.com/tandem-mt/tandem/core/selection"
)

// maxFilters is the number of filtered corpora that are charted, spread evenly over all.
const maxFilters = 20

// Filter is what a filter removed from a corpus.
type Filter struct {
	Label string
	selection.Summary
	Clean, Noise Tally // by the labels of simulated noise; empty if there are none
}

// Tally counts pairs.
type Tally struct{ Pairs, Removed int64 }

func (r *Report) filters() section {
	s := section{Title: "Filters"}
	if r.Filters == nil {
		return s
	}
	totals := &table{Headings: []string{"Corpus", "pairs", "kept", "% of pairs kept", "% of words kept"}}
	truth := &table{Headings: []string{"Corpus", "clean pairs", "% of clean kept", "noisy pairs", "% of noise removed", "% noise in what is kept"}}
	reasons, shares := newPivot("Corpus"), chart.Bars{Axis: "% removed", Series: []string{"noisy pairs", "clean pairs"}}
	shown := spread(len(r.Filters), maxFilters)
	for i, f := range r.Filters {
		totals.add(words(f.Label), count(f.Pairs), count(f.Kept), percentage(f.Kept, f.Pairs), percentage(f.KeptWords, f.Words))
		for _, reason := range f.Reasons {
			reasons.set(count(reason.Pairs), reason.Name, 0, f.Label)
		}
		if clean, noise := f.Clean, f.Noise; clean.Pairs+noise.Pairs > 0 {
			truth.add(words(f.Label), count(clean.Pairs), percentage(clean.Pairs-clean.Removed, clean.Pairs),
				count(noise.Pairs), percentage(noise.Removed, noise.Pairs), percentage(noise.Pairs-noise.Removed, f.Kept))
			if slices.Contains(shown, i) {
				shares.Bars = append(shares.Bars, shareBar(f.Label, 0, noise.Removed, noise.Pairs, "noisy"), shareBar("", 1, clean.Removed, clean.Pairs, "clean"))
			}
		}
	}
	if shares.Bars != nil {
		s.add(figure{Name: "filter labels", Title: "Against the labels of the simulated noise", Chart: shares, Table: truth,
			Caption: sentences("Every pair of the original corpus counts as clean, whatever noise it holds of its own.", partly(len(shares.Bars)/2, len(truth.Rows), "corpora"))})
	}
	s.add(figure{Name: "filter totals", Title: "What was kept", Table: totals})
	if len(reasons.columns.keys) > 0 {
		s.add(figure{Name: "filter reasons", Title: "Pairs removed, by reason", Table: reasons.table(), Folded: len(r.Filters) == 1})
	}
	for _, i := range shown {
		if f := r.Filters[i]; len(f.Reasons) > 0 {
			s.add(f.removed(len(r.Filters) > 2))
		}
	}
	s.note(partly(maxFilters, len(r.Filters), "corpora's examples"))
	return s
}

func shareBar(label string, series int, part, whole int64, pairs string) chart.Bar {
	share := 100 * float64(part) / float64(max(whole, 1))
	return chart.Bar{Label: label, Series: series, Value: share, Text: fmt.Sprintf("%.1f%% (%d %s)", share, part, pairs)}
}

// removed charts the commonest reasons, with examples of each.
func (f Filter) removed(folded bool) figure {
	bars := chart.Bars{Axis: "% of all pairs"}
	examples := &table{Headings: []string{"Reason", "line", "score", "source", "target"}}
	for _, reason := range f.Reasons[:min(len(f.Reasons), fewBars)] {
		bars.Bars = append(bars.Bars, shareBar(reason.Name, 0, reason.Pairs, f.Pairs, "pairs"))
		for _, pair := range reason.Examples[:min(len(reason.Examples), 3)] {
			examples.add(words(reason.Name), count(pair.Line), words(fixed(pair.Score, 3)).with("", pair.Score),
				cell{Text: pair.Source, Prose: true}, cell{Text: pair.Target, Prose: true})
		}
	}
	return figure{Name: "removed " + f.Label, Title: "Removed from " + f.Label, Chart: bars, Table: examples, TableTitle: "Examples",
		Caption: partly(fewBars, len(f.Reasons), "reasons"), Folded: folded}
}
