package filter

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/selection"
)

// The categories of an audit that are no reasons for rejection.
const (
	Okay   = "okay"
	Short2 = "short-2"
	Short5 = "short-5"
)

const (
	auditVersion  = 1
	auditExamples = 5
)

// An Audit says what a corpus is made of, as table 5.2 of Khayrallah (2021) does for ParaCrawl.
type Audit struct {
	Version    int    `json:"version"`
	Corpus     string `json:"corpus"`
	SourceLang string `json:"source_lang"`
	TargetLang string `json:"target_lang"`
	Labels     string `json:"labels"` // who made the verdicts
	Pairs      int    `json:"pairs"`
	// Categories have each pair once.
	Categories []Category `json:"categories"`
	// Duplicates count again the pairs, of any category, that repeat another.
	Duplicates []Category `json:"duplicates"`
}

// A Category is one row of an audit.
type Category struct {
	Name     string    `json:"name"`
	Meaning  string    `json:"meaning"`
	Pairs    int       `json:"pairs"`
	Share    float64   `json:"share"` // from 0 to 1
	Examples []Example `json:"examples"`
}

// An Example is a pair, drawn at random from its category.
type Example struct {
	Line   int    `json:"line"` // from 1
	Source string `json:"source"`
	Target string `json:"target"`
	key    uint64
}

func newAudit(job Job) *Audit {
	rows := func(namesAndMeanings ...string) (rows []Category) {
		for row := range slices.Chunk(namesAndMeanings, 2) {
			rows = append(rows, Category{Name: row[0], Meaning: row[1], Examples: []Example{}})
		}
		return rows
	}
	return &Audit{Version: auditVersion, SourceLang: job.SourceLang, TargetLang: job.TargetLang, Labels: "model-labelled",
		Categories: rows(
			Okay, "translations of more than 5 words",
			Misaligned, "the sides do not translate each other",
			ThirdLanguage, "a side is in another language",
			BothSource, "both sides are in "+job.SourceLang,
			BothTarget, "both sides are in "+job.TargetLang,
			Untranslated, "one side is a copy of the other",
			Short2, "translations of at most 2 words",
			Short5, "translations of 3 to 5 words",
			NonLinguistic, "markup, code, figures or random bytes",
			Misordered, "the words of a side are out of order",
			Swapped, "each side is in the other's language",
			Empty, "a side is blank",
			TooLong, "a side is too long to judge"),
		Duplicates: rows(
			Duplicate, "the same as another pair",
			NearDuplicate, "the same but for case, punctuation or word order")}
}

// Audit sorts all pairs of a corpus into categories by the verdicts of the default filter.
func (d Default) Audit(ctx context.Context, job Job) (*Audit, error) {
	f, err := d.Learn(ctx, job)
	if err != nil {
		return nil, err
	}
	a := newAudit(job)
	var index duplicateIndex
	err = judgeAll(ctx, f, job.Threads, job.Corpus.Batches(batchPairs), func(j judged) judged { return j }, func(j judged) error {
		for i := range j.verdicts {
			a.Pairs++
			index.add(&j.verdicts[i])
			count(a.Categories, j.verdicts[i].category(), a.Pairs, j.pairs[i])
		}
		job.Progress.Report("scoring", int64(a.Pairs), 0)
		return nil
	})
	if err != nil {
		return nil, err
	}
	repeats, line := index.resolve(), 0
	for p, err := range job.Corpus.Pairs() {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		if line++; line <= len(repeats) && repeats[line-1] != unique {
			count(a.Duplicates, repeats[line-1].reason(), line, p)
		}
	}
	for _, rows := range [][]Category{a.Categories, a.Duplicates} {
		for i := range rows {
			rows[i].Share = float64(rows[i].Pairs) / float64(max(1, a.Pairs))
		}
	}
	return a, nil
}

func (v *Verdict) category() string {
	switch {
	case v.Reason == BadRatio:
		return Misaligned
	case v.Reason != "":
		return v.Reason
	case v.Score < 0.5:
		return v.Suspect
	case v.words <= 2:
		return Short2
	case v.words <= 5:
		return Short5
	}
	return Okay
}

// count adds a pair to a row, whose examples are the different pairs with the lowest hashes.
func count(rows []Category, name string, line int, p corpus.Pair) {
	c := &rows[slices.IndexFunc(rows, func(c Category) bool { return c.Name == name })]
	c.Pairs++
	key := exactKey(p)
	if i, found := slices.BinarySearchFunc(c.Examples, key, func(e Example, key uint64) int { return cmp.Compare(e.key, key) }); !found && i < auditExamples {
		e := Example{line, strings.Clone(selection.Excerpt(p.Source)), strings.Clone(selection.Excerpt(p.Target)), key}
		c.Examples = head(slices.Insert(c.Examples, i, e), auditExamples)
	}
}
