// Package compound splits German compounds into words that are more frequent (Koehn and Knight 2003,
// "Empirical Methods for Compound Splitting"). Of all ways to cover a word with known words, and
// with the word itself, it takes the one with the highest geometric mean of their counts.
package compound

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/text"
)

const (
	minLetters = 4  // of a part; shorter ones are mostly prefixes and endings
	minCount   = 5  // of a part; a word that is this frequent is also never split
	maxParts   = 5  // of a word
	maxBytes   = 80 // of a word that is split
	header     = "tandem-compounds 1"
)

// A Splitter knows the words that can be parts. It is safe for concurrent use.
type Splitter struct {
	parts map[string]part // by lower case
}

type part struct {
	form  string // the most frequent spelling
	count int    // of all spellings
}

// A Trainer counts words. The zero value is ready to use.
type Trainer struct {
	words  *text.Vocab
	counts []int
}

// Add counts the tokens of one line.
func (t *Trainer) Add(tokens []string) {
	if t.words == nil {
		t.words = text.NewVocab()
	}
	for _, token := range tokens {
		id := int(t.words.Add(token))
		if id == len(t.counts) {
			t.counts = append(t.counts, 0)
		}
		t.counts[id]++
	}
}

// Splitter returns the splitter for the lines added so far.
func (t *Trainer) Splitter() *Splitter {
	parts, best := map[string]part{}, map[string]int{}
	for id, count := range t.counts {
		form := t.words.Word(int32(id))
		if utf8.RuneCountInString(form) < minLetters || strings.ContainsFunc(form, func(r rune) bool { return !unicode.IsLetter(r) }) {
			continue
		}
		key := strings.ToLower(form)
		p := parts[key]
		if p.count += count; count > best[key] {
			p.form, best[key] = form, count
		}
		parts[key] = p
	}
	maps.DeleteFunc(parts, func(_ string, p part) bool { return p.count < minCount })
	return &Splitter{parts}
}

// Split returns tokens with each rare compound replaced by its parts, in their usual case and
// without the letters or the hyphens that joined them. A nil Splitter splits nothing.
func (s *Splitter) Split(tokens []string) []string {
	if s == nil {
		return tokens
	}
	out := make([]string, 0, len(tokens))
	for _, token := range tokens {
		out = s.appendParts(out, token)
	}
	return out
}

// A cover is the best way to cover the start of a word with some number of parts.
type cover struct {
	score float64 // the sum of the natural logs of their counts; 0 if there is no way
	from  int     // where the last part starts
	form  string
}

// appendParts needs no count of the word itself: one that may be split is rarer than any part.
func (s *Splitter) appendParts(out []string, token string) []string {
	if len(token) < 2*minLetters || len(token) > maxBytes {
		return append(out, token)
	}
	word := strings.ToLower(token)
	if _, frequent := s.parts[word]; frequent {
		return append(out, token)
	}
	covers := make([][maxParts + 1]cover, len(word)+1) // by bytes covered and number of parts
	for start := range word {
		if start > 0 && covers[start] == [maxParts + 1]cover{} {
			continue
		}
		for end := start + minLetters; end <= len(word); end++ {
			if p, ok := s.parts[word[start:end]]; ok {
				extend(covers, word, start, end, p)
			}
		}
	}
	parts, mean := 0, 0.0
	for n := 2; n <= maxParts; n++ {
		if m := covers[len(word)][n].score / float64(n); m > mean {
			parts, mean = n, m
		}
	}
	if parts == 0 {
		return append(out, token)
	}
	first := len(out)
	for end := len(word); parts > 0; parts-- {
		out, end = append(out, covers[end][parts].form), covers[end][parts].from
	}
	slices.Reverse(out[first:])
	return out
}

// extend adds the part word[start:end] to the covers that end at start, with each joint that follows it.
func extend(covers [][maxParts + 1]cover, word string, start, end int, p part) {
	for _, joint := range [...]string{"", "s", "es", "n", "-", "s-"} {
		next := end + len(joint)
		if !strings.HasPrefix(word[end:], joint) || joint != "" && next == len(word) {
			continue
		}
		for n := range maxParts {
			before := covers[start][n].score
			if score := before + math.Log(float64(p.count)); (before > 0 || start+n == 0) && score > covers[next][n+1].score {
				covers[next][n+1] = cover{score, start, p.form}
			}
		}
	}
}

// Write prints the splitter: a header with the format's version and the number of parts, and then
// each part with its count.
func (s *Splitter) Write(w io.Writer) error {
	out := bufio.NewWriter(w)
	fmt.Fprintln(out, header, len(s.parts))
	for _, key := range slices.Sorted(maps.Keys(s.parts)) {
		fmt.Fprintln(out, s.parts[key].form, s.parts[key].count)
	}
	return out.Flush()
}

// Load reads a file that holds what Write printed.
func Load(path string) (*Splitter, error) {
	file, err := corpus.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	file.Scan()
	digits, ok := strings.CutPrefix(strings.TrimSpace(file.Text()), header+" ")
	want, err := strconv.Atoi(digits)
	if !ok || err != nil {
		return nil, cmp.Or(file.Err(), fmt.Errorf("%s:1: expected %q and the number of words", path, header))
	}
	s := &Splitter{map[string]part{}}
	for file.Scan() {
		fields := text.Fields(file.Text())
		if len(fields) == 0 {
			continue
		}
		count, err := strconv.Atoi(fields[len(fields)-1])
		if len(fields) != 2 || err != nil || count < minCount {
			return nil, fmt.Errorf("%s:%d: expected a word and a count of %d or more", path, file.Line(), minCount)
		}
		s.parts[strings.ToLower(fields[0])] = part{fields[0], count}
	}
	if file.Err() == nil && len(s.parts) != want {
		return nil, fmt.Errorf("%s has %d words, but its first line says %d", path, len(s.parts), want)
	}
	return s, file.Err()
}
