package eval

import (
	"slices"

	"github.com/tandem-mt/tandem/core/langid"
)

// languageSample is the most lines of a text that [WrongLanguage] learns from.
const languageSample = 10_000

// WrongLanguage is the percentage of translations that are not in the language of the references:
// they are in the source's, or in a third one. It learns both languages from the test set itself.
// A segment with a reference that fails the same test is left out.
type WrongLanguage struct {
	lineShare
	target *langid.Model
	rivals []*langid.Model
}

// NewWrongLanguage returns the metric for one test set. The source is nil if there is none,
// or if it is in the target language.
func NewWrongLanguage(source []string, references ...[]string) *WrongLanguage {
	var samples [][]string
	for _, lines := range references {
		samples = append(samples, spread(lines))
	}
	w := &WrongLanguage{target: langid.Learn(samples...)}
	if source != nil {
		w.rivals = []*langid.Model{langid.Learn(spread(source))}
	}
	return w
}

// spread picks at most languageSample evenly spaced lines.
func spread(lines []string) []string {
	sample := make([]string, min(len(lines), languageSample))
	for i := range sample {
		sample[i] = lines[int64(i)*int64(len(lines))/int64(len(sample))]
	}
	return sample
}

// Info implements [Metric].
func (w *WrongLanguage) Info() Info {
	return Info{Name: "wrong-language", Size: 2, LowerIsBetter: true,
		Settings: Signature{{"source", "src", yesNo(w.rivals != nil)}, versionField(ownVersion)}}
}

// NewCounter implements [Metric].
func (w *WrongLanguage) NewCounter() Counter { return &languageCounter{WrongLanguage: w} }

func (w *WrongLanguage) rejects(line string) bool { return w.target.Rejects(line, w.rivals...) }

type languageCounter struct {
	*WrongLanguage
	counts bool
}

func (c *languageCounter) Prepare(segment Segment) {
	c.counts = !slices.ContainsFunc(segment.References, c.rejects)
}

func (c *languageCounter) Count(stats []float64, hypothesis string) {
	stats[0], stats[1] = choose(c.counts && c.rejects(hypothesis), 1.0, 0), choose(c.counts, 1.0, 0)
}
