package selection

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"
)

const (
	summaryVersion    = 1
	examplesPerReason = 5
	exampleRunes      = 500 // longer sides are cut
	maxReasons        = 100 // further reasons are counted together, as OtherReasons
)

// Reasons that selection gives itself.
const (
	LowScore     = "low-score" // the rule left the pair out, and the scores file names no suspect
	OtherReasons = "other"
)

// A Summary says what a selection kept, and why it rejected the rest.
type Summary struct {
	Version   int      `json:"version"`
	Rule      Rule     `json:"rule"`
	Pairs     int64    `json:"pairs"`
	Kept      int64    `json:"kept"`
	Words     int64    `json:"words"` // of the target side
	KeptWords int64    `json:"kept_words"`
	Reasons   []Reason `json:"reasons"` // the most frequent first
}

// A Reason counts the pairs that were rejected for it, and holds the first few.
type Reason struct {
	Name     string     `json:"name"`
	Pairs    int64      `json:"pairs"`
	Examples []Rejected `json:"examples"`
}

// Rejected is a pair that was not kept.
type Rejected struct {
	Line   int64   `json:"line"` // from 1
	Reason string  `json:"reason"`
	Score  float64 `json:"score"`
	Source string  `json:"source"`
	Target string  `json:"target"`
}

func (s *Summary) reject(pair Rejected) {
	find := func(name string) int {
		return slices.IndexFunc(s.Reasons, func(r Reason) bool { return r.Name == name })
	}
	name := pair.Reason
	if len(s.Reasons) >= maxReasons && find(name) < 0 {
		name = OtherReasons
	}
	i := find(name)
	if i < 0 {
		i, s.Reasons = len(s.Reasons), append(s.Reasons, Reason{Name: name})
	}
	reason := &s.Reasons[i]
	reason.Pairs++
	if len(reason.Examples) < examplesPerReason {
		pair.Source, pair.Target = Excerpt(pair.Source), Excerpt(pair.Target)
		reason.Examples = append(reason.Examples, pair)
	}
}

// Excerpt cuts a line that is too long to show as an example.
func Excerpt(line string) string {
	if head := fmt.Sprintf("%.*s", exampleRunes, line); len(head) < len(line) {
		return head + "…"
	}
	return line
}

func (s *Summary) sort() {
	slices.SortFunc(s.Reasons, func(a, b Reason) int { return cmp.Or(cmp.Compare(b.Pairs, a.Pairs), cmp.Compare(a.Name, b.Name)) })
}

// ReadSummary reads the summary that Select wrote.
func ReadSummary(path string) (Summary, error) {
	var s Summary
	data, err := os.ReadFile(path)
	if err != nil {
		return s, err
	}
	if err := json.Unmarshal(data, &s); err != nil {
		return s, fmt.Errorf("%s: %w", path, err)
	}
	if s.Version != summaryVersion {
		return s, fmt.Errorf("%s: a summary of version %d; this program reads version %d", path, s.Version, summaryVersion)
	}
	return s, nil
}
