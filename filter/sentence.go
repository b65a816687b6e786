package filter

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tandem-mt/tandem/core/corpus"
)

// Arrays of two are indexed by side.
const source, target = 0, 1

// maxTokens bounds the work on one line. A longer one is rejected by whatever learns.
const maxTokens = 4000

type shape uint8

const (
	lower   shape = iota // also a word of a script without case
	capital              // only its first letter is
	upper                // some later letter is a capital
	number
	symbol // punctuation, an entity such as &amp;, or a placeholder such as {0}
	tag    // of HTML or XML
)

type token struct {
	text  string
	key   uint64 // the same for either case, for any way to write a number, and for tags of one name
	head  uint64 // the key of a word's first letters, which cognates share
	shape shape
}

func (t *token) isWord() bool { return t.shape <= upper }

// A sentence is a line in tokens, for any language. In a script without spaces, a token starts at each letter.
type sentence struct {
	text   string
	tokens []token
	words  float64 // between spaces; a letter of a script without spaces counts as part of one
	// Counts of characters: all but spaces; letters outside tags; and those that are rare in prose.
	characters, letters, odd int
	// Sums of keys, which no order of the tokens changes.
	wordBag, numberBag, tagBag uint64
}

// pair is a corpus.Pair in tokens.
type pair [2]sentence

func (p *pair) parse(raw corpus.Pair) {
	p[source].parse(raw.Source)
	p[target].parse(raw.Target)
}

func extend(key uint64, r rune) uint64 { return (key ^ key>>29 ^ uint64(r)) * 0x9e3779b97f4a7c15 }

// scramble spreads a key over all bits, so that sums and remainders of keys are good keys.
func scramble(key uint64) uint64 {
	key = extend(extend(key, 1), 1)
	return key ^ key>>32
}

// fold puts a sentence in one of n parts, with all that have the same words in any order and case.
func (s *sentence) fold(n int) int { return int(scramble(s.wordBag) % uint64(n)) }

func (s *sentence) parse(line string) {
	*s = sentence{text: line, tokens: s.tokens[:0]}
	for i, afterSpace := 0, true; i < len(line) && len(s.tokens) <= maxTokens; {
		r, size := decode(line[i:])
		space := r == ' ' || unicode.IsSpace(r)
		if afterSpace && !space && !unspaced(r) {
			s.words++
		}
		switch afterSpace = space; {
		case space:
			i += size
		case isLetter(r) && unspaced(r):
			i += s.addUnspaced(line[i:])
		case isLetter(r):
			i += s.addWord(line[i:])
		case unicode.IsDigit(r):
			if n := len(s.tokens); n > 0 && s.tokens[n-1].isWord() && line[i-1] > ' ' && line[i-1] < utf8.RuneSelf {
				s.odd++
			}
			i += s.addNumber(line[i:])
		case r >= utf8.RuneSelf && unicode.Is(unicode.Cf, r): // invisible, as are marks of direction
			i += size
		default:
			i += s.addSymbol(line[i:], r, size)
		}
	}
}

func decode(text string) (rune, int) {
	if text != "" && text[0] < utf8.RuneSelf {
		return rune(text[0]), 1
	}
	return utf8.DecodeRuneInString(text)
}

func isLetter(r rune) bool {
	if r < utf8.RuneSelf {
		return r|0x20 >= 'a' && r|0x20 <= 'z'
	}
	return unicode.IsLetter(r) || unicode.IsMark(r)
}

func unspaced(r rune) bool {
	return r >= 0xe00 && (r < 0x10a0 || r >= 0x1780 && r < 0x1800 || r >= 0x3040 && r < 0xa000) // Thai to Myanmar, Khmer, kana and Han
}

func (s *sentence) addWord(text string) (size int) {
	const headLetters = 4
	var t token
	letters, wasLower := 0, false
	for size < len(text) {
		r, width := rune(text[size]), 1
		folded := r | 0x20
		if r >= utf8.RuneSelf {
			if r, width = utf8.DecodeRuneInString(text[size:]); !isLetter(r) || unspaced(r) {
				break
			}
			folded = unicode.ToLower(r)
		} else if folded < 'a' || folded > 'z' {
			break
		}
		if folded != r {
			t.shape = capital + shape(min(letters, 1))
			if wasLower {
				s.odd++
			}
		}
		t.key, wasLower = extend(t.key, folded), folded == r
		if size, letters = size+width, letters+1; letters <= headLetters {
			t.head = t.key
		}
	}
	t.text = text[:size]
	s.addLetters(t, letters)
	return size
}

