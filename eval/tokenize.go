package eval

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The standard tokenisers descend from NIST's mteval script and are defined by chains of
// substitutions that only ever insert spaces. Whether a character is cut off depends on its class
// and on its two neighbours, so here one scan with a table of classes serves them all.

type class uint8

const (
	letter     class = iota // stays in its word
	digit                   // stays too, and holds on to stops
	space                   // separates tokens
	symbol                  // is a token
	stop                    // is a token, except in a number
	dash                    // is a token after a digit
	apostrophe              // starts a token in a word-final 's
)

type tokenizer struct {
	ascii    [utf8.RuneSelf]class
	classify func(rune) class
	edge     class               // what the ends of a line count as: digit keeps a stop attached
	rewrite  func(string) string // applied first, if set
}

func newTokenizer(classify func(rune) class, edge class, rewrite func(string) string) *tokenizer {
	t := &tokenizer{classify: classify, edge: edge, rewrite: rewrite}
	for r := range t.ascii {
		t.ascii[r] = classify(rune(r))
	}
	return t
}

// tokenizerNamed returns one of BLEU's tokenisers.
func tokenizerNamed(name string) (*tokenizer, error) {
	switch name {
	case "13a":
		return newTokenizer(mtevalClass, space, func(line string) string {
			return unescape(strings.ReplaceAll(strings.ReplaceAll(line, "<skipped>", ""), "-\n", ""))
		}), nil
	case "intl":
		return newTokenizer(internationalClass, digit, nil), nil
	case "zh":
		return newTokenizer(chineseClass, digit, func(line string) string { return strings.TrimLeftFunc(line, isSpace) }), nil
	case "char":
		return newTokenizer(func(r rune) class { return choose(isSpace(r), space, symbol) }, space, nil), nil
	case "none":
		return newTokenizer(plainClass, space, nil), nil
	case "ja-mecab", "ko-mecab":
		return nil, fmt.Errorf("tokeniser %s needs MeCab's dictionary, which Tandem does not include: use char, or segment the text first and use none", name)
	case "spm", "flores101", "flores200", "spBLEU-1K":
		return nil, fmt.Errorf("tokeniser %s needs a SentencePiece model, which Tandem does not include: segment the text first and use none", name)
	}
	return nil, fmt.Errorf("unknown tokeniser %q: want 13a, intl, zh, char or none", name)
}

// TokenizerFor names the BLEU tokeniser that suits a language code such as "de" or "zh-TW".
func TokenizerFor(language string) string {
	if end := strings.IndexAny(language, "-_"); end >= 0 {
		language = language[:end]
	}
	switch strings.ToLower(language) {
	case "zh", "zho", "cmn", "yue":
		return "zh"
	case "ja", "jpn", "ko", "kor":
		return "char"
	}
	return "13a"
}

// TokenizerForText is like [TokenizerFor], but goes by the script of some lines of the language.
func TokenizerForText(lines []string) string {
	var han, kana, other int
	for _, line := range lines {
		for _, r := range line {
			switch {
			case r < 0x2e80: // where the East Asian scripts begin
				other++
			case unicode.Is(unicode.Han, r):
				han++
			case unicode.In(r, unicode.Hiragana, unicode.Katakana):
				kana++
			}
		}
	}
	if han+kana <= other {
		return "13a"
	}
	return choose(kana > han/10, "char", "zh")
}

// first returns the class and the length of the character that starts s, which may be empty.
func (t *tokenizer) first(s string) (class, int) {
	if s == "" {
		return t.edge, 0
	}
	r, size := utf8.DecodeRuneInString(s)
	if r < utf8.RuneSelf {
		return t.ascii[r], size
	}
	return t.classify(r), size
}

// split returns the tokens of a line, in the memory of tokens.
func (t *tokenizer) split(tokens []string, line string) []string {
	if t.rewrite != nil {
		line = t.rewrite(line)
	}
	tokens = tokens[:0]
	start, previous := 0, t.edge
	cut := func(end int) {
		if start < end {
			tokens = append(tokens, line[start:end])
		}
		start = end
	}
	// A stop is cut from the non-digit before it, but substitutions do not overlap: in a run of
	// stops, that holds for every other one.
	paired := false
	for i, size := 0, 0; i < len(line); i += size {
		var current class
		if b := line[i]; b < utf8.RuneSelf {
			current, size = t.ascii[b], 1
		} else {
			current, size = t.first(line[i:])
		}
		if current <= digit {
			previous = current
			continue
		}
		alone := false
		switch current {
		case space:
			cut(i)
			start += size
		case stop:
			next, _ := t.first(line[i+size:])
			paired = previous != digit && (previous != stop || !paired)
			alone = paired || next != digit
		case apostrophe:
			if rest, ok := strings.CutPrefix(line[i+size:], "s"); ok && endsClitic(rest) {
				cut(i)
			}
		default:
			alone = current == symbol || previous == digit && i > 0
		}
		if alone {
			cut(i)
			cut(i + size)
		}
		previous = current
	}
	cut(len(line))
	return tokens
}

// endsClitic reports whether 's is a token when rest follows it.
func endsClitic(rest string) bool {
	return rest == "" || rest[0] == ' ' || strings.IndexByte(mtevalSymbols, rest[0]) >= 0
}

// unescape resolves four SGML entities. It does so in turn: "&amp;lt;" becomes "<".
func unescape(line string) string {
	if strings.Contains(line, "&") {
		for _, entity := range [...][2]string{{"&quot;", `"`}, {"&amp;", "&"}, {"&lt;", "<"}, {"&gt;", ">"}} {
			line = strings.ReplaceAll(line, entity[0], entity[1])
		}
	}
	return line
}

func plainClass(r rune) class { return choose(isSpace(r), space, letter) }

const mtevalSymbols = "!\"#$%&()*+/:;<=>?@[\\]^_`{|}~"

func mtevalClass(r rune) class {
	switch {
	case r >= utf8.RuneSelf:
	case '0' <= r && r <= '9':
		return digit
	case r == '.' || r == ',':
		return stop
	case r == '-':
		return dash
	case strings.ContainsRune(mtevalSymbols, r):
		return symbol
	}
	return plainClass(r)
}

func internationalClass(r rune) class {
	switch {
	case unicode.IsLetter(r):
		return letter
	case unicode.IsNumber(r) || recentNumbers.contains(r):
		return digit
	case unicode.IsPunct(r) || recentPunctuation.contains(r):
		return stop
	case unicode.IsSymbol(r) || recentSymbols.contains(r):
		return symbol
	}
	return plainClass(r)
}

// chinese is what the zh tokeniser cuts into characters. As in sacreBLEU, it takes in general
// punctuation and symbols from U+2001 on, and leaves out the ideographs above U+FFFF.
var chinese = spans{
	{0x2001, 0x2a6d}, {0x2e80, 0x2fdf}, {0x2ff0, 0x303f}, {0x3100, 0x312f}, {0x31a0, 0x31ef}, {0x3200, 0x4db5},
	{0x4e00, 0x9fbb}, {0xf900, 0xfa2d}, {0xfa30, 0xfa6a}, {0xfa70, 0xfad9}, {0xfe10, 0xfe1f}, {0xfe30, 0xfe4f},
	{0xff00, 0xffef},
}

func chineseClass(r rune) class {
	if chinese.contains(r) && !isSpace(r) {
		return symbol
	}
	return mtevalClass(r)
}
