package text

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tandem-mt/tandem/core/corpus"
)

const truecaserHeader = "tandem-truecaser 1"

// sentenceStarts yields each token's index, and whether convention alone would capitalise it: it
// starts the line, follows the end of a sentence, or starts a quotation after a colon.
func sentenceStarts(tokens []string) iter.Seq2[int, bool] {
	return func(yield func(int, bool) bool) {
		start, prev := true, ""
		for i, token := range tokens {
			if !yield(i, start) {
				return
			}
			switch {
			case isWordRune(firstRune(token)):
				start = false
			case isMark(token, isTerminal):
				start = true
			case isMark(token, isQuote): // "Why?" he asked.
				start = prev == ":" || start && prev != "?" && prev != "!"
			case token == ")":
				start = start && prev == "."
			case token != "(" && token != "[" && token != "¿" && token != "¡" && token != "-" && token != "–" && token != "—":
				start = false
			}
			prev = token
		}
	}
}

// TruecaseTrainer counts how words are written inside sentences. The zero value is ready to use.
type TruecaseTrainer struct {
	forms  *Vocab
	counts []int64
}

// Add counts the tokens of one line.
func (t *TruecaseTrainer) Add(tokens []string) {
	if t.forms == nil {
		t.forms = NewVocab()
	}
	for i, start := range sentenceStarts(tokens) {
		if !start {
			id := t.forms.Add(tokens[i])
			if int(id) == len(t.counts) {
				t.counts = append(t.counts, 0)
			}
			t.counts[id]++
		}
	}
}

// Model returns the truecaser for the lines added so far.
func (t *TruecaseTrainer) Model() *Truecaser {
	ids := make([]int32, len(t.counts))
	for id := range ids {
		ids[id] = int32(id)
	}
	slices.SortFunc(ids, func(a, b int32) int { // lower case wins a tie
		if t.counts[a] != t.counts[b] {
			return cmp.Compare(t.counts[b], t.counts[a])
		}
		return strings.Compare(t.forms.Word(b), t.forms.Word(a))
	})
	model := newTruecaser()
	for _, id := range ids {
		if form := t.forms.Word(id); strings.ContainsFunc(form, isCased) {
			model.add(form)
		}
	}
	return model
}

func isCased(r rune) bool { return unicode.IsLower(r) || unicode.IsUpper(r) || unicode.IsTitle(r) }

// Truecaser gives words the case that they usually have inside a sentence, the unigram method of
// Lita et al. 2003, "tRuEcasIng". It is safe for concurrent use.
type Truecaser struct {
	known *Vocab
	forms map[string][]string // by lower-cased word, the most frequent first
}

func newTruecaser() *Truecaser { return &Truecaser{NewVocab(), map[string][]string{}} }

func (c *Truecaser) add(form string) {
	c.known.Add(form)
	lower := strings.ToLower(form)
	c.forms[lower] = append(c.forms[lower], form)
}

// Truecase returns a copy of tokens in which the first word of each sentence, and each word in a
// case not seen in training, has its most frequent form. Unknown words stay as they are.
func (c *Truecaser) Truecase(tokens []string) []string {
	out := slices.Clone(tokens)
	for i, start := range sentenceStarts(tokens) {
		if _, known := c.known.ID(tokens[i]); start || !known {
			if forms := c.forms[strings.ToLower(tokens[i])]; forms != nil {
				out[i] = forms[0]
			}
		}
	}
	return out
}

// Detruecase returns a copy of tokens in which each sentence starts with a capital.
// Words such as "iPhone" and addresses stay as they are.
func Detruecase(tokens []string) []string {
	out := slices.Clone(tokens)
	for i, start := range sentenceStarts(tokens) {
		if start {
			head, _, _ := strings.Cut(tokens[i], "-")
			if !strings.ContainsFunc(head, unicode.IsUpper) && addressLen(tokens[i]) == 0 {
				out[i] = capitalize(tokens[i])
			}
		}
	}
	return out
}

// Save writes the model as text: the header "tandem-truecaser VERSION WORDS", then a line for each
// word with its forms, the most frequent first.
func (c *Truecaser) Save(path string) error {
	lines := []string{truecaserHeader + " " + strconv.Itoa(len(c.forms))}
	for _, word := range slices.Sorted(maps.Keys(c.forms)) {
		lines = append(lines, strings.Join(c.forms[word], " "))
	}
	return corpus.WriteLines(path, lines)
}

// LoadTruecaser reads a model that Save wrote.
func LoadTruecaser(path string) (*Truecaser, error) {
	lines, err := corpus.ReadLines(path)
	if err != nil {
		return nil, err
	}
	if len(lines) == 0 || !strings.HasPrefix(lines[0], truecaserHeader+" ") {
		return nil, fmt.Errorf("%s:1: not a truecaser that this Tandem reads; want the header %q", path, truecaserHeader)
	}
	c := newTruecaser()
	for _, line := range lines[1:] {
		for _, form := range Fields(line) {
			c.add(form)
		}
	}
	if want := strings.TrimSpace(lines[0][len(truecaserHeader):]); want != strconv.Itoa(len(c.forms)) {
		return nil, fmt.Errorf("%s: the header promises %.20s words but the file has %d", path, want, len(c.forms))
	}
	return c, nil
}
