package eval

import (
	"math"
	"strings"
)

// TER is the translation edit rate: the insertions, deletions, substitutions and shifts that turn
// a hypothesis into its closest reference, for each 100 words of the average reference (Snover et
// al., 2006, "A Study of Translation Edit Rate with Targeted Human Annotation"). Its statistics
// are the number of edits and that average length.
type TER struct {
	options   TEROptions
	tokenizer *tokenizer
}

// TEROptions are the settings of [TER]. The zero value gives tercom's defaults.
type TEROptions struct {
	CaseSensitive bool `toml:"case_sensitive" help:"tell upper from lower case"`
	Normalized    bool `toml:"normalized" help:"cut off punctuation and 's, and resolve SGML entities"`
	NoPunct       bool `toml:"no_punct" help:"remove punctuation"`
	AsianSupport  bool `toml:"asian_support" help:"extend normalising and punctuation removal to Chinese and Japanese characters"`
}

// DefaultTEROptions returns tercom's defaults.
func DefaultTEROptions() TEROptions { return TEROptions{} }

const (
	terPunctuation = `.,?:;!"()`
	// asianPunctuation holds CJK brackets and stops, and the full-width forms of terPunctuation.
	asianPunctuation = "、。〈〉《》「」『』【】〔〕〖〗〘〙〚〛〜〝〞〟｡｢｣､･・．，？：；！＂（）"
)

// ideographs is what AsianSupport cuts into characters; kana stay together.
var ideographs = spans{{0x2e80, 0x2eff}, {0x31c0, 0x31ef}, {0x3200, 0x4dbf}, {0x4e00, 0x9fff}, {0xf900, 0xfaff}, {0xfe30, 0xfe4f}}

// NewTER returns the metric. All options are valid.
func NewTER(options TEROptions) *TER {
	if !options.Normalized {
		return &TER{options, newTokenizer(plainClass, space, nil)}
	}
	classify := func(r rune) class {
		switch {
		case r == '\'':
			return apostrophe
		case options.AsianSupport && (ideographs.contains(r) || strings.ContainsRune(asianPunctuation, r)):
			return symbol
		}
		return mtevalClass(r)
	}
	return &TER{options, newTokenizer(classify, space, func(line string) string {
		return unescape(strings.ReplaceAll(strings.ReplaceAll(line, "\n-", ""), "\n", " "))
	})}
}

// Info implements [Metric].
func (t *TER) Info() Info {
	return Info{Name: "TER", Size: 2, LowerIsBetter: true, Settings: Signature{
		caseField(!t.options.CaseSensitive), {"tok", "t", "tercom"}, {"norm", "nr", yesNo(t.options.Normalized)},
		{"punct", "pn", yesNo(!t.options.NoPunct)}, {"asian", "as", yesNo(t.options.AsianSupport)}, versionField(Version),
	}}
}

// Score implements [Metric]. Against empty references, any output at all scores 100.
func (t *TER) Score(stats []float64) float64 {
	if stats[1] <= 0 && stats[0] > 0 {
		return 100
	}
	return 100 * ratio(stats[0], stats[1])
}

// NewCounter implements [Metric].
func (t *TER) NewCounter() Counter { return &terCounter{ter: t} }

// split returns the words of a line, in the memory of words.
func (t *TER) split(words []string, line string) []string {
	words = t.tokenizer.split(words, clean(line, !t.options.CaseSensitive))
	if !t.options.NoPunct {
		return words
	}
	marks := choose(t.options.AsianSupport, terPunctuation+asianPunctuation, terPunctuation)
	kept := words[:0]
	for _, word := range words {
		if word = strings.Map(func(r rune) rune { return choose(strings.ContainsRune(marks, r), -1, r) }, word); word != "" {
			kept = append(kept, word)
		}
	}
	return kept
}

type terCounter struct {
	ter *TER
	lexicon
	references [][]int32
	hypothesis []int32
	words      []string
	editor     editor
}

func (c *terCounter) Prepare(segment Segment) {
	c.nextSegment()
	c.references = resize(c.references, len(segment.References))
	for r, reference := range segment.References {
		c.words = c.ter.split(c.words, reference)
		if c.ter.options.Normalized { // sacreBLEU normalises references twice, which cuts up "John's."
			c.words = c.ter.split(c.words, strings.Join(c.words, " "))
		}
		c.references[r] = c.appendIDs(c.references[r][:0], c.words)
	}
}

func (c *terCounter) Count(stats []float64, hypothesis string) {
	c.words = c.ter.split(c.words, hypothesis)
	c.hypothesis = c.appendIDs(c.hypothesis[:0], c.words)
	edits, length := math.MaxInt, 0
	for _, reference := range c.references {
		edits = min(edits, c.editor.edits(c.hypothesis, reference))
		length += len(reference)
	}
	stats[0], stats[1] = float64(edits), ratio(float64(length), float64(len(c.references)))
}
