package moses

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/text"
	"github.com/tandem-mt/tandem/smt/internal/disksort"
	"github.com/tandem-mt/tandem/smt/phrase"
)

// lowestScore is the natural log that Moses puts for a probability of 0.
const lowestScore = -100

// The lines of all tables become records that sort next to those of the same phrase pair. Phrases
// are keys of disksort, floats take four bytes and other numbers are varints.
//
//	record     = source, target, (reordering | pair)
//	reordering = a byte for the table's index, scores
//	pair       = the byte pairMark, line, count, target count, indicators, scores, (link's two positions)…
const pairMark = 0xFF

// A tableReader turns the lines of one table into records.
type tableReader struct {
	*conversion
	columns [][]byte
	ids     []int32
	record  []byte
}

// read sorts the records that parse makes. It may leave a record empty, to skip the line.
func (r *tableReader) read(ctx context.Context, path string, worker int, parse func(line int) error) error {
	file, err := corpus.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	lines := 0
	for file.Scan() {
		if len(bytes.TrimSpace(file.Bytes())) == 0 {
			continue
		}
		if lines++; lines%4096 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		r.columns, r.record = r.columns[:0], r.record[:0]
		for rest, more := file.Bytes(), true; more && len(r.columns) < 6; {
			var column []byte
			column, rest, more = bytes.Cut(rest, []byte("|||"))
			r.columns = append(r.columns, column)
		}
		if err := parse(file.Line()); err != nil {
			return fmt.Errorf("%s:%d: %w", path, file.Line(), err)
		}
		if len(r.record) > 0 {
			if err := r.sorter.Add(worker, r.record); err != nil {
				return err
			}
		}
	}
	if lines == 0 && file.Err() == nil {
		return fmt.Errorf("%s: the table is empty", path)
	}
	return file.Err()
}

// addPhrase appends a side of a pair to the record and returns its length.
func (r *tableReader) addPhrase(side int) (int, error) {
	r.ids = r.ids[:0]
	for word := range text.FieldsBytes(r.columns[side]) {
		if bytes.IndexByte(word, '|') >= 0 {
			return 0, fmt.Errorf("%.40q has factors, which Tandem lacks; a bar as text is written &#124;", word)
		} else if len(r.ids) == phrase.MaxLength {
			return 0, fmt.Errorf("a phrase has more than the limit of %d words", phrase.MaxLength)
		}
		r.ids = append(r.ids, r.vocabs[side].AddBytes(unescapeBytes(word)))
	}
	if len(r.ids) == 0 {
		return 0, errors.New("a phrase is empty")
	}
	r.record = disksort.AppendKey(r.record, r.ids)
	return len(r.ids), nil
}

func unescapeBytes(word []byte) []byte {
	if bytes.IndexByte(word, '&') < 0 {
		return word
	}
	return []byte(text.Unescape(string(word)))
}

// addScores appends the natural logs of a column of n probabilities.
func (r *tableReader) addScores(column []byte, n int) error {
	found := 0
	for word := range text.FieldsBytes(column) {
		p, err := strconv.ParseFloat(string(word), 64)
		if err != nil || !(p >= 0 && p <= math.MaxFloat64) {
			return fmt.Errorf("the score %.40q is not a finite number of 0 or more", word)
		}
		r.record, found = binary.LittleEndian.AppendUint32(r.record, math.Float32bits(float32(max(math.Log(p), lowestScore)))), found+1
	}
	if found != n {
		return fmt.Errorf("the line has %d scores, but moses.ini says %d", found, n)
	}
	return nil
}

