package subword

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tandem-mt/tandem/core/parallel"
)

const (
	maxPieceLength = 16      // characters
	maxRunLength   = 32      // characters; with minProbability, no run's probability underflows
	coverage       = 0.99995 // of the text's characters; the rarest are left to bytes
)

// A substring is a run of text to learn from, or a piece, with its frequency.
type substring struct {
	text  string
	count float64
}

// alphabetOf returns printable ASCII and at most room other characters, and the chunks cut into
// runs of those. Both are in an order that does not depend on the order of counting.
func alphabetOf(chunks *Counter, room int) (alphabet, runs []substring) {
	var ascii [utf8.RuneSelf]int64
	others, total := map[rune]int64{}, int64(0)
	for id, count := range chunks.counts {
		for _, r := range chunks.words.Word(int32(id)) {
			if total += count; r < utf8.RuneSelf {
				ascii[r] += count
			} else {
				others[r] += count
			}
		}
	}
	for b, count := range ascii {
		if printable(b) {
			alphabet = append(alphabet, substring{string(rune(b)), float64(count)})
		}
	}
	order, spare := byFrequency(others), int64((1-coverage)*float64(total))
	for i, r := range slices.Backward(order) {
		if spare -= others[r]; spare >= 0 || others[r] < 2 || i >= room {
			delete(others, r)
		} else {
			alphabet = append(alphabet, substring{string(r), float64(others[r])})
		}
	}
	runs = make([]substring, 0, len(chunks.counts))
	for id, count := range chunks.counts {
		chunk, start, length := chunks.words.Word(int32(id)), 0, 0
		for i, r := range chunk {
			if r >= utf8.RuneSelf && others[r] == 0 {
				runs = append(runs, substring{chunk[start:i], float64(count)})
				start, length = i+utf8.RuneLen(r), 0
			} else if length++; length > maxRunLength {
				runs = append(runs, substring{chunk[start:i], float64(count)})
				start, length = i, 1
			}
		}
		runs = append(runs, substring{chunk[start:], float64(count)})
	}
	slices.SortFunc(runs, func(a, b substring) int {
		return cmp.Or(strings.Compare(a.text, b.text), cmp.Compare(a.count, b.count))
	})
	return alphabet, runs
}

// A suffix starts at a character of a run.
type suffix struct {
	at    int32 // in the runs joined by NUL
	count float32
}

// seeds returns the limit substrings that cover the most text, among those that occur twice and
// are not always preceded or always followed by the same character.
func seeds(ctx context.Context, runs []substring, limit, threads int) ([]substring, error) {
	var joined strings.Builder
	var buckets [256][]suffix
	joined.WriteByte(0)
	for _, run := range runs {
		if joined.Len() > math.MaxInt32-2*maxChunk {
			return nil, errors.New("too many distinct words to learn subwords from; use a sample of the text")
		}
		for i := range run.text {
			buckets[run.text[i]] = append(buckets[run.text[i]], suffix{int32(joined.Len() + i), float32(run.count)})
		}
		joined.WriteString(run.text)
		joined.WriteByte(0)
	}
	finders := make([]repeatFinder, len(buckets))
	err := parallel.For(ctx, threads, len(buckets), func(_, b int) error {
		finders[b].text = joined.String()
		finders[b].visit(buckets[b], make([]suffix, len(buckets[b])), 1)
		return nil
	})
	var found []substring
	for _, f := range finders {
		found = append(found, f.found...)
	}
	slices.SortFunc(found, func(a, b substring) int {
		if c := cmp.Compare(b.count, a.count); c != 0 {
			return c
		}
		return strings.Compare(a.text, b.text)
	})
	return found[:min(limit, len(found))], err
}

// repeatFinder walks the suffix tree of a text by radix sorting, without building it.
type repeatFinder struct {
	text  string
	found []substring // counted in characters covered
}

// visit finds the repeats that start the suffixes of a group, which agree in their first depth bytes.
func (f *repeatFinder) visit(group, spare []suffix, depth int) {
	var sizes [256]int32
	var labels []byte
	count := 0.0
	for _, s := range group {
		b := f.text[int(s.at)+depth]
		if sizes[b]++; sizes[b] == 1 {
			labels = append(labels, b)
		}
		count += float64(s.count)
	}
	if count < 2 || len(group) == 1 && f.text[group[0].at-1] != 0 {
		return
	}
	if utf8.RuneStart(labels[0]) {
		repeat := f.text[group[0].at:][:depth]
		length := utf8.RuneCountInString(repeat)
		ends := len(labels) > 1 || labels[0] == 0 || labels[0] >= utf8.RuneSelf || length == maxPieceLength
		if length > 1 && ends && f.starts(group) {
			f.found = append(f.found, substring{repeat, count * float64(length)})
		}
		if length == maxPieceLength {
			return
		}
	}
	end := int32(0)
	for _, b := range labels {
		sizes[b], end = end, end+sizes[b]
	}
	for _, s := range group {
		b := f.text[int(s.at)+depth]
		spare[sizes[b]] = s
		sizes[b]++
	}
	start := int32(0)
	for _, b := range labels {
		if b != 0 {
			f.visit(spare[start:sizes[b]], group[start:sizes[b]], depth+1)
		}
		start = sizes[b]
	}
}

// starts reports whether the suffixes follow different characters, or the start of a run.
func (f *repeatFinder) starts(group []suffix) bool {
	first, _ := utf8.DecodeLastRuneInString(f.text[:group[0].at])
	return first == 0 || slices.ContainsFunc(group, func(s suffix) bool {
		r, _ := utf8.DecodeLastRuneInString(f.text[:s.at])
		return r != first
	})
}
