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
			reduce[side] = whole
		}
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

// maxCached bounds the tokens whose stems one encoder remembers.
const maxCached = 1 << 18

// encoder turns the tokens of one side into word ids.
type encoder struct {
	vocab  *text.Vocab
	reduce func(string) string
	learn  bool // add new words to vocab
	cache  map[string]int32
}

func (m *Model) newEncoder(side int, learn bool) encoder {
	return encoder{m.vocab[side], m.reduce[side], learn, map[string]int32{}}
}

func (e *encoder) encode(dst []int32, tokens []string) []int32 {
	for _, token := range tokens {
		if e.reduce == nil {
			dst = append(dst, e.id(token))
			continue
		}
		id, ok := e.cache[token]
		if !ok {
			if len(e.cache) == maxCached {
				clear(e.cache)
			}
			id = e.id(e.reduce(token))
			e.cache[strings.Clone(token)] = id
		}
		dst = append(dst, id)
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

// census counts the pairs of a stream, and those among them that are not usable.
type census struct {
	pairs       int64
	empty, long struct{ pairs, firstLine int64 }
}

func (c *census) add(lengths [2]int, maxLength int) {
	c.pairs++
	kind := &c.empty
	if min(lengths[source], lengths[target]) > 0 {
		if max(lengths[source], lengths[target]) <= maxLength {
			return
		}
		kind = &c.long
	}
	if kind.pairs++; kind.pairs == 1 {
		kind.firstLine = c.pairs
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
