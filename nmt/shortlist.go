package nmt

// Vocabulary selection by word alignment (Jean et al., 2015; L'Hostis et al., 2016). Each sentence
// has its own list, so that its translation does not depend on the rest of its batch.

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tandem-mt/tandem/align"
	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/subword"
)

const (
	shortlistFile = "shortlist.txt"

	commonPieces      = 200 // the most frequent target pieces are always allowed
	translations      = 50  // and so many for each source piece
	leastTranslatable = 1e-4
)

// shortlist holds the target pieces that each source piece allows. Those of the end mark are always allowed.
type shortlist struct{ allowed [][]int32 }

func (s *shortlist) of(source []int32) []int32 {
	pieces := append([]int32{subword.EOS}, s.allowed[subword.EOS]...)
	for _, piece := range source {
		pieces = append(pieces, s.allowed[piece]...)
	}
	slices.Sort(pieces)
	return slices.Compact(pieces)
}

// union allows what either list does. Either may be nil.
func (s *shortlist) union(other *shortlist) *shortlist {
	if s == nil || other == nil {
		return cmp.Or(s, other)
	}
	both := &shortlist{make([][]int32, len(s.allowed))}
	for id := range both.allowed {
		pieces := slices.Concat(s.allowed[id], other.allowed[id])
		slices.Sort(pieces)
		both.allowed[id] = slices.Compact(pieces)
	}
	return both
}

func formatIDs(ids []int32) string { return strings.Trim(fmt.Sprint(ids), "[]") }

// learnShortlist aligns the pieces of a corpus, with their ids as words.
func learnShortlist(ctx context.Context, data *dataset, v Vocabularies, run align.Run) (*shortlist, error) {
	counts := make([]int, v.Target.Size())
	pairs := func(yield func([]corpus.Pair, error) bool) {
		for records := range slices.Chunk(data.pairs, 1024) {
			batch, err := data.load(records)
			var pairs []corpus.Pair
			for i, target := range batch.Targets {
				pairs = append(pairs, corpus.Pair{Source: formatIDs(batch.Sources[i]), Target: formatIDs(target)})
				for _, piece := range target {
					counts[piece]++
				}
			}
			if !yield(pairs, err) {
				return
			}
		}
	}
	options := align.DefaultOptions()
	options.Model, options.Prefix = align.Fast, 0
	model, err := align.Train(ctx, pairs, options, run, nil)
	if err != nil {
		return nil, err
	}

	s := &shortlist{make([][]int32, v.Source.Size())}
	for _, entry := range model.Lexicon(false, leastTranslatable) {
		source, err := strconv.Atoi(entry.Given) // fails for the empty word
		if target, _ := strconv.Atoi(entry.Word); err == nil && len(s.allowed[source]) < translations {
			s.allowed[source] = append(s.allowed[source], int32(target))
		}
	}
	for id := range s.allowed { // a name or a number may be copied
		if same, ok := v.Target.ID(v.Source.Piece(int32(id))); ok && !slices.Contains(s.allowed[id], same) {
			s.allowed[id] = append(s.allowed[id], same)
		}
	}
	common := make([]int32, len(counts))
	for id := range common {
		common[id] = int32(id)
	}
	slices.SortStableFunc(common, func(a, b int32) int { return cmp.Compare(counts[b], counts[a]) })
	s.allowed[subword.EOS] = common[:min(commonPieces, len(common))]
	return s, nil
}

// write gives each source piece a line of target ids.
func (s *shortlist) write(path string) error {
	var lines []string
	for _, ids := range s.allowed {
		lines = append(lines, formatIDs(ids))
	}
	return corpus.WriteLines(path, lines)
}

func readShortlist(path string, v Vocabularies) (*shortlist, error) {
	lines, err := corpus.ReadLines(path)
	if err != nil {
		return nil, err
	}
	if len(lines) != v.Source.Size() {
		return nil, fmt.Errorf("%s has %d lines for %d source pieces", path, len(lines), v.Source.Size())
	}
	s := &shortlist{make([][]int32, len(lines))}
	for i, line := range lines {
		if s.allowed[i], err = v.Target.ParseIDs(line); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, i+1, err)
		}
	}
	return s, nil
}
