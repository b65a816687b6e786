package align

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/internal/fixture"
)

func mustLinks(t testing.TB, line string) Links {
	t.Helper()
	links, err := ParseLinks(line)
	if err != nil {
		t.Fatal(err)
	}
	return links
}

func sharedLines(t testing.TB, path string) []string {
	t.Helper()
	lines, err := corpus.ReadLines(fixture.Shared(t, path))
	if err != nil {
		t.Fatal(err)
	}
	return lines
}

func TestParseLinks(t *testing.T) {
	if got := mustLinks(t, " 10-2\t0-1 10-2 0-0\r").String(); got != "0-0 0-1 10-2" {
		t.Errorf("got %q", got)
	}
	for _, bad := range []string{"1", "1-", "-1-2", "1--2", "a-b", "1-2-3", "+1-2", "1?2", "1-99999999999"} {
		if _, err := ParseLinks(bad); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("0-0 3-1 1073741823-0", "1?2 0p0 3-1")
	f.Fuzz(func(t *testing.T, line, goldLine string) {
		links, err := ParseLinks(line)
		gold, goldErr := ParseGold(goldLine)
		if err != nil || goldErr != nil {
			return
		}
		if again := mustLinks(t, links.String()); !slices.Equal(again, links) {
			t.Errorf("%v came back as %v", links, again)
		}
		var e Evaluation
		e.Add(GrowDiagFinal.Symmetrize(links, gold.Possible), gold)
		if rate := e.ErrorRate(); !(rate >= 0 && rate <= 1) {
			t.Errorf("error rate %v", rate)
		}
	})
}

func TestEvaluation(t *testing.T) {
	gold, err := ParseGold("0-0 1-1 2-2 3?3 4p4")
	if err != nil {
		t.Fatal(err)
	}
	var e Evaluation
	e.Add(mustLinks(t, "0-0 1-1 3-3 5-5"), gold)
	if e.Precision() != 3./4 || e.Recall() != 2./3 || math.Abs(e.ErrorRate()-2./7) > 1e-12 {
		t.Errorf("precision %v, recall %v, error rate %v", e.Precision(), e.Recall(), e.ErrorRate())
	}
}

func TestHeuristics(t *testing.T) {
	forward, reverse := mustLinks(t, "0-0 0-1 1-2 0-5 7-7"), mustLinks(t, "0-0 4-0 7-9")
	want := map[Heuristic]string{
		Forward: "0-0 0-1 0-5 1-2 7-7", Reverse: "0-0 4-0 7-9",
		Intersect: "0-0", Union: "0-0 0-1 0-5 1-2 4-0 7-7 7-9",
		Grow: "0-0 0-1", GrowDiag: "0-0 0-1 1-2",
		GrowDiagFinal: "0-0 0-1 0-5 1-2 4-0 7-7 7-9", GrowDiagFinalAnd: "0-0 0-1 1-2 7-7",
	}
	for _, name := range choices("Symmetrize") {
		if got := Heuristic(name).Symmetrize(forward, reverse).String(); got != want[Heuristic(name)] {
			t.Errorf("%s gave %s, want %s", name, got, want[Heuristic(name)])
		}
	}
}

func TestHeuristicsNest(t *testing.T) {
	link := rapid.Custom(func(t *rapid.T) Link {
		return Link{rapid.Int32Range(0, 6).Draw(t, "i"), rapid.Int32Range(0, 6).Draw(t, "j")}
	})
	rapid.Check(t, func(t *rapid.T) {
		a, b := Links(rapid.SliceOf(link).Draw(t, "a")).sorted(), Links(rapid.SliceOf(link).Draw(t, "b")).sorted()
		for _, pair := range [][2]Heuristic{
			{Intersect, Forward}, {Intersect, Reverse}, {Intersect, Grow}, {Intersect, GrowDiag}, {Grow, Union},
			{GrowDiag, GrowDiagFinalAnd}, {GrowDiag, GrowDiagFinal}, {GrowDiagFinal, Union}, {Reverse, Union},
		} {
			outer := pair[1].Symmetrize(a, b)
			for _, l := range pair[0].Symmetrize(a, b) {
				if !outer.Has(l) {
					t.Fatalf("%v is in %s but not in %s", l, pair[0], pair[1])
				}
			}
		}
	})
}

func TestHeuristicsMatchAtools(t *testing.T) {
	const folder = "reference/smt/align/"
	for _, h := range []Heuristic{Intersect, Union, GrowDiag, GrowDiagFinal, GrowDiagFinalAnd} {
		want, line := sharedLines(t, folder+"atools."+string(h)+".gz"), 0
		err := h.SymmetrizeFiles(fixture.Shared(t, folder+"forward.align.gz"), fixture.Shared(t, folder+"reverse.align.gz"),
			func(got Links) error {
				if !slices.Equal(got, mustLinks(t, want[line])) {
					t.Errorf("%s, line %d: got %v, want %s", h, line+1, got, want[line])
				}
				line++
				return nil
			})
		if err != nil || line != len(want) {
			t.Errorf("%s: %d of %d lines, error %v", h, line, len(want), err)
		}
	}
}
