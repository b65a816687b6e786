package lm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/text"
)

// missingUnknown is the log10 probability of Unknown in a file that does not list it.
const missingUnknown = -100

// ReadARPA reads an ARPA file, which may be compressed, into the hashed layout. Errors call it name.
func ReadARPA(ctx context.Context, r io.Reader, name string) (*Model, error) {
	lines, err := corpus.NewReader(r, name)
	if err != nil {
		return nil, err
	}
	defer lines.Close()
	return readARPA(ctx, lines)
}

type arpaReader struct {
	lines  *corpus.Reader
	fields [][]byte // of the current line; none at the end of the file
	counts []int    // as the header gives them

	spellings *text.Vocab // as in the file
	words     []Word      // by spelling
}

func readARPA(ctx context.Context, lines *corpus.Reader) (*Model, error) {
	r := &arpaReader{lines: lines, spellings: text.NewVocab()}
	if err := r.header(); err != nil {
		return nil, err
	}
	vocab, unigrams, err := r.unigrams()
	if err != nil {
		return nil, err
	}
	m, err := newHashed(vocab, r.counts)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", lines.Name(), err)
	}
	err = m.add(ctx, unigrams)
	for n := 2; n <= len(r.counts) && err == nil; n++ {
		err = r.ngrams(ctx, m, n)
	}
	if err == nil {
		err = r.expect(`\end\`)
	}
	if err != nil {
		return nil, errors.Join(err, m.Close())
	}
	return m, nil
}

// errorf describes a fault of the current line, unless reading itself has failed.
func (r *arpaReader) errorf(format string, args ...any) error {
	if err := r.lines.Err(); err != nil {
		return err
	}
	return fmt.Errorf("%s:%d: %s", r.lines.Name(), r.lines.Line(), fmt.Sprintf(format, args...))
}

// next moves to the next line that is not blank. Only spaces and tabs separate fields, since the
// words of other programs' models may hold any other character.
func (r *arpaReader) next() {
	for r.fields = r.fields[:0]; len(r.fields) == 0 && r.lines.Scan(); {
		line, start := r.lines.Bytes(), 0
		for i, c := range line {
			if c <= ' ' && (c == ' ' || c == '\t') {
				if i > start {
					r.fields = append(r.fields, line[start:i])
				}
				start = i + 1
			}
		}
		if start < len(line) {
			r.fields = append(r.fields, line[start:])
		}
	}
}

func (r *arpaReader) at(heading string) bool {
	return len(r.fields) == 1 && string(r.fields[0]) == heading
}

// expect passes over a heading.
func (r *arpaReader) expect(heading string) error {
	if len(r.fields) == 0 {
		return r.errorf("the file is truncated: it ends before %s", heading)
	}
	if !r.at(heading) {
		return r.errorf("expected %s but found %.60q", heading, r.lines.Bytes())
	}
	r.next()
	return r.lines.Err()
}

func (r *arpaReader) header() error {
	for r.next(); !r.at(`\data\`); r.next() { // any text may come first
		if len(r.fields) == 0 {
			return errors.Join(fmt.Errorf(`%s is not a language model: it has neither a binary header nor an ARPA \data\ line`, r.lines.Name()), r.lines.Err())
		}
	}
	for r.next(); len(r.fields) > 0 && string(r.fields[0]) == "ngram"; r.next() {
		n := len(r.counts) + 1
		digits, inOrder := bytes.CutPrefix(bytes.Join(r.fields[1:], nil), fmt.Appendf(nil, "%d=", n))
		count, err := strconv.ParseUint(string(digits), 10, 32)
		if !inOrder || err != nil {
			return r.errorf(`expected "ngram %d=COUNT", with a count up to 3 billion, but found %.60q`, n, r.lines.Bytes())
		}
		if n > MaxOrder {
			return r.errorf("the order is over the limit of %d", MaxOrder)
		}
		r.counts = append(r.counts, int(count))
	}
	if len(r.counts) == 0 {
		return r.errorf(`expected "ngram 1=COUNT" after \data\`)
	}
	return nil
}

// section calls add at each line of the n-grams of order n.
func (r *arpaReader) section(n int, add func(prob, backoff float32) error) error {
	if err := r.expect(fmt.Sprintf(`\%d-grams:`, n)); err != nil {
		return err
	}
	want, count := r.counts[n-1], 0
	for ; len(r.fields) > 0 && r.fields[0][0] != '\\'; r.next() {
		if count++; count > want {
			return r.errorf("there are more %d-grams than the %d that the header gives", n, want)
		}
		if len(r.fields) != n+1 && len(r.fields) != n+2 {
			return r.errorf("expected a log probability, a %d-gram and perhaps a back-off weight but found %.60q", n, r.lines.Bytes())
		}
		prob, err := strconv.ParseFloat(string(r.fields[0]), 32)
		if err != nil || math.IsNaN(prob) || prob > 0 {
			return r.errorf("%.40q is not a log probability", r.fields[0])
		}
		var backoff float64
		if len(r.fields) == n+2 {
			backoff, err = strconv.ParseFloat(string(r.fields[n+1]), 32)
			if err != nil || math.IsNaN(backoff) || math.IsInf(backoff, 1) {
				return r.errorf("%.40q is not a back-off weight", r.fields[n+1])
			}
		}
		if err := add(float32(prob), float32(backoff)); err != nil {
			return err
		}
	}
	if count < want {
		return r.errorf("the file is truncated or its header is wrong: there are %d %d-grams, not %d", count, n, want)
	}
	return nil
}

func (r *arpaReader) unigrams() (*vocabulary, *block, error) {
	b := &block{order: 1}
	err := r.section(1, func(prob, backoff float32) error {
		if int(r.spellings.AddBytes(r.fields[1])) < b.len() {
			return r.errorf("the word %.60q is listed twice", r.fields[1])
		}
		b.add([]Word{Unknown}, prob, backoff)
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	names := markerNames()
	if _, listed := r.spellings.ID(names[Unknown]); !listed {
		names[Unknown] = "<UNK>" // as some speech toolkits write it
	}
	for marker, name := range names {
		if _, listed := r.spellings.ID(name); !listed && Word(marker) != Unknown {
			return nil, nil, r.errorf("the 1-grams lack %s", name)
		} else if !listed {
			b.add([]Word{Unknown}, missingUnknown, 0)
		}
	}
	var tokens []string
	for id := range int32(r.spellings.Len()) {
		token := r.spellings.Word(id)
		if marker := slices.Index(names, token); marker >= 0 {
			b.words[id] = Word(marker)
			continue
		}
		if resemblesMarker(token) {
			token = token[1:]
		}
		b.words[id], tokens = Word(markers+len(tokens)), append(tokens, token)
	}
	r.words = b.words
	vocab, err := newVocabulary(tokens)
	return vocab, b, err
}

func (r *arpaReader) ngrams(ctx context.Context, m *Model, n int) error {
	b, ngram := newBlock(n), make([]Word, n)
	var lines []int
	flush := func() error {
		err := m.add(ctx, b)
		if at, ok := errors.AsType[duplicateError](err); ok {
			return fmt.Errorf("%s:%d: %w", r.lines.Name(), lines[at], err)
		}
		b.words, b.probs, b.backoffs, lines = b.words[:0], b.probs[:0], b.backoffs[:0], lines[:0]
		return err
	}
	err := r.section(n, func(prob, backoff float32) error {
		for i, token := range r.fields[1 : n+1] {
			id, listed := r.spellings.IDBytes(token)
			if !listed {
				return r.errorf("the word %.60q is not among the 1-grams", token)
			}
			ngram[i] = r.words[id]
		}
		b.add(ngram, prob, backoff)
		if lines = append(lines, r.lines.Line()); b.len() == blockSize {
			return flush()
		}
		return nil
	})
	if err != nil {
		return err
	}
	return flush()
}
