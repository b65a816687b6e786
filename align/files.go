package align

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/text"
)

// separator is the token between the two sides in the format of fast_align.
const separator = "|||"

// ReadJoined reads a file of "source ||| target" lines. A line that has the separator twice or not at
// all becomes an empty pair, so that later pairs keep their line numbers, and is reported to log, which
// may be nil. A file of such lines only is an error.
func ReadJoined(path string, log *slog.Logger) Batches {
	return func(yield func([]corpus.Pair, error) bool) {
		reader, err := corpus.Open(path)
		if err != nil {
			yield(nil, err)
			return
		}
		defer reader.Close()
		var line int64
		var malformed tally
		for lines, err := range reader.Batches(blockSize) {
			pairs := make([]corpus.Pair, len(lines))
			for k := range lines {
				var ok bool
				line++
				if pairs[k], ok = splitJoined(lines[k]); !ok {
					malformed.add(line)
				}
			}
			if !yield(pairs, err) || err != nil {
				return
			}
		}
		if line > 0 && malformed.pairs == line {
			yield(nil, fmt.Errorf(`%s: no line has the form "source ||| target"; give such a file, or one for each side`, reader.Name()))
		} else if malformed.pairs > 0 && log != nil {
			log.Warn("lines without exactly one ||| between spaces count as empty",
				"file", reader.Name(), "lines", malformed.pairs, "first_line", malformed.firstLine)
		}
	}
}

func splitJoined(line string) (_ corpus.Pair, ok bool) {
	tokens := text.Fields(line)
	at := slices.Index(tokens, separator)
	if at < 0 || slices.Contains(tokens[at+1:], separator) {
		return corpus.Pair{}, len(tokens) == 0
	}
	return corpus.Pair{Source: strings.Join(tokens[:at], " "), Target: strings.Join(tokens[at+1:], " ")}, true
}

// SymmetrizeFiles joins two Pharaoh files line by line. Both give links as source-target.
func (h Heuristic) SymmetrizeFiles(forwardPath, reversePath string, emit func(Links) error) error {
	if err := h.Validate(); err != nil {
		return err
	}
	var joiner symmetrizer
	return zipLinks(forwardPath, appendLinks, reversePath, func(forward, reverse Links) error {
		return emit(joiner.join(h, forward, reverse))
	})
}

// EvaluateFiles compares a Pharaoh file with references in the format of [ParseGold], line by line.
func EvaluateFiles(goldPath, linksPath string) (e Evaluation, err error) {
	err = zipLinks(goldPath, appendGold, linksPath, func(gold Gold, links Links) error {
		e.Add(links, gold)
		return nil
	})
	if err == nil && e.Sure == 0 {
		err = fmt.Errorf("%s has no sure link", goldPath)
	}
	return e, err
}

// zipLinks calls do with each parsed line of one file and the links on the same line of another.
// Both are valid only during the call.
func zipLinks[T any](path string, parse func(T, string) (T, error), linksPath string, do func(T, Links) error) error {
	var first T
	var links Links
	line := 0
	for lines, err := range (corpus.Parallel{Source: path, Target: linksPath}).Pairs() {
		if err != nil {
			return err
		}
		line++
		if first, err = parse(first, lines.Source); err != nil {
			return fmt.Errorf("%s:%d: %w", path, line, err)
		}
		if links, err = appendLinks(links, lines.Target); err != nil {
			return fmt.Errorf("%s:%d: %w", linksPath, line, err)
		}
		if err := do(first, links); err != nil {
			return err
		}
	}
	return nil
}
