package align

import (
	"cmp"
	"slices"
)

// Entry is the probability that a given word translates as a word of the other side. Words are as the
// model sees them: lower-cased, stemmed or cut as its options say. Given is "" for the empty word.
type Entry struct {
	Given, Word string
	Prob        float32
}

// Lexicon returns p(target | source), or p(source | target) if reversed, for the pairs of words where
// it is positive and at least minProb: by given word, and then the most probable first.
func (m *Model) Lexicon(reversed bool, minProb float32) []Entry {
	d := forward
	if reversed {
		d = reverse
	}
	var entries []Entry
	add := func(given string, word int32, p float32) {
		if p > 0 && p >= minProb {
			entries = append(entries, Entry{given, m.vocab[1-d].Word(word), p})
		}
	}
	for word, p := range m.table.null[d] {
		add("", int32(word), p)
	}
	for word, r := range m.table.rows {
		for _, c := range r.cells {
			if c.target != unknown {
				words := [2]int32{int32(word), c.target}
				add(m.vocab[d].Word(words[d]), words[1-d], c.p[d])
			}
		}
	}
	slices.SortFunc(entries, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.Given, b.Given), cmp.Compare(b.Prob, a.Prob), cmp.Compare(a.Word, b.Word))
	})
	return entries
}
