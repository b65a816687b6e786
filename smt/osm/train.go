package osm

import (
	"cmp"
	"context"
	"fmt"
	"iter"

	"github.com/tandem-mt/tandem/core/text"
	"github.com/tandem-mt/tandem/lm"
)

// Train estimates the n-gram model of a corpus's operation sequences. It reads the corpus twice, and
// keeps no pair beyond its turn.
func Train(ctx context.Context, corpus iter.Seq2[Pair, error], o lm.Options) (*lm.Model, error) {
	estimator, err := lm.NewEstimator(o)
	if err != nil {
		return nil, err
	}
	defer estimator.Close()
	if err := Sequences(ctx, corpus, estimator.Add); err != nil {
		return nil, err
	}
	estimate, err := estimator.Estimate(ctx)
	if err != nil {
		return nil, err
	}
	return lm.Build(ctx, estimate)
}

// Sequences hands the names of each pair's operations to use, which may not keep the slice. It reads the
// corpus twice: a word whose only link in all of it is to its own spelling is a [Copy], which teaches the
// model where unknown words go.
func Sequences(ctx context.Context, corpus iter.Seq2[Pair, error], use func(names []string) error) error {
	copied, err := findCopied(ctx, corpus)
	if err != nil {
		return err
	}
	var (
		generator Generator
		covered   []bool
		sequence  []Operation
		name      []byte
		names     []string
	)
	for pair, err := range corpus {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		covered = append(covered[:0], make([]bool, len(pair.Source))...)
		cursor := Cursor{Covered: covered}
		sequence, names = cursor.Follow(sequence[:0], generator.Lexical(pair), 0), names[:0]
		for _, o := range sequence {
			if o.Kind == Translate && copied[pair.Source[o.At]] {
				o.Kind = Copy
			}
			name = generator.AppendName(name[:0], o)
			names = append(names, string(name))
		}
		if err := use(names); err != nil {
			return err
		}
	}
	return nil
}

// findCopied checks the links, and returns the source words that have just one in the corpus: to a word
// of the same spelling that has no other.
func findCopied(ctx context.Context, corpus iter.Seq2[Pair, error]) (map[string]bool, error) {
	linked := text.NewVocab()
	var once []bool // by id in linked
	var fertility []int
	number := 0
	for pair, err := range corpus {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		number++
		fertility = append(fertility[:0], make([]int, len(pair.Target))...)
		for _, l := range pair.Links {
			if int(l.Source) >= len(pair.Source) || int(l.Target) >= len(pair.Target) {
				return nil, fmt.Errorf("pair %d: the link %d-%d is beyond its words", number, l.Source, l.Target)
			}
			fertility[l.Target]++
		}
		for _, l := range pair.Links {
			word := pair.Source[l.Source]
			if id := int(linked.Add(word)); id < len(once) {
				once[id] = false
			} else {
				once = append(once, fertility[l.Target] == 1 && word == pair.Target[l.Target])
			}
		}
	}
	copied := map[string]bool{}
	for id, ok := range once {
		if ok {
			copied[linked.Word(int32(id))] = true
		}
	}
	return copied, nil
}
