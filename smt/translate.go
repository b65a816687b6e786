package smt

import (
	"cmp"
	"context"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/tandem-mt/tandem/core/parallel"
	"github.com/tandem-mt/tandem/core/text"
	"github.com/tandem-mt/tandem/smt/decoder"
)

// maxPiece is the most tokens that are searched at once. It bounds the memory of a long line.
const maxPiece = 200

// A Hypothesis is a translation of a line.
type Hypothesis struct {
	Text     string
	Score    float64   // the weighted sum of the features, less 100 for each copied word
	Features []float32 // named by [Model.Features]
	Copied   int       // source words that were passed through, having no translation
}

// Translate returns distinct translations of each line of raw text: at least one, the best first.
// That of a blank line is empty.
func (m *Model) Translate(ctx context.Context, lines []string, o DecodeOptions) ([][]Hypothesis, error) {
	wanted := max(o.NBest, 1)
	listed := 2*wanted - 1 // different tokens can make the same text
	if o.MBR {
		listed = max(listed, o.MBRSize)
	}
	search, err := o.search(m.settings.Limits, listed)
	if err = cmp.Or(o.Validate(), err); err != nil {
		return nil, err
	}
	results := make([][]Hypothesis, len(lines))
	err = parallel.For(ctx, o.Threads, len(lines), func(_, i int) error {
		pieces, finish := m.read(lines[i], o.Tokenized)
		list, err := m.decoders.decode(ctx, pieces, search, func(list []decoder.Derivation) {
			if o.MBR {
				decoder.SortByRisk(list[:min(len(list), o.MBRSize)], o.MBRScale)
			}
		})
		seen := map[string]bool{}
		for _, d := range list {
			if line := finish(d.Words); !seen[line] {
				seen[line], results[i] = true, append(results[i], Hypothesis{line, float64(d.Score), d.Values, d.Copied})
			}
			if len(results[i]) == wanted {
				break
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return results, nil
}

// read returns the pieces of a line, and the function that turns target tokens into text of the same form.
func (m *Model) read(line string, tokenized bool) (pieces [][]string, finish func([]string) string) {
	if tokenized {
		return m.readTokenized(line)
	}
	return m.pieces(line), m.Text
}

// pieces returns the truecased tokens of a line, cut at sentence ends if they are too many to search.
// Source text is composed, as in training, so that a "ü" translates alike however it was saved.
func (m *Model) pieces(line string) (pieces [][]string) {
	line = norm.NFC.String(line)
	tokens := func(part string) []string { return m.splitter.Split(m.truecaser.Truecase(tokenize(m.source, part))) }
	if words := tokens(line); len(words) <= maxPiece {
		return [][]string{words}
	}
	for _, part := range m.source.Split(line, maxPiece, func(part string) int { return len(tokens(part)) }) {
		pieces = append(pieces, tokens(part))
	}
	return pieces
}

// Text turns target tokens into raw text, as Translate does.
func (m *Model) Text(words []string) string {
	if m.settings.Capitalize {
		words = text.Detruecase(words)
	}
	return m.target.Detokenize(words)
}

// Segments returns the part of [Model.Text] that each token becomes, with the space before it if there is one.
// The first part of a sentence's tokens has the same segments alone as in the whole, but for the spaces
// around quotation marks and signs such as "$", which depend on what follows.
func (m *Model) Segments(words []string) []string {
	if m.settings.Capitalize {
		words = text.Detruecase(words)
	}
	line, segments := m.target.Detokenize(words), make([]string, len(words))
	for i, word := range words {
		end := strings.Index(line, word) + len(word)
		segments[i], line = line[:end], line[end:]
	}
	return segments
}
