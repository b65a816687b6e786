package subword

import (
	"bytes"
	"encoding/binary"
	"errors"
	"strings"
	"unicode/utf8"
)

// maxRuleBytes bounds both sides of a normalisation rule.
const maxRuleBytes = 1024

// normalizer rewrites a line as a SentencePiece model prescribes.
type normalizer struct {
	normalizerSpec
	space     string // what a space becomes
	suffix    bool   // the dummy space ends the line
	protected *trie  // user-defined symbols, which no rule touches

	// The rules are a darts-clone double array, whose values point into NUL-terminated replacements.
	units        []uint32
	replacements string
	plain        [256]bool // ASCII other than space that stays as it is when ASCII follows
	plainSpace   bool      // the same for the space
}

func newNormalizer(spec normalizerSpec, suffix bool, protected []string) (*normalizer, error) {
	n := &normalizer{normalizerSpec: spec, space: " ", suffix: suffix, protected: newTrie(protected)}
	if spec.escapeSpaces {
		n.space = string(marker)
	}
	if rules := spec.rules; len(rules) > 0 {
		if len(rules) < 8 || uint64(binary.LittleEndian.Uint32(rules)) > uint64(len(rules)-4) {
			return nil, errors.New("the normalisation rules are cut short")
		}
		end := 4 + int(binary.LittleEndian.Uint32(rules))
		for at := 4; at+4 <= end; at += 4 {
			n.units = append(n.units, binary.LittleEndian.Uint32(rules[at:]))
		}
		n.replacements = string(rules[end:])
		for replacement := range strings.SplitSeq(n.replacements, "\x00") {
			if len(replacement) > maxRuleBytes || !utf8.ValidString(replacement) {
				return nil, errors.New("a normalisation rule is too long or not UTF-8")
			}
		}
	}
	for b := byte(' '); b <= '~'; b++ {
		node, leaf, starts := n.child(n.root(), b)
		n.plain[b] = !leaf
		for next := byte(0); starts && next < utf8.RuneSelf; next++ {
			if _, _, goesOn := n.child(node, next); goesOn {
				n.plain[b] = false
			}
		}
	}
	for _, symbol := range protected {
		n.plain[symbol[0]] = false
	}
	n.plainSpace, n.plain[' '] = n.plain[' '], false
	return n, nil
}

// A unit holds a label in its low byte, whether a key ends there in bit 8, and the offset of its
// children from bit 10 up, times 256 if bit 9 is set. One with the top bit set holds a value.
const valueBit = 1 << 31

func offsetOf(unit uint32) uint32 { return unit >> 10 << (unit >> 9 & 1 * 8) }

func (n *normalizer) unit(at uint32) uint32 {
	if uint64(at) < uint64(len(n.units)) {
		return n.units[at]
	}
	return valueBit
}

func (n *normalizer) root() uint32 { return offsetOf(n.unit(0)) }

// child follows a label from a node, which is known by where its children lie.
func (n *normalizer) child(node uint32, label byte) (child uint32, leaf, ok bool) {
	at := node ^ uint32(label)
	unit := n.unit(at)
	if unit&(valueBit|0xFF) != uint32(label) {
		return 0, false, false
	}
	return at ^ offsetOf(unit), unit>>8&1 == 1, true
}

// symbol returns the length of the longest user-defined symbol that s starts with, or zero.
func (n *normalizer) symbol(s string) (longest int) {
	for length := range n.protected.prefixes(s) {
		longest = length
	}
	return longest
}

// rewrite returns what the first length bytes of s become, by the longest rule that fits.
func (n *normalizer) rewrite(s string) (to string, length int) {
	if length = n.symbol(s); length > 0 {
		return s[:length], length
	}
	node, value := n.root(), uint32(0)
	for i := range min(len(s), maxRuleBytes) {
		child, leaf, ok := n.child(node, s[i])
		if !ok {
			break
		}
		if node = child; leaf {
			length, value = i+1, n.unit(node)&^valueBit
		}
	}
	if length > 0 && int(value) < len(n.replacements) {
		to, _, _ = strings.Cut(n.replacements[value:], "\x00")
		return to, length
	}
	r, length := utf8.DecodeRuneInString(s)
	if r == utf8.RuneError {
		return string(utf8.RuneError), length
	}
	return s[:length], length
}

// normalize returns the normal form of line in out, which it reuses.
func (n *normalizer) normalize(out []byte, line string) []byte {
	out = out[:0]
	if n.dummySpace && !n.suffix {
		out = append(out, n.space...)
	}
	blank, afterSpace := true, true
	for line != "" {
		run := 0
		for run < len(line) && n.plain[line[run]] {
			run++
		}
		if run > 0 && run < len(line) && line[run] >= utf8.RuneSelf {
			run-- // it may take an accent
		}
		if run > 0 {
			out, line, blank, afterSpace = append(out, line[:run]...), line[run:], false, false
			continue
		}
		to, length := line[:1], 1
		if line[0] != ' ' || !n.plainSpace || len(line) > 1 && line[1] >= utf8.RuneSelf {
			to, length = n.rewrite(line)
		}
		line, blank = line[length:], blank && n.squeezeSpaces && to == " "
		if n.squeezeSpaces && afterSpace {
			to = strings.TrimLeft(to, " ")
		}
		for _, b := range []byte(to) {
			if afterSpace = b == ' '; afterSpace {
				out = append(out, n.space...)
			} else {
				out = append(out, b)
			}
		}
	}
	if blank {
		return out[:0]
	}
	if n.squeezeSpaces {
		out = bytes.TrimRight(out, n.space)
	}
	if n.dummySpace && n.suffix {
		out = append(out, n.space...)
	}
	return out
}
