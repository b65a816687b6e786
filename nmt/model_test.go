package nmt

import (
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/core/corpus"
)

func TestATrainedModel(t *testing.T) {
	training := toyTraining(t, 40)
	training.Options.Shortlist = true
	model := train(t, training)
	_, sources, _ := numbers(t, 101, 3)
	together := translate(t, model, 3, 3, sources...)

	for name, change := range map[string]func(*DecodeOptions){
		"beam search":   func(*DecodeOptions) {},
		"greedy search": func(o *DecodeOptions) { o.Beam = 1 },
		"cold sampling": func(o *DecodeOptions) { o.Sample, o.Temperature = 5, 0.1 },
		"a shortlist":   func(o *DecodeOptions) { o.Shortlist = true },
		"bf16":          func(o *DecodeOptions) { o.Precision = "bf16" },
		"int8":          func(o *DecodeOptions) { o.Precision = "int8" },
	} {
		t.Run("translates with "+name, func(t *testing.T) {
			options := DefaultDecodeOptions()
			if change(&options); options.Check() != nil {
				t.Skip(options.Check())
			}
			if right := accuracy(t, model, options); right < 90 {
				t.Errorf("%d%% of the sentences are right", right)
			}
		})
	}
	t.Run("scores pairs as its search does", func(t *testing.T) {
		scorer, err := model.NewScorer(DefaultDecodeOptions(), 1)
		check(t, err)
		var pairs []corpus.Pair
		for i, list := range slices.Repeat(together, 4) { // several batches
			pairs = append(pairs, corpus.Pair{Source: sources[i%len(sources)], Target: list[0].Text})
		}
		scores, err := scorer.Score(t.Context(), pairs)
		check(t, err)
		for i := range pairs {
			if want := together[i%len(sources)][0]; scores[i].Length != want.Length || math.Abs(scores[i].LogProb-want.LogProb) > 1e-4 {
				t.Errorf("%v scores %v, want %v", pairs[i], scores[i], want)
			}
		}
	})
	t.Run("is fine-tuned with its own vocabulary, from update 0", func(t *testing.T) {
		child := toyTraining(t, 1)
		child.Train, _, _ = numbers(t, 5, 9)
		child.Parent, child.Vocabularies, child.Options.Width, child.Options.Freeze = model, Vocabularies{}, 8, []string{"encoder"}
		tuned := train(t, child)
		if !samePieces(tuned.Vocabularies.Source, model.Vocabularies.Source) || accuracy(t, tuned, DefaultDecodeOptions()) < 80 {
			t.Error("the child has lost what the parent knew")
		}
		if !slices.Equal(weightsOf(tuned, "encoder"), weightsOf(model, "encoder")) || slices.Equal(weightsOf(tuned, "decoder"), weightsOf(model, "decoder")) {
			t.Error("the frozen encoder has changed, or the decoder has not")
		}
		child.Options.Epochs = 0
		if err := Train(t.Context(), child); err == nil {
			t.Error("no error for zero updates")
		}
	})
	t.Run("ignores the batch and the threads", func(t *testing.T) {
		for i, source := range sources[:8] {
			if alone := translate(t, model, 1, 3, source)[0]; !reflect.DeepEqual(alone, together[i]) {
				t.Errorf("%q gives %v alone and %v in a batch", source, alone, together[i])
			}
		}
	})
	t.Run("keeps blank lines and ignores spacing and composition", func(t *testing.T) {
		lists := translate(t, model, 1, 1, "", "eins fünf", " \t", "  eins \t fu\u0308nf ")
		if lists[0][0].Text != "" || lists[2][0].Text != "" || lists[1][0].Text == "" || lists[3][0] != lists[1][0] {
			t.Error(lists)
		}
	})
	t.Run("invents nothing for a line with nothing to see", func(t *testing.T) {
		for _, split := range []string{"sentences", "long"} {
			options := DefaultDecodeOptions()
			options.Split = split
			for i, list := range translateWith(t, model, options, 1, 1, "\u00a0", "\u3000 \u2028", "\x01\x1b", "\u200b\u00ad") {
				if list[0].Text != "" {
					t.Errorf("split = %s: line %d gives %q", split, i, list[0].Text)
				}
			}
		}
	})
	t.Run("passes its shortlist on to a child and an ensemble", func(t *testing.T) {
		child := toyTraining(t, 1)
		child.Train, _, _ = numbers(t, 1, 9)
		child.Parent, child.Options.Shortlist = model, true
		both, err := Ensemble(&Model{Vocabularies: model.Vocabularies, Members: model.Members}, model)
		check(t, err)
		if !both.SingleSentences || both.shortlist == nil {
			t.Fatal("the ensemble heeds its first model only")
		}
		tuned := train(t, child)
		for id, pieces := range model.shortlist.allowed {
			if slices.ContainsFunc(pieces, func(piece int32) bool { return !slices.Contains(tuned.shortlist.allowed[id], piece) }) {
				t.Fatalf("the child has lost translations of piece %d", id)
			}
		}
	})
	t.Run("translates all of a long line", func(t *testing.T) {
		const sentences = 150
		got := translate(t, model, 2, 1, strings.Repeat("drei vier! Eins zwei? ", sentences/2), strings.Repeat("ß", 500))
		if words := len(strings.Fields(got[0][0].Text)); words < sentences || got[1][0].Text == "" {
			t.Errorf("%d words for %d sentences, and %q", words, sentences, got[1][0].Text)
		}
	})
	t.Run("translates each sentence of a line, having seen only single ones", func(t *testing.T) {
		lists := translate(t, model, 1, 1, "eins zwei.", "Drei vier!", "eins zwei. Drei vier!")
		if want := lists[0][0].Text + " " + lists[1][0].Text; lists[2][0].Text != want {
			t.Errorf("got %q, want %q", lists[2][0].Text, want)
		}
	})
	t.Run("lists distinct hypotheses in order", func(t *testing.T) {
		list, seen := translate(t, model, 1, 12, "eins zwei drei")[0], map[string]bool{}
		for i, h := range list {
			if seen[h.Text] || i > 0 && h.Score > list[i-1].Score {
				t.Errorf("entry %d of %v", i, list)
			}
			seen[h.Text] = true
		}
		if len(list) <= DefaultDecodeOptions().Beam || len(list) > 12 {
			t.Errorf("%d hypotheses", len(list))
		}
	})
}

