package subword

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

const (
	kindCodes = "codes"
	wordEnd   = "</w>"
	continued = "@@"
	// In version 0.1 the end of a word is a symbol; in 0.2, and for fastBPE, part of the last character.
	codesV1 = "#version: 0.1"
	codesV2 = "#version: 0.2"
)

// codes segments tokenised text by the merges of subword-nmt or fastBPE. Those have no ids, so
// after EOS and the bytes each piece gets the next when a merge first names it.
type codes struct {
	*Model
	version string
	merges  []string // two symbols and a space between them
	ranks   map[[2]string]int32
}

func newCodes() *codes {
	c := &codes{Model: newModel(), ranks: map[[2]string]int32{}}
	c.segmenter, c.foreign = c, c
	c.trim = func(line string) string { return strings.TrimSuffix(line, " ") }
	c.add("</s>", "")
	for b := range 256 {
		c.add(byteName(b), string([]byte{byte(b)}))
	}
	return c
}

func (c *codes) addLine(line string) error {
	line = strings.Trim(line, " ")
	fields := strings.Split(line, " ")
	counted := len(fields) == 3 && strings.Trim(fields[2], "0123456789") == ""
	merge := (len(fields) == 2 || counted) && fields[1] != ""
	switch {
	case line == "":
		return nil
	case c.version != "":
	case line == codesV1 || line == codesV2:
		c.version = line
		return nil
	case fields[0] == "#version:":
		return fmt.Errorf("codes of %.40q; Tandem reads versions 0.1 and 0.2", line)
	case !merge || !isCharacter(fields[0]) || !isCharacter(fields[1]):
		return errNotModel
	case counted:
		c.version = codesV2
	default:
		c.version = codesV1
	}
	if !merge {
		return errors.New("want two symbols to merge, and perhaps their count")
	}
	key := [2]string(fields)
	if _, known := c.ranks[key]; !known {
		c.ranks[key] = int32(len(c.merges))
		c.merges = append(c.merges, key[0]+" "+key[1])
		for _, symbol := range []string{key[0], key[1], key[0] + key[1]} {
			c.addSymbol(symbol)
		}
	}
	return nil
}

func isCharacter(symbol string) bool {
	return utf8.RuneCountInString(strings.TrimSuffix(symbol, wordEnd)) <= 1
}

func (c *codes) addSymbol(symbol string) {
	add := func(name string) {
		if _, known := c.ID(name); !known && name != "" {
			c.add(name, c.surface(name))
		}
	}
	name, last := strings.CutSuffix(symbol, wordEnd)
	if !last {
		add(name + continued)
	}
	if last || c.version == codesV1 {
		add(name)
	}
}

func (c *codes) finish() (*Model, error) {
	if len(c.merges) == 0 {
		return nil, errors.New("the codes have no merges")
	}
	return c.Model, nil
}

func (c *codes) lines() (kind string, lines []string) {
	return kindCodes, append([]string{c.version}, c.merges...)
}

func (c *codes) line(e *Encoder, dst []int32, line string) []int32 {
	return e.appendWords(c, dst, strings.Trim(line, "\r "))
}

func (c *codes) word(e *Encoder, dst []int32, word string) []int32 {
	if word == "" {
		return dst
	}
	ends := e.merger.merge(word+wordEnd, c, true)
	for at := 0; at < len(word); at = int(ends[at]) {
		name := word[at:]
		if int(ends[at]) < len(word) {
			name = word[at:ends[at]] + continued
		}
		id, _ := c.ID(name)
		if id < MinSize {
			id = e.stranger(name)
		}
		dst = append(dst, id)
	}
	return dst
}

func (c *codes) symbol(s string) int {
	_, size := utf8.DecodeRuneInString(s)
	if len(s) == len(wordEnd) || c.version == codesV2 && len(s) == size+len(wordEnd) {
		return len(s)
	}
	return size
}

func (c *codes) rank(s string, cut int) (float32, bool) {
	rank, ok := c.ranks[[2]string{s[:cut], s[cut:]}]
	return float32(rank), ok
}

func (c *codes) spell(dst []int32, piece string) []int32 { return appendBytes(dst, c.surface(piece)) }

func (c *codes) surface(piece string) string {
	if start, ok := strings.CutSuffix(piece, continued); ok {
		return start
	}
	return piece + " "
}
