package nmt

// A model loses words from a source that is longer, or has more sentences, than those it was trained
// on. Such a line is translated in parts.

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/text"
)

// languageTag is how a line names the target language to a multilingual Marian model.
var languageTag = regexp.MustCompile(`^\s*(>>\S+<<)`)

// singleSentences reports whether under a twentieth of a file's lines hold several sentences.
func singleSentences(path, language string) (bool, error) {
	in, err := corpus.Open(path)
	if err != nil {
		return false, err
	}
	defer in.Close()
	tokenizer, several := text.NewTokenizer(language), 0
	for in.Scan() {
		if len(tokenizer.Sentences(in.Text())) > 1 {
			several++
		}
	}
	return 20*several < in.Line(), in.Err()
}

// longestPart is the most pieces that are translated at once.
func (m *Model) longestPart() int { return max(m.LongestSource, 32) }

// part is a line, or some of one.
type part struct {
	source     []int32
	hypotheses []Hypothesis
}

// visible is false for spaces of any script, and for control and format characters.
func visible(r rune) bool { return !unicode.In(r, unicode.White_Space, unicode.Cc, unicode.Cf) }

// split returns the parts of a line. A blank one has none.
func (t *Translator) split(line string) (parts []*part) {
	tag := "" // goes before each part
	if match := languageTag.FindStringSubmatch(line); match != nil {
		if _, known := t.model.Vocabularies.Source.ID(match[1]); known {
			tag, line = match[1]+" ", line[len(match[0]):]
		}
	}
	sentences := []string{line}
	if t.options.Split == "sentences" || t.options.Split == "auto" && t.model.SingleSentences {
		sentences = t.tokenizer.Sentences(line)
	}
	size := func(s string) int { return len(t.encoder.source(tag + s)) }
	for _, sentence := range sentences {
		for _, s := range t.tokenizer.Split(sentence, t.model.longestPart(), size) {
			if source := t.encoder.source(tag + s); len(source) > 0 && strings.ContainsFunc(s, visible) {
				parts = append(parts, &part{source: source})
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
		h.Text = cleanTarget(strings.Join(texts, " ")) // a part may be empty
	}
	return list
}