func TestEachPartKeepsTheLanguageTag(t *testing.T) {
	vocabulary, err := toyTraining(t, 1).Vocabularies.Source.Renumber([]string{"</s>", "<unk>", ">>fra<<", "▁eins"}, "<unk>")
	check(t, err)
	model := &Model{Vocabularies: Vocabularies{vocabulary, vocabulary}}
	parts := model.translator(DefaultDecodeOptions(), nil, nil).split(">>fra<<" + strings.Repeat(" eins", 100))
	words := 0
	for _, p := range parts {
		if words += len(p.source) - 1; p.source[0] != 2 || len(p.source) > model.longestPart() {
			t.Errorf("a part is %v", p.source)
		}
	}
	if words != 100 {
		t.Errorf("%d words in %d parts", words, len(parts))
	}
}

func TestAnEmptyPartLeavesNoSpaceAndAnUnfinishedOneFlagsItsLine(t *testing.T) {
	got := rejoin([]*part{{hypotheses: []Hypothesis{{}}}, {hypotheses: []Hypothesis{{Text: "a", Unfinished: true}}}, {hypotheses: []Hypothesis{{Text: "b"}}}})
	if got[0].Text != "a b" || !got[0].Unfinished {
		t.Errorf("%+v", got)
	}
}

func TestADamagedModelIsRefused(t *testing.T) {
	training := toyTraining(t, 1)
	train(t, training)
	path := filepath.Join(training.Dir, descriptionFile)
	original, err := os.ReadFile(path)
	check(t, err)
	for want, edit := range map[string][2]string{
		"upgrade":       {`"format": 1`, `"novelty": 1, "format": 2`},
		"unknown field": {`"heads"`, `"hats"`},
		"out of range":  {`"heads": 4`, `"heads": 0`},
		"has the shape": {`"width": 32`, `"width": 64`},
		"is missing":    {`"decoder_layers": 2`, `"decoder_layers": 3`},
		"is unknown":    {`"decoder_layers": 2`, `"decoder_layers": 1`},
	} {
		check(t, os.WriteFile(path, []byte(strings.Replace(string(original), edit[0], edit[1], 1)), 0o666))
		if _, err := Open(training.Dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
