package search

// From a lattice's tokens to a model's pieces. A token's case and spacing depend on its neighbours, and a
// piece may span tokens, so the text since the last word is spelled anew with each token, and a whole path once more.

import (
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tandem-mt/tandem/core/lattice"
	"github.com/tandem-mt/tandem/core/subword"
)

// Spelling says what a model sees of a path.
type Spelling struct {
	// Segments returns the raw text that each token becomes, with the space before it if there is one.
	Segments func(tokens []string) []string
	// Encode appends the pieces of raw text.
	Encode func(dst []int32, text string) []int32
}

// draft is the first tokens of some paths, or all of one.
type draft struct {
	lattice.Prefix
	previous *draft
	end      *node // its pieces, if no token follows; of a whole path, with the end mark
	whole    bool
	text     string // of a whole path; otherwise what follows the last space
	before   *node  // the pieces up to that space

	next   []*draft
	walked bool
}

// speller makes the drafts of one lattice.
type speller struct {
	Spelling
	walker *lattice.Walker
	root   *node

	prefixes []lattice.Prefix
	tokens   []string
	pieces   []int32
}

// isWord reports whether a token settles the spelling of all up to itself.
func isWord(token string) bool {
	r, _ := utf8.DecodeRuneInString(token)
	return unicode.IsLetter(r) || unicode.IsDigit(r)
}

func isQuote(token string) bool {
	r, size := utf8.DecodeRuneInString(token)
	return size == len(token) && unicode.Is(unicode.Quotation_Mark, r)
}

// next returns the drafts that have one more token than d, and d as a whole path if it is one.
func (s *speller) next(d *draft) []*draft {
	if d.walked || d.whole {
		return d.next
	}
	var score float64
	s.prefixes, score = s.walker.Next(s.prefixes[:0], d.Prefix)
	drafts := make([]draft, len(s.prefixes), len(s.prefixes)+1)
	for i, prefix := range s.prefixes {
		drafts[i] = draft{Prefix: prefix, previous: d}
		s.spell(&drafts[i])
	}
	if !math.IsInf(score, -1) {
		text := strings.Join(s.Segments(s.since(nil, d)), "")
		s.pieces = append(s.Encode(s.pieces[:0], text), subword.EOS)
		drafts = append(drafts, draft{Prefix: lattice.Prefix{Best: score}, end: s.root.extend(s.pieces), whole: true, text: text})
	}
	d.next, d.walked = make([]*draft, len(drafts)), true
	for i := range drafts {
		d.next[i] = &drafts[i]
	}
	return d.next
}

// since returns the tokens of d that follow those of an earlier draft, which may be nil. They hold until the next call.
func (s *speller) since(earlier, d *draft) []string {
	for s.tokens = s.tokens[:0]; d != earlier && d.previous != nil; d = d.previous {
		s.tokens = append(s.tokens, d.Token)
	}
	slices.Reverse(s.tokens)
	return s.tokens
}

// spell finds the pieces of a draft.
func (s *speller) spell(d *draft) {
	base, fresh, quoted := d.previous, 1, isQuote(d.Token)
	for ; base.previous != nil && !isWord(base.Token); base = base.previous {
		fresh, quoted = fresh+1, quoted || isQuote(base.Token)
	}
	context := base.previous
	if quoted { // whether the mark opens or closes depends on all before it
		context = nil
	}
	segments := s.Segments(s.since(context, d))
	added := strings.Join(segments[len(segments)-fresh:], "")
	if d.before, d.text = base.end, added; !strings.HasPrefix(added, " ") {
		d.before, d.text = base.before, base.text+added
	}
	if space := strings.LastIndexByte(d.text, ' '); space >= 0 {
		d.before, d.text = s.extend(d.before, d.text[:space]), d.text[space+1:]
	}
	d.end = s.extend(d.before, d.text)
}

func (s *speller) extend(n *node, text string) *node {
	s.pieces = s.Encode(s.pieces[:0], strings.TrimPrefix(text, " "))
	return n.extend(s.pieces)
}

// mayChange reports whether the next token often changes a draft's last piece, as after a quotation
// mark or in a script without spaces.
func (d *draft) mayChange() bool {
	r, _ := utf8.DecodeLastRuneInString(d.Token)
	return !d.whole && (!unicode.IsLetter(r) || Unspaced(r))
}

// Unspaced reports whether r is of a script that puts no spaces between words.
func Unspaced(r rune) bool {
	return r >= 0x0e00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan)
}
