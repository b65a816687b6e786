package nmt

// A model sees words with single spaces between them. Source text is also composed (Unicode NFC), so
// that a "ü" translates alike however it was saved. Target text is not, since output is compared
// with references as they are.

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/subword"
	"github.com/tandem-mt/tandem/core/text"
)

const (
	jointFile  = "subwords.txt"
	sourceFile = "subwords.source.txt"
	targetFile = "subwords.target.txt"
)

// Vocabularies are the subword models of the two languages, which may be one.
type Vocabularies struct{ Source, Target *subword.Model }

func cleanSource(line string) string { return cleanTarget(norm.NFC.String(line)) }
func cleanTarget(line string) string { return strings.Join(text.Fields(line), " ") }

// LearnVocabularies learns subwords from the word counts of a whole corpus.
func LearnVocabularies(ctx context.Context, train corpus.Parallel, options VocabularyOptions, threads int) (Vocabularies, error) {
	return VocabularySources{Train: train}.Learn(ctx, options, threads)
}

// VocabularySources says where a model's vocabularies come from.
type VocabularySources struct {
	Train corpus.Parallel
	// MoreSource and MoreTarget are further text files to learn from, such as the corpus of another
	// language pair that the model will be adapted to.
	MoreSource, MoreTarget []string
	// Given holds those that are taken as they are. If the vocabulary is joint, one of them serves both sides.
	Given Vocabularies
}

// Learn learns the vocabularies that are not given.
func (s VocabularySources) Learn(ctx context.Context, options VocabularyOptions, threads int) (v Vocabularies, err error) {
	if v = s.Given; options.Joint {
		v = Vocabularies{cmp.Or(v.Source, v.Target), cmp.Or(v.Target, v.Source)}
	}
	if v.Source != nil && v.Target != nil {
		if samePieces(v.Source, v.Target) && options.Joint {
			v.Source = v.Target
		}
		return v, nil
	}
	source := subword.NewCounter()
	target := source
	if !options.Joint {
		target = subword.NewCounter()
	}
	for pair, err := range s.Train.Pairs() {
		if err := errors.Join(err, ctx.Err()); err != nil {
			return v, err
		}
		source.Add(cleanSource(pair.Source))
		target.Add(cleanTarget(pair.Target))
	}
	if err := errors.Join(countFiles(ctx, source, s.MoreSource, cleanSource), countFiles(ctx, target, s.MoreTarget, cleanTarget)); err != nil {
		return v, err
	}
	if v.Source == nil {
		v.Source, err = subword.Learn(ctx, options.Kind, source, options.Size, threads)
	}
	if options.Joint {
		v.Target = v.Source
	} else if err == nil && v.Target == nil {
		v.Target, err = subword.Learn(ctx, options.Kind, target, options.Size, threads)
	}
	return v, err
}

func countFiles(ctx context.Context, counter *subword.Counter, paths []string, clean func(string) string) error {
	for _, path := range paths {
		in, err := corpus.Open(path)
		if err != nil {
			return err
		}
		for ctx.Err() == nil && in.Scan() {
			counter.Add(clean(in.Text()))
		}
		if err := errors.Join(in.Err(), in.Close(), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

// Save writes the vocabularies into a folder.
func (v Vocabularies) Save(dir string) error {
	if v.Source == v.Target {
		return v.Source.Save(filepath.Join(dir, jointFile))
	}
	return errors.Join(v.Source.Save(filepath.Join(dir, sourceFile)), v.Target.Save(filepath.Join(dir, targetFile)))
}

// LoadVocabularies reads what Save wrote, or those of a model folder.
func LoadVocabularies(dir string) (v Vocabularies, err error) {
	if _, err := os.Stat(filepath.Join(dir, sourceFile)); errors.Is(err, fs.ErrNotExist) {
		joint, err := subword.Load(filepath.Join(dir, jointFile))
		return Vocabularies{joint, joint}, err
	}
	if v.Source, err = subword.Load(filepath.Join(dir, sourceFile)); err == nil {
		v.Target, err = subword.Load(filepath.Join(dir, targetFile))
	}
	return v, err
}

// samePieces reports whether two vocabularies give their ids to the same pieces.
func samePieces(a, b *subword.Model) bool {
	same := a.Size() == b.Size()
	for id := int32(0); same && int(id) < a.Size(); id++ {
		same = a.Piece(id) == b.Piece(id)
	}
	return same
}

// respell returns a function that turns one vocabulary's pieces into the source of a model with another.
func respell(from, to *subword.Model) func([]int32) []int32 {
	if samePieces(from, to) {
		return func(pieces []int32) []int32 { return pieces }
	}
	encoder := to.NewEncoder()
	return func(pieces []int32) []int32 {
		source := encoder.Encode(nil, cleanSource(from.Decode(pieces)))
		return source[:min(len(source), maxPieces)]
	}
}

// encoder turns raw text into pieces. Each goroutine needs its own.
type encoder struct{ sources, targets *subword.Encoder }

func (v Vocabularies) newEncoder() *encoder {
	return &encoder{v.Source.NewEncoder(), v.Target.NewEncoder()}
}

func (e *encoder) source(line string) []int32 { return e.sources.Encode(nil, cleanSource(line)) }
func (e *encoder) target(line string) []int32 { return e.targets.Encode(nil, cleanTarget(line)) }
