package align

import (
	"fmt"
	"strings"

	"github.com/tandem-mt/tandem/core/text"
)

// Gold is a reference alignment of one pair.
type Gold struct {
	Sure     Links
	Possible Links // includes the sure links
}

// ParseGold reads a line of links: i-j is sure; i?j and ipj are only possible.
func ParseGold(line string) (Gold, error) {
	var gold Gold
	for _, field := range text.Fields(line) {
		link, sure := parseLink(field, "-")
		if sure {
			gold.Sure = append(gold.Sure, link)
		} else {
			var ok bool
			if link, ok = parseLink(strings.Replace(field, "p", "?", 1), "?"); !ok {
				return Gold{}, fmt.Errorf("%.40q is not a link such as 3-4 (sure) or 3?4 (possible)", field)
			}
		}
		gold.Possible = append(gold.Possible, link)
	}
	return Gold{gold.Sure.sorted(), gold.Possible.sorted()}, nil
}

// Evaluation sums the agreement of alignments with their references, for the measures of Och and
// Ney 2003, "A Systematic Comparison of Various Statistical Alignment Models". All lie between 0 and 1.
type Evaluation struct {
	Links, Sure              int // proposed, and in the references
	SureFound, PossibleFound int // proposed links that are sure, and that are sure or possible
}

// Add counts one pair.
func (e *Evaluation) Add(links Links, gold Gold) {
	e.Links += len(links)
	e.Sure += len(gold.Sure)
	for _, link := range links {
		if gold.Sure.Has(link) {
			e.SureFound++
		}
		if gold.Possible.Has(link) {
			e.PossibleFound++
		}
	}
}

// Precision is the share of proposed links that are possible.
func (e Evaluation) Precision() float64 { return share(e.PossibleFound, e.Links) }

// Recall is the share of sure links that were proposed.
func (e Evaluation) Recall() float64 { return share(e.SureFound, e.Sure) }

// ErrorRate is the alignment error rate.
func (e Evaluation) ErrorRate() float64 {
	return 1 - share(e.SureFound+e.PossibleFound, e.Links+e.Sure)
}

// share is 1 if there was nothing to get right.
func share(part, whole int) float64 {
	if whole == 0 {
		return 1
	}
	return float64(part) / float64(whole)
}
