package align

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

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

// Links is the alignment of one pair, sorted by source and then by target position, without repeats.
type Links []Link

// sorted puts l in order, in place.
func (l Links) sorted() Links {
	slices.SortFunc(l, compareLinks)
	return slices.Compact(l)
}

// Has reports whether link is one of l.
func (l Links) Has(link Link) bool {
	_, found := slices.BinarySearchFunc(l, link, compareLinks)
	return found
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
func ParseLinks(line string) (Links, error) {
	var links Links
	for _, field := range text.Fields(line) {
		link, ok := parseLink(field, "-")
		if !ok {
			return nil, fmt.Errorf("%.40q is not a link such as 3-4", field)
		}
		links = append(links, link)
	}
	return links.sorted(), nil
}

func parseLink(field, separator string) (Link, bool) {
	source, target, _ := strings.Cut(field, separator)
	i, sourceErr := strconv.ParseUint(source, 10, 30)
	j, targetErr := strconv.ParseUint(target, 10, 30)
	return Link{int32(i), int32(j)}, sourceErr == nil && targetErr == nil
}
