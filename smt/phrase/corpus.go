// Package phrase extracts and scores the phrase pairs of a word-aligned corpus (Koehn, Och and
// Marcu 2003, "Statistical Phrase-Based Translation") and stores them in a memory-mapped table.
package phrase

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tandem-mt/tandem/core/text"
)

const (
	// MaxLength is the most words that a side of a phrase pair may have.
	MaxLength = 16
	// MaxSentence is the most words that a side of a training pair may have.
	MaxSentence = 1000
)

// A Link aligns two words, given by their positions in a sentence pair or a phrase pair.
type Link struct{ Source, Target uint16 }

// A Corpus holds word-aligned sentence pairs as integers. [Build] reads a large one in blocks.
type Corpus struct {
	// Source and Target give the words their ids.
	Source, Target *text.Vocab
	// Domain is the index in [Options.Domains] of the part that these sentences belong to.
	Domain int

	words  [2][]int32  // by side: all sentences, end to end
	starts [2][]uint32 // by side: where each sentence starts in words, and where the last ends
	// The source word at position i of words is aligned to the target words at the positions
	// links[linkStarts[i]:linkStarts[i+1]], in increasing order.
	links, linkStarts []uint32
}

type side int

const (
	source side = iota
	target
)

// NewCorpus returns an empty corpus over two vocabularies, which may still grow.
func NewCorpus(source, target *text.Vocab) *Corpus {
	return &Corpus{Source: source, Target: target, starts: [2][]uint32{{0}, {0}}, linkStarts: []uint32{0}}
}

// Len returns the number of sentence pairs.
func (c *Corpus) Len() int { return len(c.starts[source]) - 1 }

// Add appends a sentence pair. It sorts links in place.
func (c *Corpus) Add(src, tgt []int32, links []Link) error {
	if max(len(src), len(tgt)) > MaxSentence {
		return fmt.Errorf("a pair of %d and %d words is over the limit of %d", len(src), len(tgt), MaxSentence)
	}
	if max(len(c.words[source])+len(src), len(c.words[target])+len(tgt), len(c.links)+len(links)) > math.MaxInt32 {
		return errors.New("the corpus has more than 2^31 words or links")
	}
	for _, l := range links {
		if int(l.Source) >= len(src) || int(l.Target) >= len(tgt) {
			return fmt.Errorf("link %d-%d lies outside a pair of %d and %d words", l.Source, l.Target, len(src), len(tgt))
		}
	}
	slices.SortFunc(links, func(a, b Link) int {
		return (int(a.Source)-int(b.Source))<<16 + int(a.Target) - int(b.Target)
	})
	links = slices.Compact(links)
	for i := range src {
		for ; len(links) > 0 && int(links[0].Source) == i; links = links[1:] {
			c.links = append(c.links, uint32(len(c.words[target]))+uint32(links[0].Target))
		}
		c.linkStarts = append(c.linkStarts, uint32(len(c.links)))
	}
	for s, words := range [2][]int32{src, tgt} {
		c.words[s] = append(c.words[s], words...)
		c.starts[s] = append(c.starts[s], uint32(len(c.words[s])))
	}
	return nil
}

// aligned returns the positions of the target words that are linked to a source position.
func (c *Corpus) aligned(position uint32) []uint32 {
	return c.links[c.linkStarts[position]:c.linkStarts[position+1]]
}

// An instance is one occurrence of a phrase pair in the corpus.
type instance struct {
	start       [2]uint32 // by side: the position of the first word
	length      [2]uint8
	orientation [2]orientations // by Reordering
}

// phrase returns one side of an instance.
func (c *Corpus) phrase(in *instance, s side) []int32 {
	return c.words[s][in.start[s]:][:in.length[s]]
}
