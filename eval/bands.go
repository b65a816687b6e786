package eval

import (
	"errors"
	"fmt"
	"slices"
)

// Bands cuts the whole numbers from 0 into ranges. Each entry starts one: {1, 5} gives 0, 1-4 and 5+.
type Bands []int

// Check reports whether the entries are positive and rising.
func (b Bands) Check() error {
	for i, start := range b {
		if start < 1 || i > 0 && start <= b[i-1] {
			return errors.New("want rising numbers from 1 up")
		}
	}
	return nil
}

func (b Bands) count() int { return len(b) + 1 }

func (b Bands) of(n int) int {
	i, _ := slices.BinarySearch(b, n+1)
	return i
}

// A Part is the score of the segments or words in one of some [Bands].
type Part struct {
	Label string // "0", "1-4", "5+"
	From  int
	Count int
	Score float64
}

func (b Bands) part(i, count int, score float64) Part {
	p := Part{Count: count, Score: score}
	if i > 0 {
		p.From = b[i-1]
	}
	switch {
	case i == len(b):
		p.Label = fmt.Sprintf("%d+", p.From)
	case p.From == b[i]-1:
		p.Label = fmt.Sprint(p.From)
	default:
		p.Label = fmt.Sprintf("%d-%d", p.From, b[i]-1)
	}
	return p
}

// SumOf returns the statistics of the segments that keep accepts, and their number.
func (t *Table) SumOf(keep func(segment int) bool) (sum []float64, segments int) {
	sum = make([]float64, t.size)
	for i := range t.Len() {
		if keep(i) {
			add(sum, t.Row(i))
			segments++
		}
	}
	return sum, segments
}

// ByLength scores the segments in each band of lengths, and leaves out the bands that have none.
// A segment's length is the number of words and punctuation marks in its line of a text.
func (t *Table) ByLength(lengths Bands, lines []string, language string) (parts []Part) {
	splitter, bands := newWordSplitter(language), make([]int, len(lines))
	var words []string
	for i, line := range lines {
		words = splitter.split(words, line)
		bands[i] = lengths.of(len(words))
	}
	for band := range lengths.count() {
		if sum, segments := t.SumOf(func(i int) bool { return bands[i] == band }); segments > 0 {
			parts = append(parts, lengths.part(band, segments, t.metric.Score(sum)))
		}
	}
	return parts
}
