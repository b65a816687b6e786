package lm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/parallel"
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
	line   []byte // the current one without its margins; empty at the end of the file
	counts []int  // as the header gives them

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
	if err == nil && len(r.line) > 0 {
		err = r.errorf(`found %.60q after \end\; a file holds one model`, r.line)
	}
	if err != nil {
		return nil, errors.Join(err, m.Close())
	}
	return m, nil
}

// errorf describes a fault of the current line, unless reading itself has failed.
func (r *arpaReader) errorf(format string, args ...any) error {
	return cmp.Or(r.lines.Err(), r.errorAt(r.lines.Line(), fmt.Errorf(format, args...)))
}

func (r *arpaReader) errorAt(line int, err error) error {
	return fmt.Errorf("%s:%d: %w", r.lines.Name(), line, err)
}

// next moves to the next line that is not blank.
func (r *arpaReader) next() {
	for r.line = nil; len(r.line) == 0 && r.lines.Scan(); {
		r.line = trimBlanks(r.lines.Bytes())
	}
}

// expect passes over a heading.
func (r *arpaReader) expect(heading string) error {
	if len(r.line) == 0 {
		return r.errorf("the file is truncated: it ends before %s", heading)
	}
	if string(r.line) != heading {
		return r.errorf("expected %s but found %.60q", heading, r.line)
	}
	r.next()
	return r.lines.Err()
}

func (r *arpaReader) header() error {
	for r.next(); string(r.line) != `\data\`; r.next() { // any text may come first
		if len(r.line) == 0 {
			return errors.Join(fmt.Errorf(`%s is not a language model: it has neither a binary header nor an ARPA \data\ line`, r.lines.Name()), r.lines.Err())
		}
	}
	for r.next(); bytes.HasPrefix(r.line, []byte("ngram")); r.next() {
		n := len(r.counts) + 1
		digits, inOrder := bytes.CutPrefix(bytes.Join(bytes.Fields(r.line), nil), fmt.Appendf(nil, "ngram%d=", n))
		count, err := strconv.ParseUint(string(digits), 10, 32)
		if !inOrder || err != nil {
			return r.errorf(`expected "ngram %d=COUNT", with a count up to 3 billion, but found %.60q`, n, r.line)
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

// A passage is a run of lines of n-grams.
type passage struct {
	text    []byte // each line ends in LF
	numbers []int
	*block  // once parsed
}

// section yields the lines of the n-grams of order n.
func (r *arpaReader) section(n int) iter.Seq2[passage, error] {
	return func(yield func(passage, error) bool) {
		if err := r.expect(fmt.Sprintf(`\%d-grams:`, n)); err != nil {
			yield(passage{}, err)
			return
		}
		var p passage
		want, count := r.counts[n-1], 0
		for ; len(r.line) > 0 && r.line[0] != '\\'; r.next() {
			if count++; count > want {
				yield(p, r.errorf("there are more %d-grams than the %d that the header gives", n, want))
				return
			}
			p.text, p.numbers = append(append(p.text, r.line...), '\n'), append(p.numbers, r.lines.Line())
			if len(p.numbers) == blockSize {
				if !yield(p, nil) {
					return
				}
				p = passage{text: make([]byte, 0, len(p.text)*9/8), numbers: make([]int, 0, blockSize)}
			}
		}
		var err error
		if count < want {
			err = r.errorf("the file is truncated or its header is wrong: there are %d %d-grams, not %d", count, n, want)
		}
		yield(p, err)
	}
}

// parse appends a passage's n-grams to a block.
func (r *arpaReader) parse(p passage, b *block, number func(token []byte) (Word, error)) error {
	parser, i := lineParser{ngram: make([]Word, b.order), number: number}, 0
	for line := range bytes.Lines(p.text) {
		prob, backoff, err := parser.parse(line[:len(line)-1])
		if err != nil {
			return r.errorAt(p.numbers[i], err)
		}
		b.add(parser.ngram, prob, backoff)
		i++
	}
	return nil
}

func (r *arpaReader) unigrams() (*vocabulary, *block, error) {
	b := newBlock(1)
	for p, err := range r.section(1) {
		if err == nil {
			err = r.parse(p, b, func(token []byte) (Word, error) {
				if int(r.spellings.AddBytes(token)) < b.len() {
					return 0, fmt.Errorf("the word %.60q is listed twice", token)
				}
				return Unknown, nil // numbered below
			})
		}
		if err != nil {
			return nil, nil, err
		}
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

func (r *arpaReader) word(token []byte) (Word, error) {
	id, listed := r.spellings.IDBytes(token)
	if !listed {
		return 0, fmt.Errorf("the word %.60q is not among the 1-grams", token)
	}
	return r.words[id], nil
}

// ngrams adds the section of order n to a model, parsing on all the cores that the process may use.
func (r *arpaReader) ngrams(ctx context.Context, m *Model, n int) error {
	return parallel.Map(ctx, 0, r.section(n), func(_ int, p passage) (passage, error) {
		p.block = newBlock(n)
		return p, r.parse(p, p.block, r.word)
	}, func(p passage) error {
		err := m.add(ctx, p.block)
		if at, ok := errors.AsType[duplicateError](err); ok {
			return r.errorAt(p.numbers[at], err)
		}
		return err
	})
}
