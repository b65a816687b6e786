package smt

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tandem-mt/tandem/core/text"
	"github.com/tandem-mt/tandem/smt/moses"
)

// Describe prints the model's sizes, its defaults and its weights, as lines of a name, a tab and a value.
// Sparse features whose weight is 0 are left out.
func (m *Model) Describe(w io.Writer) {
	own := m.settings.Limits.orDefault()
	if len(m.settings.Pairs) > 0 {
		fmt.Fprintf(w, "training pairs\t%s\n", strings.Trim(fmt.Sprint(m.settings.Pairs), "[]"))
	}
	if m.table.Pairs > 0 {
		fmt.Fprintf(w, "phrase pairs\t%d\n", m.table.Pairs)
	}
	fmt.Fprintf(w, "source words\t%d\ntarget words\t%d\n", m.table.Source.Len(), m.table.Target.Len())
	for _, f := range m.features {
		if f.Kind == reorderingKind {
			fmt.Fprintf(w, "reordering\t%s\n", moses.TypeOf(m.table.Reordering[f.Index]).Name)
		} else if f.ngrams != nil {
			total := 0
			for _, count := range f.ngrams.Counts() {
				total += count
			}
			fmt.Fprintf(w, "%s\torder %d, %d n-grams\n", cmp.Or(f.Name, f.Kind), f.ngrams.Order(), total)
		}
	}
	fmt.Fprintf(w, "splits compounds\t%t\ncapitalizes\t%t\n", m.settings.Compounds, m.settings.Capitalize)
	fmt.Fprintf(w, "distortion_limit\t%d\ntable_limit\t%d\nwalls\t%s\n\nfeature\tweight\n", own.DistortionLimit, own.TableLimit, own.Walls)
	for i, term := range m.terms {
		if !term.Sparse || m.weights[i] != 0 {
			fmt.Fprintf(w, "%s\t% .6f\n", term.Name, m.weights[i])
		}
	}
	fmt.Fprintln(w)
}

// Tokenized returns a line of raw text in the form that the model's tables have in Moses: tokenised,
// truecased, with its compounds split if the model splits them, and escaped.
func (m *Model) Tokenized(line string) string {
	return text.Escape(strings.Join(slices.Concat(m.pieces(line)...), " "))
}
