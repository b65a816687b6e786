package lm

import (
	"fmt"
	"math"
	"strconv"
)

// isBlank reports whether a byte separates an ARPA line's fields. The words of other programs'
// models may hold any other.
func isBlank(c byte) bool { return c <= ' ' && (c == ' ' || c == '\t') }

func trimBlanks(line []byte) []byte {
	for len(line) > 0 && isBlank(line[0]) {
		line = line[1:]
	}
	for len(line) > 0 && isBlank(line[len(line)-1]) {
		line = line[:len(line)-1]
	}
	return line
}

// cutField splits a line without margins after its first field.
func cutField(line []byte) (field, rest []byte) {
	end := 0
	for ; end+8 <= len(line); end += 8 { // most fields end within a look or two
		if n := firstSpace(load(line, uint64(end))); n < 8 {
			end += n
			break
		}
	}
	for end < len(line) && !isBlank(line[end]) {
		end++
	}
	start := end
	for start < len(line) && isBlank(line[start]) {
		start++
	}
	return line[:end], line[start:]
}

// A lineParser reads lines of the form: log probability, words, and perhaps a back-off weight.
type lineParser struct {
	ngram  []Word // of the last line
	number func(token []byte) (Word, error)

	// Most lines have the back-off weight of the line before.
	backoffText []byte
	backoff     float32
}

// parse reads a line without margins, which must stay unchanged until the next call.
func (p *lineParser) parse(line []byte) (prob, backoff float32, err error) {
	field, rest := cutField(line)
	if prob = parseWeight(field); !(prob <= 0) {
		return 0, 0, fmt.Errorf("%.40q is not a log probability", field)
	}
	for i := range p.ngram {
		if field, rest = cutField(rest); len(field) == 0 {
			return 0, 0, fmt.Errorf("expected a log probability and %d words but found %.60q", len(p.ngram), line)
		}
		if p.ngram[i], err = p.number(field); err != nil {
			return 0, 0, err
		}
	}
	if len(rest) == 0 {
		return prob, 0, nil
	}
	if string(rest) != string(p.backoffText) {
		if p.backoffText, p.backoff = rest, parseWeight(rest); !(p.backoff <= math.MaxFloat32) {
			return 0, 0, fmt.Errorf("%.40q is not a back-off weight", rest)
		}
	}
	return prob, p.backoff, nil
}

// parseWeight returns NaN for what is not a number.
func parseWeight(field []byte) float32 {
	x, err := strconv.ParseFloat(string(field), 32)
	if err != nil {
		x = math.NaN()
	}
	return float32(x)
}
