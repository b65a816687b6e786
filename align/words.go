package align

import (
	"log/slog"
	"strings"

	"github.com/tandem-mt/tandem/core/stem"
	"github.com/tandem-mt/tandem/core/text"
)

// unknown stands for a word that a model has not seen.
const unknown = -1

// reducers returns for each side the function that maps a token to the word that is modelled.
func (o Options) reducers() (reduce [2]func(string) string, err error) {
	for side, lang := range [2]string{o.SourceStem, o.TargetStem} {
		whole := strings.ToLower
		if lang != "" {
			if whole, err = stem.New(lang); err != nil {
				return reduce, err
			}
		} else if o.KeepCase {
			whole = func(token string) string { return token }
		}
		reduce[side] = whole
		if o.Prefix > 0 {
			reduce[side] = func(token string) string { return prefix(whole(token), o.Prefix) }
		}
	}
	return reduce, nil
}

// prefix returns the first n characters of word.
func prefix(word string, n int) string {
	for offset := range word {
		if n--; n < 0 {
			return word[:offset]
		}
	}
	return word
}

// maxCached bounds the tokens whose ids one encoder remembers.
const maxCached = 1 << 18

// encoder turns the tokens of one side into word ids.
type encoder struct {
	vocab  *text.Vocab
	reduce func(string) string
	learn  bool        // add new words to vocab
	tokens *text.Vocab // those seen lately
	ids    []int32     // by their number in tokens
}

func (m *Model) newEncoder(side int, learn bool) encoder {
	return encoder{vocab: m.vocab[side], reduce: m.reduce[side], learn: learn, tokens: text.NewVocab()}
}

func (e *encoder) encode(dst []int32, tokens []string) []int32 {
	for _, token := range tokens {
		if len(e.ids) == maxCached {
			e.tokens, e.ids = text.NewVocab(), e.ids[:0]
		}
		k := int(e.tokens.Add(token))
		if k == len(e.ids) {
			e.ids = append(e.ids, e.id(e.reduce(token)))
		}
		dst = append(dst, e.ids[k])
	}
	return dst
}

func (e *encoder) id(word string) int32 {
	if e.learn {
		return e.vocab.Add(word)
	}
	if id, ok := e.vocab.ID(word); ok {
		return id
	}
	return unknown
}

// pair is the word ids of a source and a target sentence.
type pair [2][]int32

func (p pair) lengths() [2]int { return [2]int{len(p[source]), len(p[target])} }

// usable reports whether a model is trained on p.
func (p pair) usable(maxLength int) bool {
	n, m := len(p[source]), len(p[target])
	return min(n, m) > 0 && max(n, m) <= maxLength
}

// tally counts the pairs of some kind.
type tally struct{ pairs, firstLine int64 }

func (t *tally) add(line int64) {
	if t.pairs++; t.pairs == 1 {
		t.firstLine = line
	}
}

// census counts the pairs of a stream, and those among them that are not usable.
type census struct {
	pairs       int64
	empty, long tally
}

func (c *census) add(lengths [2]int, maxLength int) {
	c.pairs++
	if min(lengths[source], lengths[target]) == 0 {
		c.empty.add(c.pairs)
	} else if max(lengths[source], lengths[target]) > maxLength {
		c.long.add(c.pairs)
	}
}

func (c *census) warn(log *slog.Logger, maxLength int) {
	if c.empty.pairs > 0 {
		log.Warn("pairs with an empty side get no links", "pairs", c.empty.pairs, "first_line", c.empty.firstLine)
	}
	if c.long.pairs > 0 {
		log.Warn("very long pairs are aligned in pieces and not trained on",
			"pairs", c.long.pairs, "first_line", c.long.firstLine, "max_length", maxLength)
	}
}
