package align

import "fmt"

// Gold is a reference alignment of one pair.
type Gold struct {
	Sure     Links
	Possible Links // includes the sure links
}

// ParseGold reads a line of links: i-j is sure; i?j and ipj are only possible.
func ParseGold(line string) (Gold, error) { return appendGold(Gold{}, line) }

// appendGold is ParseGold into the capacity of an earlier result.
func appendGold(gold Gold, line string) (Gold, error) {
	gold = Gold{gold.Sure[:0], gold.Possible[:0]}
	for field, rest := nextLink(line); field.text != ""; field, rest = nextLink(rest) {
		if field.mark == '-' {
			gold.Sure = append(gold.Sure, field.Link)
		} else if field.mark != '?' && field.mark != 'p' {
			return Gold{}, fmt.Errorf("%.40q is not a link such as 3-4 (sure) or 3?4 (possible)", field.text)
		}
		gold.Possible = append(gold.Possible, field.Link)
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
	e.SureFound += links.shared(gold.Sure)
	e.PossibleFound += links.shared(gold.Possible)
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
