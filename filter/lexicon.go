package filter

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"golang.org/x/text/language"

	"github.com/tandem-mt/tandem/align"
	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/stem"
	"github.com/tandem-mt/tandem/core/text"
)

const (
	stemLetters    = 5      // a stem is cut to so many, which joins more forms and the heads of compounds
	minTranslation = 0.02   // less probable entries are dropped
	foldWork       = 70_000 // about so many pairs are aligned over all folds, if the corpus is small
)

// stems numbers the stems of one side's words.
type stems struct {
	stem  func(string) string
	vocab *text.Vocab
}

func newStems(lang string) *stems {
	s := &stems{strings.ToLower, text.NewVocab()}
	base, _, _ := language.Make(lang).Raw() // "de" for "deu"
	if snowball, err := stem.New(base.String()); err == nil {
		s.stem = snowball
	}
	return s
}

// of returns the stem of a word or a number. It depends on the token's key alone.
func (s *stems) of(t *token) string {
	if t.shape == number {
		return strconv.FormatUint(t.key, 36)
	}
	word := s.stem(t.text)
	letters := 0
	for i := range word {
		if letters++; letters > stemLetters {
			return word[:i]
		}
	}
	return word
}

type translation struct {
	word int32
	prob float32
}

// A lexicon holds what an aligner learned, by the side of the given word.
type lexicon struct {
	counts       [2][]float32
	total        [2]float32
	translations [2][][]translation
}

// lexicons has one for each fold of pairs, learned from the other folds. A pair's fold follows from its source
// alone, so that no pair with that source is learned from, whatever its target.
type lexicons struct {
	stems [2]*stems
	folds []lexicon
}

func learnLexicons(ctx context.Context, job Job, pairs []corpus.Pair) (*lexicons, error) {
	// Each fold costs a run of the aligner, and a small corpus can spare the least.
	l := &lexicons{[2]*stems{newStems(job.SourceLang), newStems(job.TargetLang)}, make([]lexicon, min(max(foldWork/(len(pairs)+1), 2), 6))}
	stemmed, folds := make([]corpus.Pair, len(pairs)), make([]int, len(pairs))
	known := [2]map[uint64]string{{}, {}}
	var p pair
	for i, raw := range pairs {
		p.parse(raw)
		var sides [2][]string
		for side, s := range l.stems {
			for _, t := range p[side].tokens {
				if t.shape > number {
					continue
				}
				stem, ok := known[side][t.key]
				if !ok {
					stem = s.vocab.Word(s.vocab.Add(s.of(&t)))
					known[side][t.key] = stem
				}
				sides[side] = append(sides[side], stem)
			}
		}
		stemmed[i] = corpus.Pair{Source: strings.Join(sides[source], " "), Target: strings.Join(sides[target], " ")}
		folds[i] = p[source].fold(len(l.folds))
	}
	for fold := range l.folds {
		var others []corpus.Pair
		for i, p := range stemmed {
			if folds[i] != fold {
				others = append(others, p)
			}
		}
		if err := l.folds[fold].learn(ctx, job, l.stems, others); err != nil {
			return nil, err
		}
	}
	return l, nil
}

func (l *lexicon) learn(ctx context.Context, job Job, stems [2]*stems, pairs []corpus.Pair) error {
	for side, s := range stems {
		l.counts[side], l.translations[side] = make([]float32, s.vocab.Len()), make([][]translation, s.vocab.Len())
		for _, p := range pairs {
			for word := range strings.FieldsSeq(sideOf(p, side)) {
				id, _ := s.vocab.ID(word)
				l.counts[side][id]++
				l.total[side]++
			}
		}
	}
	options := align.DefaultOptions()
	options.Model, options.Iterations, options.MaxLength, options.Prefix, options.KeepCase = align.Fast, 4, 200, 0, true
	model, err := align.Train(ctx, align.Pairs(pairs), options, align.Run{Threads: job.Threads, TempDir: job.TempDir}, nil)
	if errors.Is(err, align.ErrNoPairs) {
		return nil
	} else if err != nil {
		return err
	}
	for side, s := range stems {
		for _, e := range model.Lexicon(side == target, minTranslation) {
			given, known := s.vocab.ID(e.Given)
			if word, ok := stems[1-side].vocab.ID(e.Word); ok && known {
				count := l.counts[side][given] // the entries of a rare word are mostly chance
				l.translations[side][given] = append(l.translations[side][given], translation{word, e.Prob * count / (count + 1)})
			}
		}
	}
	return nil
}
