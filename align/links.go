package align

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/tandem-mt/tandem/core/text"
)

// Link joins a source token and a target token by their positions, which start at 0.
type Link struct{ Source, Target int32 }

func compareLinks(a, b Link) int {
	if a.Source != b.Source {
		return cmp.Compare(a.Source, b.Source)
	}
	return cmp.Compare(a.Target, b.Target)
}

func (a Link) before(b Link) bool {
	return a.Source < b.Source || a.Source == b.Source && a.Target < b.Target
}

// Links is the alignment of one pair, sorted by source and then by target position, without repeats.
type Links []Link

// sorted puts l in order, in place.
func (l Links) sorted() Links {
	for i := 1; i < len(l); i++ {
		if !l[i-1].before(l[i]) {
			slices.SortFunc(l, compareLinks)
			return slices.Compact(l)
		}
	}
	return l
}

// Has reports whether link is one of l.
func (l Links) Has(link Link) bool {
	_, found := slices.BinarySearchFunc(l, link, compareLinks)
	return found
}

// shared counts the links that l and other both have.
func (l Links) shared(other Links) (n int) {
	for _, link := range l {
		for len(other) > 0 && other[0].before(link) {
			other = other[1:]
		}
		if len(other) > 0 && other[0] == link {
			n++
		}
	}
	return n
}

// Append appends l in Pharaoh format, as in "0-0 1-2", without a line end.
func (l Links) Append(dst []byte) []byte {
	for k, link := range l {
		if k > 0 {
			dst = append(dst, ' ')
		}
		dst = append(strconv.AppendInt(dst, int64(link.Source), 10), '-')
		dst = strconv.AppendInt(dst, int64(link.Target), 10)
	}
	return dst
}

// String returns l in Pharaoh format.
func (l Links) String() string { return string(l.Append(nil)) }

// ParseLinks reads one line in Pharaoh format, whose links may come in any order.
func ParseLinks(line string) (Links, error) { return appendLinks(nil, line) }

// appendLinks is ParseLinks into the capacity of an earlier result.
func appendLinks(links Links, line string) (Links, error) {
	links = links[:0]
	for field, rest := nextLink(line); field.text != ""; field, rest = nextLink(rest) {
		if field.mark != '-' {
			return nil, fmt.Errorf("%.40q is not a link such as 3-4", field.text)
		}
		links = append(links, field.Link)
	}
	return links.sorted(), nil
}

// linkField is a token of a line of links. Its mark is the byte between its two positions, or 0 if it has another form.
type linkField struct {
	Link
	mark byte
	text string
}

// nextLink cuts the first token off a line. Its text is empty if there is none.
func nextLink(line string) (field linkField, rest string) {
	for line != "" && text.IsSpace(line[0]) {
		line = line[1:]
	}
	end, valid := 0, true
	position := func() int32 {
		const limit = 1 << 30
		n, start := 0, end
		for ; end < len(line) && line[end]-'0' <= 9; end++ {
			n = min(10*n+int(line[end]-'0'), limit)
		}
		valid = valid && end > start && n < limit
		return int32(n)
	}
	if field.Source = position(); end < len(line) && !text.IsSpace(line[end]) {
		field.mark, end = line[end], end+1
		field.Target = position()
	}
	for ; end < len(line) && !text.IsSpace(line[end]); end++ {
		valid = false
	}
	if field.text = line[:end]; !valid {
		field.mark = 0
	}
	return field, line[end:]
}
