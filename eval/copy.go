package eval

import (
	"bytes"
	"fmt"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
)

// Copy is the percentage of translations that equal their source, whatever the case, spacing and
// style of quotes (Khayrallah and Koehn, 2018, "On the Impact of Various Types of Noise on Neural
// Machine Translation"). A segment with a reference that is itself a copy is left out.
type Copy struct{ lineShare }

// lineShare scores the statistics of a test on lines: whether it holds, and whether the line counts.
type lineShare struct{}

// Score implements [Metric].
func (lineShare) Score(stats []float64) float64 { return 100 * ratio(stats[0], stats[1]) }

// Details implements [Detailer].
func (lineShare) Details(stats []float64) string {
	return fmt.Sprintf("(%.0f of %.0f lines)", stats[0], stats[1])
}

// Info implements [Metric].
func (Copy) Info() Info {
	return Info{Name: "copy", Size: 2, Settings: Signature{versionField(ownVersion)}, NeedsSource: true, LowerIsBetter: true}
}

// NewCounter implements [Metric].
func (Copy) NewCounter() Counter { return &copyCounter{fold: cases.Fold()} }

type copyCounter struct {
	fold          cases.Caser
	source, other []byte
	counts        bool
}

func (c *copyCounter) Prepare(segment Segment) {
	c.source, c.counts = c.skeleton(c.source, segment.Source), true
	for _, reference := range segment.References {
		c.counts = c.counts && !c.isCopy(reference)
	}
}

func (c *copyCounter) Count(stats []float64, hypothesis string) {
	stats[0], stats[1] = choose(c.counts && c.isCopy(hypothesis), 1.0, 0), choose(c.counts, 1.0, 0)
}

func (c *copyCounter) isCopy(line string) bool {
	c.other = c.skeleton(c.other, line)
	return bytes.Equal(c.other, c.source)
}

// skeleton returns a line in the memory of out: case-folded, without white space, and with one
// plain quote for each run of quotes.
func (c *copyCounter) skeleton(out []byte, line string) []byte {
	out = out[:0]
	for _, r := range c.fold.String(line) {
		switch {
		case isSpace(r):
		case r == '`' || r == '´' || unicode.Is(unicode.Quotation_Mark, r):
			out = append(bytes.TrimSuffix(out, []byte{'"'}), '"')
		default:
			out = utf8.AppendRune(out, r)
		}
	}
	return out
}

// NearCopy is the percentage of translations that are closer to their source than to any of their
// references, by [TER] with punctuation cut off.
type NearCopy struct{ lineShare }

// Info implements [Metric].
func (NearCopy) Info() Info {
	info := Copy{}.Info()
	info.Name = "near-copy"
	return info
}

// NewCounter implements [Metric].
func (NearCopy) NewCounter() Counter {
	return &nearCopyCounter{ter: NewTER(TEROptions{Normalized: true, AsianSupport: true})}
}

type nearCopyCounter struct {
	ter     *TER
	texts   []string  // the source, then the references
	against []Counter // one for each text
}

func (c *nearCopyCounter) Prepare(segment Segment) {
	c.texts = append(append(c.texts[:0], segment.Source), segment.References...)
	for i := range c.texts {
		if i == len(c.against) {
			c.against = append(c.against, c.ter.NewCounter())
		}
		c.against[i].Prepare(Segment{References: c.texts[i : i+1]})
	}
}

func (c *nearCopyCounter) Count(stats []float64, hypothesis string) {
	rate := func(text int) float64 {
		c.against[text].Count(stats, hypothesis)
		return c.ter.Score(stats)
	}
	toSource, near := rate(0), true
	for text := 1; near && text < len(c.texts); text++ {
		near = toSource < rate(text)
	}
	stats[0], stats[1] = choose(near, 1.0, 0), 1
}
