package report

import (
	"cmp"
	"slices"
	"strings"
)

const (
	// sampleBytes bounds the text of all test sets in the page.
	sampleBytes = 8 << 20
	// MaxTranslations is the number of systems whose translations of a test set the page holds.
	MaxTranslations = 200
	maxLineBytes    = 2000
)

// Sample holds some lines of a test set, or all, for the sentence browser.
type Sample struct {
	Lines        []int      `json:"lines"`  // their numbers, from 1
	Source       []string   `json:"source"` // nil if the set is references alone
	Reference    []string   `json:"reference"`
	Translations [][]string `json:"translations"` // of the first entries
}

// ChooseLines sets the numbers of each set's sample, given the bytes of all its texts. Small sets are
// shown whole, and the others share the room that is left.
func ChooseLines(bytes map[*TestSet]int64, sets []*TestSet) {
	room := int64(sampleBytes)
	for i, set := range slices.SortedStableFunc(slices.Values(sets), func(a, b *TestSet) int { return cmp.Compare(bytes[a], bytes[b]) }) {
		share := min(bytes[set], room/int64(len(sets)-i))
		room -= share
		set.Sample.Lines = spread(set.Lines, max(1, int(int64(set.Lines)*share/max(bytes[set], 1))))
		for j := range set.Sample.Lines {
			set.Sample.Lines[j]++
		}
	}
}

// Clip cuts a line that is too long for the page.
func Clip(line string) string {
	if len(line) <= maxLineBytes {
		return line
	}
	return strings.ToValidUTF8(line[:maxLineBytes], "") + " […]"
}

// browsed is a test set as the page's script reads it.
type browsed struct {
	Sample
	Name      string    `json:"name"`
	Languages [2]string `json:"languages"`
	Systems   []string  `json:"systems"`
	Start     []int     `json:"start"` // the systems to show first
	Note      string    `json:"note"`
}

// browse starts with the system that differs most from its baseline, beside it.
func (t *TestSet) browse() browsed {
	entries := t.Entries[:len(t.Sample.Translations)]
	b := browsed{Sample: t.Sample, Name: t.Name, Languages: [2]string{t.Source, t.Target}, Start: spread(min(len(entries), 2), 2),
		Note: sentences(partly(len(t.Sample.Lines), t.Lines, "lines, evenly spaced,"), partly(len(entries), len(t.Entries), "systems"))}
	for _, entry := range entries {
		b.Systems = append(b.Systems, entry.Label())
	}
	widest := 0.0
	for i, entry := range entries {
		if len(entry.Rows) == 0 || entry.Rows[0].Delta == nil {
			continue
		}
		row := entry.Rows[0]
		if baseline := slices.Index(b.Systems, row.Baseline.Label()); baseline >= 0 && max(*row.Delta, -*row.Delta) > widest {
			b.Start, widest = []int{baseline, i}, max(*row.Delta, -*row.Delta)
		}
	}
	return b
}
