package experiment

import (
	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/plan"
	"github.com/tandem-mt/tandem/core/report"
)

// texts says where a test set and its translations are. The source is nil if the set is references alone.
type texts struct {
	source, reference *plan.Location
	translations      []*plan.Location
}

// sample reads the lines of each test set that the page has room for.
func (g *gatherer) sample(sets []*report.TestSet, places map[*report.TestSet]*texts) {
	sizes := map[*report.TestSet]int64{}
	for _, set := range sets {
		t := places[set]
		t.translations = t.translations[:min(len(t.translations), report.MaxTranslations)]
		for _, text := range append([]*plan.Location{t.source, t.reference}, t.translations...) {
			if text != nil {
				sizes[set] += text.File.Size + 2*int64(set.Lines) // with the quotes around each line
			}
		}
	}
	report.ChooseLines(sizes, sets)
	for _, set := range sets {
		t, sample := places[set], &set.Sample
		if sample.Reference = g.lines(t.reference, sample.Lines); t.source != nil {
			sample.Source = g.lines(t.source, sample.Lines)
		}
		for _, translation := range t.translations {
			sample.Translations = append(sample.Translations, g.lines(translation, sample.Lines))
		}
	}
}

// lines returns the lines of a text that have the given numbers, which rise.
func (g *gatherer) lines(text *plan.Location, numbers []int) []string {
	reader, err := corpus.Open(text.Path)
	if g.keep(err); err != nil {
		return nil
	}
	defer reader.Close()
	lines := make([]string, len(numbers))
	for i := 0; i < len(numbers) && reader.Scan(); {
		if reader.Line() == numbers[i] {
			lines[i] = report.Clip(reader.Text())
			i++
		}
	}
	g.keep(reader.Err())
	return lines
}
