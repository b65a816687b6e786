package nmt

import (
	"cmp"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/subword"
	"github.com/tandem-mt/tandem/nmt/internal/search"
)

func TestWhatCountsAsACopy(t *testing.T) {
	const source = "Ein Mann mit Hut geht über die Straße und winkt."
	for _, c := range []struct {
		source, greedy, translation string
		want                        bool
	}{
		{source, "A man walks.", source, true},
		{source, "A man walks.", "Ein Mann mit Hut crosses the street and waves.", true},
		{source, "A man walks.", "A man with a hat will die on the street.", false},
		{source, "A man walks.", "A Hut Hut Hut Hut.", false},
		{"Danke, Tom!", "Thanks, Tom!", "Danke, Tom!", true},
		{"Cytochrom P450:", "Cytochrome:", "Cytochrome P450:", false},
		{"Siehe http://www.emea.europa.eu", "See http://www.emea.europa.eu", "Cf. http://www.emea.europa.eu", false},
		{"EU/2/00/022", "(2/00/022", "EU/2/00/022", false},
		{"12,5 % (3/24)", "twelve", "12,5 % (3/24)", false},
		{"Merck Sharp & Dohme Ltd", "Merck Sharp & Dohme Ltd", "Merck Sharp & Dohme Ltd", false},
		{"Han har en stor bil og et hus", "Han har en stor bil och ett hus", "Han har en stor bil og ett hus", false},
		{"我们明天去北京", "We go to Beijing tomorrow", "我们明天去 Beijing", true},
		{"我们明天去北京", "明日北京へ行く", "私たちは明日北京に行きます", false},
		{"ฉันชอบกินข้าว", "I like rice", "ฉันชอบกิน rice", true},
	} {
		check := newCopyCheck(c.source)
		if check.allow(c.greedy); check.isCopy(c.translation) != c.want {
			t.Errorf("%+v", c)
		}
	}
}

// mixture is a model that knows some whole translations, with their probabilities, whatever the source.
type mixture struct {
	search.Stepper
	targets  [][]int32
	probs    []float64
	prefixes [][]int32
}

func (m *mixture) Start([][]int32) (int32, error) { return subword.EOS, nil }

func (m *mixture) Step(extensions []search.Extension, k int) (*search.Predictions, error) {
	out := &search.Predictions{K: k, First: search.State(len(m.prefixes))}
	for _, e := range extensions {
		var prefix []int32
		if e.Prefix != search.Initial {
			prefix = append(slices.Clone(m.prefixes[e.Prefix]), e.Token)
		}
		m.prefixes = append(m.prefixes, prefix)
		mass, total, tokens := slices.Repeat([]float64{1e-9}, subword.MinSize+100), 1e-6, make([]int32, subword.MinSize+100)
		for i, target := range m.targets {
			if len(prefix) < len(target) && slices.Equal(prefix, target[:len(prefix)]) {
				mass[target[len(prefix)]], total = mass[target[len(prefix)]]+m.probs[i], total+m.probs[i]
			}
		}
		for id := range tokens {
			tokens[id] = int32(id)
		}
		slices.SortStableFunc(tokens, func(a, b int32) int { return cmp.Compare(mass[b], mass[a]) })
		for _, token := range tokens[:k] {
			out.Tokens, out.LogProbs = append(out.Tokens, token), append(out.LogProbs, float32(math.Log(mass[token]/total)))
		}
	}
	return out, nil
}

func TestTheGuardOverrulesOnlyCopiesThatTheModelDoubts(t *testing.T) {
	const source, best = "eins zwei drei vier", "one six two five"
	vocabularies := toyTraining(t, 1).Vocabularies
	for _, c := range []struct {
		copy            float64
		trainedOnCopies bool
		want            string
	}{{0.35, false, best}, {0.6, false, source}, {0.6, true, best}, {0.99, true, source}} {
		translator := (&Model{Vocabularies: vocabularies, TrainedOnCopies: c.trainedOnCopies}).translator(DefaultDecodeOptions(), nil, nil)
		model, rest := &mixture{}, 1-c.copy
		// Greedy search goes on with "two", which leads to worse translations than "six".
		for text, p := range map[string]float64{source: c.copy, best: 0.4 * rest, "one two five six": 0.32 * rest, "one two six five": 0.28 * rest} {
			model.targets, model.probs = append(model.targets, append(translator.encoder.target(text), subword.EOS)), append(model.probs, p)
		}
		parts, options := translator.split(source), translator.options.search()
		results, err := search.Beam(t.Context(), model, sourcesOf(parts), options)
		check(t, err)
		plain := translator.spell(results[0][0].Tokens)
		check(t, translator.guard(t.Context(), model, parts, results, options))
		if got := translator.spell(results[0][0].Tokens); plain != source || got != c.want {
			t.Errorf("%+v: %q became %q", c, plain, got)
		}
	}
}

func TestAModelTrainedOnTaggedPairsAndCopies(t *testing.T) {
	training := toyTraining(t, 25)
	_, sources, targets := numbers(t, 400, 1)
	sources, targets = slices.Concat(sources, sources), slices.Concat(targets, sources)
	for i := range sources {
		if sources[i] = "<med> " + sources[i]; i < 6 {
			sources[i], targets[i] = "<b> "+sources[i], "<b> "+targets[i]
		}
	}
	check(t, cmp.Or(corpus.WriteLines(training.Train.Source, sources), corpus.WriteLines(training.Train.Target, targets)))
	training.Dev = corpus.Parallel{}
	model := train(t, training)
	if !slices.Equal(model.Tags, []string{"<med>"}) || !model.TrainedOnCopies {
		t.Fatalf("tags %q, copies %v", model.Tags, model.TrainedOnCopies)
	}

	translator := model.translator(DefaultDecodeOptions(), nil, nil)
	tag := translator.encoder.source("<med>")
	for line, tagged := range map[string]int{"<med> Eins. Zwei. Drei.": 3, "<med>" + strings.Repeat(" eins", 40): 2, "<b> Eins. Zwei.": 0, "<med> ": 0} {
		parts := slices.DeleteFunc(translator.split(line), func(p *part) bool {
			return len(p.source) < len(tag) || !slices.Equal(p.source[:len(tag)], tag) || strings.Contains(p.text, "<")
		})
		if len(parts) != tagged {
			t.Errorf("%q has %d tagged parts", line, len(parts))
		}
	}

	lines := slices.DeleteFunc(sources[6:200], func(line string) bool { return len(strings.Fields(line)) < 5 })
	copies := func(lists [][]Hypothesis) (n int) {
		for i, list := range lists {
			if slices.ContainsFunc(list, func(h Hypothesis) bool { return "<med> "+h.Text == lines[i] }) {
				n++
			}
		}
		return n
	}
	plain := DefaultDecodeOptions()
	plain.CopyGuard = false
	guarded := translate(t, model, 2, 3, lines...)
	if before, after := copies(translateWith(t, model, plain, 1, 3, lines...)), copies(guarded); before < len(lines)/2 || after > 0 {
		t.Errorf("of %d lists, %d have a copy, and %d with the guard", len(lines), before, after)
	}
	for i, line := range lines[:10] {
		if alone := translate(t, model, 1, 3, line)[0]; !reflect.DeepEqual(alone, guarded[i]) {
			t.Errorf("%q gives %v alone and %v in a batch", line, alone, guarded[i])
		}
	}
}