// addUnspaced makes a token of an ideograph, or of an alphabet's letter and the two after it.
func (s *sentence) addUnspaced(text string) (size int) {
	first, size := decode(text)
	span, words := 3, 0.25
	if first >= 0x3040 {
		span, words = 1, 0.6
	}
	var t token
	for range span {
		r, width := decode(text[len(t.text):])
		if !unspaced(r) {
			break
		}
		t.key, t.text = extend(t.key, r), text[:len(t.text)+width]
	}
	t.head = t.key
	s.words += words
	s.addLetters(t, 1)
	return size
}

func (s *sentence) addLetters(t token, letters int) {
	s.tokens = append(s.tokens, t)
	s.letters += letters
	s.characters += letters
	s.wordBag += scramble(t.key)
}

// addNumber reads digits of any script, past the separators of thousands and without leading zeros.
func (s *sentence) addNumber(text string) (size int) {
	var key uint64
	for size < len(text) {
		r, width := decode(text[size:])
		if unicode.IsDigit(r) {
			zero := r
			for unicode.IsDigit(zero - 1) {
				zero--
			}
			key = key*10 + uint64(r-zero)%10
		} else if rest := text[size+width:]; !strings.ContainsRune(".,'’ \u00a0\u202f", r) || len(rest)-len(strings.TrimLeft(rest, "0123456789")) != 3 {
			break
		}
		size += width
		s.characters++
	}
	key = extend(key, -1)
	s.tokens = append(s.tokens, token{text[:size], key, key, number})
	s.numberBag += scramble(key)
	return size
}

func (s *sentence) addSymbol(text string, r rune, size int) int {
	t := token{text[:size], extend(0, r), 0, symbol}
	characters := 1
	if name, length := markup(text); length > 0 {
		t.text, characters = text[:length], length
		for _, r := range name {
			t.key = extend(t.key, unicode.ToLower(r))
		}
		if r == '<' {
			t.shape = tag
			s.tagBag += scramble(t.key)
		} else {
			characters = 1
		}
	} else if r == utf8.RuneError || unicode.IsControl(r) || strings.ContainsRune(`{}=;\^~_$#@|`, r) {
		s.odd++
	}
	s.tokens = append(s.tokens, t)
	s.characters += characters
	return len(t.text)
}

// markup returns the name and the length of the tag, the entity or the placeholder that starts text, if one does.
func markup(text string) (name string, length int) {
	if text[0] == '{' { // as in {0} and {{ limit }}
		const longest = 64
		inside, rest, closed := strings.Cut(text[:min(len(text), longest)], "}")
		name = strings.Trim(inside, "{ ")
		if !closed || name == "" || strings.ContainsAny(name, " ;=(:{") {
			return "", 0
		}
		return name, len(inside) + 1 + int(indicator(strings.HasPrefix(rest, "}")))
	}
	if text[0] != '<' && text[0] != '&' {
		return "", 0
	}
	end := 1
	for end < len(text) && text[end] < utf8.RuneSelf &&
		(isLetter(rune(text[end])) || end > 1 && unicode.IsDigit(rune(text[end])) || end == 1 && strings.ContainsAny(text[1:2], "/#!")) {
		end++
	}
	switch rest := text[end:]; {
	case end == 1:
	case text[0] == '&' && strings.HasPrefix(rest, ";"):
		length = end + 1
	case text[0] == '<':
		if i := strings.IndexAny(rest, "<>"); i >= 0 && rest[i] == '>' {
			length = end + i + 1
		}
	}
	return text[1:end], length
}

// keySet is a set of keys that is cheap to fill again and again.
type keySet []uint64

// reset empties the set and makes room for n keys.
func (s *keySet) reset(n int) {
	size := 32
	for size < 3*n {
		size *= 2
	}
	*s = zeroed(*s, size)
}

func (s keySet) slot(key uint64) *uint64 {
	for i := key >> 40; ; i++ {
		if slot := &s[i&uint64(len(s)-1)]; *slot == 0 || *slot == key {
			return slot
		}
	}
}

func (s keySet) add(key uint64)      { *s.slot(key) = key }
func (s keySet) has(key uint64) bool { return *s.slot(key) != 0 }

// zeroed returns n zeros, in the memory of s if that is enough.
func zeroed[S ~[]T, T any](s S, n int) S { return append(s[:0], make(S, n)...) }