// parsePair reads "source ||| target ||| scores ||| links ||| counts ||| sparse features", which may
// end after the scores. Further columns hold properties, which no feature of Tandem's reads.
func (r *tableReader) parsePair(line int) error {
	if len(r.columns) < 3 {
		return errors.New(`expected "source ||| target ||| scores"`)
	}
	r.columns = append(r.columns, nil, nil, nil)
	var lengths [2]int
	var err error
	for side := range lengths {
		if lengths[side], err = r.addPhrase(side); err != nil {
			return err
		}
	}
	counts, err := parseCounts(r.columns[4])
	if err != nil {
		return err
	}
	indicators, err := r.parseIndicators(r.columns[5])
	if err != nil {
		return err
	}
	r.record = append(r.record, pairMark)
	for _, n := range [...]uint64{uint64(line), uint64(counts[2]), uint64(counts[0]), indicators} {
		r.record = binary.AppendUvarint(r.record, n)
	}
	if err := r.addScores(r.columns[2], len(r.config.Table.Weights)); err != nil {
		return err
	}
	var seen [phrase.MaxLength][phrase.MaxLength]bool
	for word := range text.FieldsBytes(r.columns[3]) {
		before, after, _ := bytes.Cut(word, []byte("-"))
		f, errF := strconv.ParseUint(string(before), 10, 8)
		e, errE := strconv.ParseUint(string(after), 10, 8)
		if errF != nil || errE != nil || int(f) >= lengths[0] || int(e) >= lengths[1] {
			return fmt.Errorf("%.40q is not a link within a pair of %d and %d words", word, lengths[0], lengths[1])
		}
		if !seen[f][e] {
			r.record, seen[f][e] = append(r.record, byte(f), byte(e)), true
		}
	}
	if limit := r.config.MaxPhraseLength; limit > 0 && lengths[0] > limit {
		r.record = r.record[:0]
	}
	return nil
}

// parseCounts reads those of the target phrase, the source phrase and the pair, as far as they are given.
func parseCounts(column []byte) (counts [3]uint32, err error) {
	i := 0
	for word := range text.FieldsBytes(column) {
		count, err := strconv.ParseFloat(string(word), 64)
		if err != nil || !(count >= 0) {
			return counts, fmt.Errorf("the count %.40q is not a number of 0 or more", word)
		}
		if i < len(counts) {
			counts[i], i = uint32(min(math.Ceil(count), math.MaxUint32)), i+1
		}
	}
	return counts, nil
}

// parseIndicators reads names, each followed by the value 1, as bits of a domain mask.
func (r *tableReader) parseIndicators(column []byte) (mask uint64, err error) {
	var name []byte
	for word := range text.FieldsBytes(column) {
		if name == nil {
			name = word
			continue
		}
		if value, err := strconv.ParseFloat(string(word), 64); err != nil || value != 1 {
			return 0, fmt.Errorf("the sparse feature %.60s has the value %.40q, and Tandem lacks values other than 1", name, word)
		}
		bit := slices.Index(r.indicators, string(name))
		if bit < 0 {
			if bit, r.indicators = len(r.indicators), append(r.indicators, string(name)); bit == phrase.MaxDomains {
				return 0, fmt.Errorf("with %.60s the table has more than the limit of %d sparse features", name, phrase.MaxDomains)
			}
		}
		mask, name = mask|1<<bit, nil
	}
	if name != nil {
		return 0, fmt.Errorf("the sparse feature %.60s has no value", name)
	}
	return mask, nil
}

// parseReordering reads "source ||| target ||| scores", or "source ||| scores" if the type says so.
func (r *tableReader) parseReordering(table int) error {
	kind, phrases := &r.config.Reorderings[table].Type, 2
	if kind.sourceOnly {
		phrases = 1
	}
	if len(r.columns) <= phrases {
		return fmt.Errorf("a line of the type %s has %d columns with ||| between them", kind.Name, phrases+1)
	}
	known := true
	for side := range 2 {
		if r.ids = r.ids[:0]; side < phrases {
			for word := range text.FieldsBytes(r.columns[side]) {
				id, ok := r.vocabs[side].IDBytes(unescapeBytes(word))
				r.ids, known = append(r.ids, max(id, 0)), known && ok
			}
			known = known && len(r.ids) > 0 && len(r.ids) <= phrase.MaxLength
		}
		r.record = disksort.AppendKey(r.record, r.ids)
	}
	r.record = append(r.record, byte(table))
	err := r.addScores(r.columns[phrases], kind.Scores)
	if !known { // the phrase table has no such pair
		r.record = r.record[:0]
	}
	return err
}
