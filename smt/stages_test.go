package smt

import (
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/lm"
	"github.com/tandem-mt/tandem/smt/phrase"
)

func repeated(n int, source, target string) []corpus.Pair {
	return slices.Repeat([]corpus.Pair{{Source: source, Target: target}}, n)
}

// The folder and its translations are those of the release that wrote format 1.
func TestFormat1TranslatesAsBefore(t *testing.T) {
	got := translate(t, "testdata/format1", 1, 0, "Die Katze sieht den Hund.", "Der Hund schläft nie.")
	for i, want := range []Hypothesis{{Text: "The cat sees the dog.", Score: 0.5785544}, {Text: "The dog sleeps nie.", Score: -99.76672}} {
		if got[i][0].Text != want.Text || math.Abs(got[i][0].Score-want.Score) > 1e-3 {
			t.Errorf("got %v, want %v", got[i][0], want)
		}
	}
	again := translate(t, imported(t, exported(t, "testdata/format1")), 1, 0, "Die Katze sieht den Hund.")
	if again[0][0].Text != got[0][0].Text {
		t.Errorf("after export and import: %v", again)
	}
}

func TestCompoundsAreSplitInGermanOnly(t *testing.T) {
	pairs := slices.Concat(repeated(5, "Wasser", "water"), repeated(5, "Flasche", "bottle"))
	for _, c := range []struct {
		languages Languages
		split     bool
		want      string
	}{
		{Languages{"de-CH", "en"}, true, "water bottle"}, {Languages{"de", "en"}, false, "Wasserflasche"},
		{Languages{"nl", "en"}, true, "Wasserflasche"}, {Languages{"de-CH", "de"}, true, "Wasserflasche"},
	} {
		dir, o := t.TempDir(), quick()
		o.Prepare.SplitCompounds = c.split
		check(t, Train(t.Context(), dir, Data{Languages: c.languages, Train: write(t, pairs)}, o, Run{}))
		if got := translate(t, dir, 1, 0, "Wasserflasche")[0][0].Text; got != c.want {
			t.Errorf("%v: got %q", c, got)
		}
	}
}

func TestPartsAreDomainsDespiteDroppedPairs(t *testing.T) {
	dir := t.TempDir()
	data := Data{Languages: germanEnglish, Train: write(t, slices.Concat(repeated(3, "", "x"), repeated(batchSize, "a", "x")))}
	data.MoreTrain = []corpus.Parallel{write(t, repeated(1, "", "")), write(t, slices.Concat(repeated(1, "b", "y"), repeated(1, "a", "x")))}
	check(t, Train(t.Context(), dir, data, quick(), Run{}))
	m, err := Open(dir)
	check(t, err)
	defer m.Close()
	var masks []uint64
	check(t, m.table.Each(func(_ []int32, entries []phrase.Entry) error {
		masks = append(masks, entries[0].Domains)
		return nil
	}))
	if !slices.Equal(masks, []uint64{0b101, 0b100}) || !slices.Contains(m.Features(), "dom_2") {
		t.Errorf("got the masks %b and the features %q", masks, m.Features())
	}
}

func TestShardsGiveEachLineItsOwnLinks(t *testing.T) {
	var pairs []corpus.Pair
	for i := range 100 {
		line := strings.Join(strings.Fields("a b c d e f g")[:1+i%7], " ")
		pairs = append(pairs, corpus.Pair{Source: line, Target: line})
	}
	dir, o := t.TempDir(), DefaultOptions()
	o.Align.ShardTokens = 300
	check(t, Prepare(t.Context(), dir, write(t, pairs), germanEnglish, o.Prepare, Run{}))
	check(t, Align(t.Context(), dir, dir, o.Align, Run{}))
	if n, err := countShards(t.Context(), preparedText(dir), o.Align.ShardTokens); n != 3 {
		t.Errorf("got %d shards, %v", n, err)
	}
	for pair, err := range alignedPairs(dir, dir) {
		check(t, err)
		if len(pair.Links) != len(pair.Source) {
			t.Fatalf("got %v", pair)
		}
	}
}

// bank has two translations, and only the monolingual text prefers "bench".
func bank(t *testing.T) Data {
	benches := write(t, repeated(50, "", "The bench."))
	return Data{
		Languages: germanEnglish, Monolingual: []string{benches.Target}, Dev: write(t, repeated(1, "Die Bank.", "The bench.")),
		Train: write(t, slices.Concat(repeated(6, "Die Bank.", "The bank."), repeated(5, "Die Bank.", "The bench."), repeated(1, "In die Bank.", "Into the bank."))),
	}
}

func TestMonolingualTextDecides(t *testing.T) {
	for mix, want := range map[string]string{"": "The bank.", "features": "The bench.", Interpolate: "The bench."} {
		dir, o, data := t.TempDir(), quick(), bank(t)
		if o.Mix, o.Tune.Iterations = mix, 0; mix == "" {
			data.Monolingual = nil
		}
		check(t, Train(t.Context(), dir, data, o, Run{}))
		_, apart := files(t, dir)["lm.1.bin"]
		if got := translate(t, dir, 1, 0, "Die Bank.")[0][0].Text; got != want || apart != (mix == "features") {
			t.Errorf("mix %q: got %q; a second model: %t", mix, got, apart)
		}
	}
}

func TestAParentKeepsItsTablesAndSharesItsWeight(t *testing.T) {
	parent, extra, child, o, data := t.TempDir(), t.TempDir(), t.TempDir(), quick(), bank(t)
	check(t, Train(t.Context(), parent, Data{Languages: germanEnglish, Train: data.Train}, o, Run{}))
	s, err := readSettings(parent)
	check(t, err)
	*s.Weights["language_model"], *s.Weights["distortion"] = 0.5, 0.25
	check(t, s.write(parent))

	check(t, BuildMonolingualModel(t.Context(), extra, parent, data.Monolingual[0], o.LM, Run{}))
	ngrams, err := lm.Open(t.Context(), filepath.Join(extra, lmFile))
	check(t, err)
	defer ngrams.Close()
	if ngrams.Word("the") == lm.Unknown || ngrams.Word("The") != lm.Unknown {
		t.Error("the text was not truecased as the parent's")
	}
	check(t, Tune(t.Context(), child, Parts{Parent: parent, MoreLanguageModels: []string{extra}}, corpus.Parallel{}, o.Tune, 1, Run{}))
	s, err = readSettings(child)
	check(t, err)
	for _, name := range []string{"language_model", "language_model.1", "distortion"} {
		if *s.Weights[name] != 0.25 {
			t.Errorf("%s has the weight %g", name, *s.Weights[name])
		}
	}
	for name, content := range files(t, parent) {
		if strings.HasSuffix(name, ".bin") && files(t, child)[name] != content {
			t.Errorf("%s was not kept", name)
		}
	}
}
