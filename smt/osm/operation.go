// Package osm turns word-aligned text into operation sequences, which generate the target from left
// to right while a cursor jumps about the source (Durrani, Schmid and Fraser 2011, "A Joint Sequence
// Translation Model with Integrated Reordering"; Durrani et al. 2013, "Can Markov Models Over Minimal
// Translation Units Help Phrase-Based SMT?"). An n-gram model of them scores translation and
// reordering together, across the borders of phrases.
//
// Operations are spelt as in Moses, so either program reads the other's ARPA files.
package osm

import (
	"slices"
	"strconv"

	"github.com/tandem-mt/tandem/smt/phrase"
)

// A Pair is a sentence pair or a phrase pair. Its links lie within it.
type Pair struct {
	Source, Target []string
	Links          []phrase.Link
}

// An Operation is one step in the generation of a pair.
type Operation struct {
	Kind Kind
	// At is the source word that is generated; for TargetOnly, the target word; for JumpBack, which of
	// the open gaps is the goal, counting from 1 at the right.
	At int32
}

// A Kind is what an operation does.
type Kind uint8

// The lexical operations, and from InsertGap on those that reorder. A cept is a set of words that links connect.
const (
	Translate   Kind = iota // generate the target words of a cept and its first source word
	Copy                    // the same for a rare word that translates as itself
	Continue                // generate a later source word of the cept
	SourceOnly              // generate a source word without links
	TargetOnly              // generate a target word without links
	InsertGap               // leave source words for later
	JumpForward             // move behind the rightmost word generated
	JumpBack                // move to an open gap
)

// Reorders reports whether an operation moves the cursor and generates no word.
func (k Kind) Reorders() bool { return k >= InsertGap }

// A Generator finds the lexical operations of one pair at a time. The zero value is ready for use.
type Generator struct {
	pair       Pair
	source     []int32 // by word: its cept, which is named by its first target word, or unlinked
	target     []int32
	operations []Operation
}

const unlinked = -1

// Lexical returns the operations that generate a pair's words, which are valid until the next call.
// Cepts come in the order of the target, and a source word without links follows its left neighbour.
func (g *Generator) Lexical(p Pair) []Operation {
	g.pair, g.operations = p, g.operations[:0]
	g.findCepts()
	g.addUnlinked(0)
	for e, cept := range g.target {
		if cept == unlinked {
			g.operations = append(g.operations, Operation{TargetOnly, int32(e)})
		} else if int(cept) == e {
			g.addCept(cept)
		}
	}
	return g.operations
}

// findCepts spreads the lowest target position along the links until nothing changes.
func (g *Generator) findCepts() {
	fill := func(cepts []int32, n int) []int32 {
		cepts = slices.Grow(cepts[:0], n)[:n]
		for i := range cepts {
			cepts[i] = unlinked
		}
		return cepts
	}
	g.source, g.target = fill(g.source, len(g.pair.Source)), fill(g.target, len(g.pair.Target))
	for _, l := range g.pair.Links {
		g.source[l.Source], g.target[l.Target] = int32(l.Target), int32(l.Target)
	}
	for changed := true; changed; {
		changed = false
		for _, l := range g.pair.Links {
			if f, e := &g.source[l.Source], &g.target[l.Target]; *f != *e {
				*f, *e, changed = min(*f, *e), min(*f, *e), true
			}
		}
	}
}

func (g *Generator) addCept(cept int32) {
	kind := Translate
	for f, other := range g.source {
		if other == cept {
			g.operations, kind = append(g.operations, Operation{kind, int32(f)}), Continue
			g.addUnlinked(f + 1)
		}
	}
}

func (g *Generator) addUnlinked(f int) {
	for ; f < len(g.source) && g.source[f] == unlinked; f++ {
		g.operations = append(g.operations, Operation{SourceOnly, int32(f)})
	}
}

// AppendName appends the token that stands for an operation in a model. An operation that names words
// must be one of the last pair's.
func (g *Generator) AppendName(name []byte, o Operation) []byte {
	switch o.Kind {
	case Translate:
		name = appendCept(append(name, "_TRANS_"...), g.pair.Target, g.target, g.source[o.At])
		return appendCept(append(name, "_TO_"...), g.pair.Source, g.source, g.source[o.At])
	case Copy:
		return append(name, "_TRANS_SLF_"...)
	case Continue:
		return append(name, "_CONT_CEPT_"...)
	case SourceOnly:
		return append(append(name, "_INS_"...), g.pair.Source[o.At]...)
	case TargetOnly:
		return append(append(name, "_DEL_"...), g.pair.Target[o.At]...)
	case InsertGap:
		return append(name, "_INS_GAP_"...)
	case JumpForward:
		return append(name, "_JMP_FWD_"...)
	}
	return strconv.AppendInt(append(name, "_JMP_BCK_"...), int64(o.At), 10)
}

func appendCept(name []byte, words []string, cepts []int32, cept int32) []byte {
	separator := ""
	for i, word := range words {
		if cepts[i] == cept {
			name, separator = append(append(name, separator...), word...), "^_^"
		}
	}
	return name
}
