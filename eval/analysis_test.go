package eval

import (
	"fmt"
	"math"
	"testing"
)

func vocabularyOf(lines ...string) *Vocabulary {
	v := NewVocabulary("en")
	for _, line := range lines {
		v.Add(line)
	}
	return v
}

func tableOf(t *testing.T, metric Metric, c Corpus) *Table {
	t.Helper()
	tables, err := Measure(t.Context(), 1, metric, c)
	if err != nil {
		t.Fatal(err)
	}
	return tables[0]
}

func TestOOV(t *testing.T) {
	c := Corpus{Source: []string{"A x, x", "x b y", ""}, References: [][]string{{"a", "z", ""}}, Systems: [][]string{{"", "", ""}}}
	for options, want := range map[OOVOptions]float64{{}: 400.0 / 7, {Types: true}: 40, {Reference: true}: 50} {
		if got := tableOf(t, NewOOV(options, vocabularyOf("a, B"), c), c).Result().Score; math.Abs(got-want) > 1e-9 {
			t.Errorf("%+v: got %v, want %v", options, got, want)
		}
	}
}

func TestWordAccuracyClipsMatchesInEachBand(t *testing.T) {
	metric := NewWordAccuracy(vocabularyOf("the the the cat"), Bands{1, 2, 3})
	table := tableOf(t, metric, Corpus{References: [][]string{{"The cat saw the yak"}}, Systems: [][]string{{"the the the cat saw"}}})
	got := fmt.Sprintf("%.1f", table.Result().Score)
	for _, part := range metric.ByFrequency(table) {
		got += fmt.Sprintf(", %s: %.1f of %d", part.Label, part.Score, part.Count)
	}
	if want := "80.0, 0: 66.7 of 2, 1: 100.0 of 1, 3+: 80.0 of 2"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestByLengthScoresEachBandAlone(t *testing.T) {
	references := []string{"a b", "a b c d", "a b c d e f g h"}
	table := tableOf(t, NewTER(TEROptions{}), Corpus{References: [][]string{references}, Systems: [][]string{{"a", "a b c d", "a b c d e"}}})
	if got, want := fmt.Sprint(table.ByLength(Bands{4, 9}, references, "en")), "[{0-3 0 1 50} {4-8 4 2 25}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestWrongLanguage(t *testing.T) {
	c := Corpus{
		Source:     []string{"Die Kinder spielen im Garten.", "Eine Frau liest die Zeitung.", "Der Zug ist spät.", "Die Kinder spielen.", "12"},
		References: [][]string{{"The children play in the garden.", "A woman reads the paper.", "The train is late.", "The children play.", "12"}},
		Systems:    [][]string{{"The children are in the garden.", "Eine Frau liest die Zeitung.", "Поезд опаздывает.", "", "12"}},
	}
	if got := tableOf(t, NewWrongLanguage(c.Source, c.References...), c).Result().Details; got != "(2 of 5 lines)" {
		t.Errorf("got %s", got)
	}
}
