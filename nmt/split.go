package nmt

// A model loses words from a source that is longer, or has more sentences, than those it was trained
// on. Such a line is translated in parts.

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/text"
)

var (
	// languageTag is how a line names the target language to a multilingual Marian model.
	languageTag = regexp.MustCompile(`^\s*(>>\S+<<)`)
	// sourceTag is how a line names its domain (Kobus et al., 2017), or says that it is a back-translation (Caswell et al., 2019).
	sourceTag = regexp.MustCompile(`^\s*(<[^\s<>]+>)(?:\s|$)`)
)

// learnCorpus notes what the training pairs are like. A tag opens at least five sources, and one in a
// thousand, and unlike markup it is missing from their targets. Those of a parent, which may be nil, stay tags.
func (m *Model) learnCorpus(train corpus.Parallel, parent *Model) error {
	tokenizer, lines, several, copies, votes := text.NewTokenizer(m.SourceLanguage), 0, 0, 0, map[string]int{}
	for pair, err := range train.Pairs() {
		if err != nil {
			return err
		}
		if lines++; len(tokenizer.Sentences(pair.Source)) > 1 {
			several++
		}
		for match := sourceTag.FindStringSubmatch(pair.Source); match != nil; match = sourceTag.FindStringSubmatch(pair.Source) {
			tag := strings.Clone(match[1])
			if pair.Source = pair.Source[len(match[0]):]; strings.Contains(pair.Target, tag) {
				votes[tag]--
			} else {
				votes[tag]++
			}
		}
		if pair.Source == pair.Target {
			copies++
		}
	}
	maps.DeleteFunc(votes, func(_ string, n int) bool { return n < max(5, lines/1000) })
	m.SingleSentences, m.TrainedOnCopies, m.Tags = 20*several < lines, 5*copies >= lines, slices.Sorted(maps.Keys(votes))
	if parent != nil {
		m.Tags = sortedUnion(m.Tags, parent.Tags)
	}
	return nil
}

func sortedUnion(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// CutTags returns the tags that the model knows at the start of a line, each followed by a space, and the rest.
func (m *Model) CutTags(line string) (tags, rest string) {
	if match := languageTag.FindStringSubmatch(line); match != nil {
		if _, known := m.Vocabularies.Source.ID(match[1]); known {
			tags, line = match[1]+" ", line[len(match[0]):]
		}
	}
	for range len(m.Tags) {
		match := sourceTag.FindStringSubmatch(line)
		if match == nil || !slices.Contains(m.Tags, match[1]) {
			break
		}
		tags, line = tags+match[1]+" ", line[len(match[0]):]
	}
	return tags, line
}

// longestPart is the most pieces that are translated at once.
func (m *Model) longestPart() int { return max(m.LongestSource, 32) }

// part is a line, or some of one.
type part struct {
	text       string // without tags
	source     []int32
	hypotheses []Hypothesis
}

// visible is false for spaces of any script, and for control and format characters.
func visible(r rune) bool { return !unicode.In(r, unicode.White_Space, unicode.Cc, unicode.Cf) }

// split returns the parts of a line. A blank one has none.
func (t *Translator) split(line string) (parts []*part) {
	tag, line := t.model.CutTags(line) // goes before each part
	if len(t.encoder.source(tag)) > t.model.longestPart()/2 {
		tag, line = "", tag+line // it would leave no room for text
	}
	sentences := []string{line}
	if t.options.Split == "sentences" || t.options.Split == "auto" && t.model.SingleSentences {
		sentences = t.tokenizer.Sentences(line)
	}
	size := func(s string) int { return len(t.encoder.source(tag + s)) }
	for _, sentence := range sentences {
		for _, s := range t.tokenizer.Split(sentence, t.model.longestPart(), size) {
			if source := t.encoder.source(tag + s); len(source) > 0 && strings.ContainsFunc(s, visible) {
				parts = append(parts, &part{text: s, source: source})
			}
		}
	}
	return parts
}

// rejoin makes a line's i-th translation from the i-th of each part, or from its last if it has fewer.
func rejoin(parts []*part) []Hypothesis {
	n := 1
	for _, p := range parts {
		n = max(n, len(p.hypotheses))
	}
	list := make([]Hypothesis, n)
	for i := range list {
		var texts []string
		h := &list[i]
		for _, p := range parts {
			share := p.hypotheses[min(i, len(p.hypotheses)-1)]
			texts = append(texts, share.Text)
			h.LogProb, h.Length, h.Score = h.LogProb+share.LogProb, h.Length+share.Length, h.Score+share.Score/float64(len(parts))
			h.Unfinished = h.Unfinished || share.Unfinished
		}
		h.Text = text.JoinSentences(texts...)
	}
	return list
}
