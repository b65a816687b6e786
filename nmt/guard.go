package nmt

// The copy guard. Untranslated pairs teach a model that a source may be copied. A copy costs
// probability only at its first pieces, so beam search finds it, while greedy search passes it by
// (Ott et al., "Analyzing Uncertainty in Neural Machine Translation", 2018). The greedy translation
// therefore shows which source words the model means to keep, such as names and addresses, and a
// hypothesis is a copy if it keeps many others. Only where copies were a large part of training does
// greedy search fall for them too.

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"unicode"

	"github.com/tandem-mt/tandem/core/subword"
	"github.com/tandem-mt/tandem/nmt/internal/search"
)

const (
	// A translation is a copy if it has this many source words that it should not, and they are this share of its words.
	leastCopied, copiedShare = 3, 0.3
	// Greedy search has copied too if it has this many source words, and they are this share.
	leastCopiedWhole, wholeShare = 4, 0.7
	// Its copy then yields to a translation whose every piece is within this log-probability of the likeliest.
	maxDetour = 3
)

// copyUnits yields what copying is counted in: runs of letters, and in a script without spaces each
// letter with the one before it. With open, the line may go on, so a run at its end is left out.
func copyUnits(line string, open bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		start, dense := -1, false // of the current run
		last := 0                 // where the letter before starts
		for i, r := range line {
			letter := unicode.IsLetter(r) || unicode.IsMark(r)
			isDense := letter && search.Unspaced(r)
			if start >= 0 && (!letter || dense || isDense) {
				if !yield(line[start:i]) {
					return
				}
				if start = -1; dense && isDense {
					start = last
				}
			}
			if letter && start < 0 {
				start = i
			}
			last, dense = i, isDense
		}
		if start >= 0 && !open {
			yield(line[start:])
		}
	}
}

// overlap counts the words of a translation.
type overlap struct {
	words  int
	size   int // their bytes
	kept   int // different ones that are source words
	copied int // those of them that are not allowed
}

// copyCheck knows the words of a source, and whether each is allowed in its translation.
type copyCheck map[string]bool

func newCopyCheck(source string) copyCheck {
	c := copyCheck{}
	for word := range copyUnits(source, false) {
		c[word] = false
	}
	return c
}

// allow lets translations keep the source words that this one does.
func (c copyCheck) allow(translation string) {
	for word := range copyUnits(translation, false) {
		if _, inSource := c[word]; inSource {
			c[word] = true
		}
	}
}

// measure reads a translation, or with open the start of one.
func (c copyCheck) measure(translation string, open bool) (o overlap) {
	seen := map[string]bool{}
	for word := range copyUnits(translation, open) {
		o.words, o.size = o.words+1, o.size+len(word)
		if allowed, inSource := c[word]; inSource && !seen[word] {
			if seen[word], o.kept = true, o.kept+1; !allowed {
				o.copied++
			}
		}
	}
	return o
}

func (o overlap) reaches(least int, share float64) bool {
	return o.copied >= least && float64(o.copied) >= share*float64(o.words)
}

// isCopy reports whether a translation copies much of the source, or all of a short one that is
// mostly letters, as a code or a row of a table is not.
func (c copyCheck) isCopy(translation string) bool {
	o := c.measure(translation, false)
	return o.reaches(leastCopied, copiedShare) || o.kept == len(c) && o.kept == o.words && 2*o.size > len(translation) && o.reaches(1, copiedShare)
}

// suspect is a part whose beam may have found a copy.
type suspect struct {
	*part
	check   copyCheck
	results *[]search.Result
	greedy  search.Result
	whole   bool // greedy search copies too, and may be wrong to
}

// guard takes the copies out of the results of a beam search for parts.
func (t *Translator) guard(ctx context.Context, model search.Stepper, parts []*part, results [][]search.Result, options search.Options) error {
	var suspects, detoured []*suspect
	for i, p := range parts {
		s := &suspect{part: p, check: newCopyCheck(p.text), results: &results[i], greedy: results[i][0]}
		if s.check.isCopy(t.spell(s.greedy.Tokens)) {
			if suspects = append(suspects, s); s.greedy.Detour > 0 {
				detoured = append(detoured, s)
			}
		}
	}
	greedy := options
	greedy.Size = 1
	found, err := searchAgain(ctx, model, detoured, greedy)
	for i, list := range found {
		detoured[i].greedy = list[0]
	}
	if err != nil {
		return err
	}
	suspects = slices.DeleteFunc(suspects, func(s *suspect) bool {
		witness := t.spell(s.greedy.Tokens)
		if s.whole = t.model.TrainedOnCopies && s.check.measure(witness, false).reaches(leastCopiedWhole, wholeShare); !s.whole {
			s.check.allow(witness)
		}
		return witness == "" || !s.check.isCopy(t.spell((*s.results)[0].Tokens))
	})
	options.Drop = func(sentence int, tokens []int32) bool {
		return suspects[sentence].check.measure(t.spell(tokens), tokens[len(tokens)-1] != subword.EOS).reaches(1, copiedShare)
	}
	found, err = searchAgain(ctx, model, suspects, options)
	for i, list := range found {
		suspects[i].settle(list)
	}
	return err
}

func searchAgain(ctx context.Context, model search.Stepper, suspects []*suspect, options search.Options) ([][]search.Result, error) {
	if len(suspects) == 0 {
		return nil, nil
	}
	var sources [][]int32
	for _, s := range suspects {
		sources = append(sources, s.source)
	}
	return search.Beam(ctx, model, sources, options)
}

// settle replaces the results by those of a search without copies. Against a greedy copy they stand only
// if the model was close to choosing each piece: otherwise the line is the same in both languages.
func (s *suspect) settle(list []search.Result) {
	switch {
	case s.whole:
		if len(list) == 0 || !list[0].Finished() || list[0].Detour > maxDetour {
			return
		}
	case len(list) == 0 || s.greedy.Finished() && !list[0].Finished():
		list = []search.Result{s.greedy}
	case s.greedy.Finished():
		list = append(list, s.greedy)
		slices.SortStableFunc(list, func(a, b search.Result) int { return cmp.Compare(b.Score, a.Score) })
	}
	*s.results = list
}

// dropCopies takes out of a part's n-best list what copies much more than its first entry.
func dropCopies(p *part) {
	check := newCopyCheck(p.text)
	check.allow(p.hypotheses[0].Text)
	p.hypotheses = slices.DeleteFunc(p.hypotheses, func(h Hypothesis) bool { return check.isCopy(h.Text) })
}
