package decoder

import (
	"cmp"
	"slices"

	"github.com/tandem-mt/tandem/core/text"
)

// shortlistRatio is how many times the table limit of a phrase's translations the costly features rate.
const shortlistRatio = 3

// bestOptions returns the best of the entries that were looked up, up to the table limit.
func (d *Decoder) bestOptions(source []int32) []Option {
	c, width := &d.cache, len(d.features)
	d.shortlist(source)
	for i := range c.ranked {
		trial := d.trial(i, source, c.ranked[i].entry)
		d.rate(trial, d.features)
		c.ranked[i] = ranked{trial.rank, i}
	}
	slices.SortStableFunc(c.ranked, func(a, b ranked) int { return cmp.Compare(b.rank, a.rank) })

	// The options outlive the entries, and share a few allocations.
	options := make([]Option, min(len(c.ranked), c.limit))
	var words, floats, notes int
	for i := range options {
		o := &options[i]
		*o = c.trials[c.ranked[i].entry]
		words, floats, notes = words+len(o.Target), floats+len(o.Scores), notes+width+len(o.Memo)
	}
	wordArena, floatArena, noteArena := make([]int32, 0, words), make([]float32, 0, floats), make([]uint32, 0, notes)
	for i := range options {
		o := &options[i]
		o.Target, o.Scores, o.Links = keep(&wordArena, o.Target), keep(&floatArena, o.Scores), slices.Clone(o.Links)
		o.notes, o.Memo = keep(&noteArena, o.notes), keep(&noteArena, o.Memo)
	}
	return options
}

// keep copies values to the end of an arena.
func keep[T any](arena *[]T, values []T) []T {
	*arena = append(*arena, values...)
	return slices.Clip((*arena)[len(*arena)-len(values):])
}

// trial returns an option for an entry, in the i-th place of memory that is reused.
func (d *Decoder) trial(i int, source []int32, entry int) *Option {
	c := &d.cache
	if i == len(c.trials) {
		c.trials = append(c.trials, Option{notes: make([]uint32, len(d.features))})
	}
	o := &c.trials[i]
	o.Entry, o.Source, o.Memo = c.entries.List[entry], source, o.Memo[:0]
	return o
}

// shortlist lists the entries that the features which are not costly rank best.
func (d *Decoder) shortlist(source []int32) {
	c := &d.cache
	c.ranked = c.ranked[:0]
	limit := c.limit
	if len(d.cheap) < len(d.features) {
		limit *= shortlistRatio
	}
	for i := range c.entries.List {
		if len(c.entries.List) <= limit {
			c.ranked = append(c.ranked, ranked{entry: i})
			continue
		}
		trial := d.trial(0, source, i)
		d.rate(trial, d.cheap)
		at := len(c.ranked)
		for at > 0 && c.ranked[at-1].rank < trial.rank {
			at--
		}
		if at < limit {
			c.ranked = slices.Insert(c.ranked[:min(len(c.ranked), limit-1)], at, ranked{trial.rank, i})
		}
	}
}

// rate gives an option the scores of some features apart from context.
func (d *Decoder) rate(o *Option, features []placedFeature) {
	s := &d.scores
	s.sum, s.estimate = 0, 0
	for _, f := range features {
		s.first = f.first
		o.notes[f.index] = f.Rate(o, s)
	}
	if o.Unknown != "" {
		s.sum += unknownPenalty
	}
	o.score, o.rank = s.sum, s.sum+s.estimate
}

// valuesOf returns the values that an option has apart from context, without those that are 0.
func (d *Decoder) valuesOf(o *Option) []value {
	if o.values == nil {
		d.spare = resized(d.spare, len(d.scores.weights))
		d.scores.values, o.Memo, o.values = d.spare, o.Memo[:0], []value{}
		d.rate(o, d.features)
		for term, v := range d.spare {
			if v != 0 {
				o.values = append(o.values, value{int32(term), v})
			}
		}
	}
	return o.values
}

// appendTarget appends the words that an option gives.
func (d *Decoder) appendTarget(words []string, o *Option) []string {
	if o.Unknown != "" {
		return append(words, o.Unknown)
	}
	return appendWords(words, d.table.Target, o.Target)
}

func appendWords(words []string, vocab *text.Vocab, ids []int32) []string {
	for _, id := range ids {
		words = append(words, vocab.Word(id))
	}
	return words
}
