package report

import (
	"encoding/csv"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestChartsFollowTheShape(t *testing.T) {
	for want, r := range map[string]*Report{
		"Scores Provenance": example(),
		"Noise Scores Filters Learning curves Sentences Cost Provenance": noiseStudy(),
		"Overview Sweeps Scores Provenance":                              adaptationStudy(),
		"Data size Scores Provenance":                                    sizeStudy(),
		"":                                                               {},
	} {
		var titles []string
		for _, s := range r.sections() {
			titles = append(titles, s.Title)
		}
		if got := strings.Join(titles, " "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestNoiseGrid(t *testing.T) {
	got := files(t, noiseStudy())
	contains(t, got["report/noise-news-bleu.md"], "| Noise | System | clean | 5% noise | 10% noise | 20% noise | 50% noise | 100% noise |",
		`| untranslated-target | nmt\[decode.guard=false\] | 27.20 | 21.85 (-5.35\*) |`, `| 3.26 (-23.94\*) |`,
		`| untranslated-target | nmt\[decode.guard=false\], filtered | 27.20 | 27.09 (-0.11) |`)
	contains(t, got["report/noise-news-bleu.svg"], ">3.3<", ">-23.9*<", ">misaligned<")
	contains(t, got["report/copies-news.md"], "79.20 (96.04 near)", "| misaligned |")
	if svg := got["report/copies-news.svg"]; strings.Contains(svg, ">misaligned<") || !strings.Contains(svg, ">79.2<") {
		t.Error("the chart of copies should show the kinds that cause copying, and no other")
	}
}

func TestNoiseIsComparedWithItsOwnCleanSystemWhateverTheBaseline(t *testing.T) {
	s := newStudy("", "t")
	smt, clean, noisy := s.system("a", "smt"), s.system("b", "nmt"), s.system("c", "nmt")
	noisy.Noise, noisy.Options = &Noise{"k", 1}, clean.Options
	for i, system := range s.Systems {
		s.score(0, system, smt, float64(10*i*i))
	}
	contains(t, files(t, s.Report)["report/noise-t-bleu.md"], "| k | c | 10.00 | 40.00 (+30.00) |")
}

func TestTwoFilteredCorporaAreTwoArms(t *testing.T) {
	s := newStudy("", "t")
	for _, corpus := range []string{"strict", "lax"} {
		system := s.system("a", "nmt", on("train", Corpus, corpus))
		system.Noise, system.Filtered = &Noise{"k", 1}, true
		s.score(0, system, nil, 1)
	}
	contains(t, files(t, s.Report)["report/noise-t-bleu.csv"], `"a[train=strict], filtered"`, `"a[train=lax], filtered"`)
}

func TestAdaptation(t *testing.T) {
	got := files(t, adaptationStudy())
	contains(t, got["report/sweep-adapted-loss-alpha.md"], "| parent | 0 | 0.001 | 0.01 | 0.1 |", `| adapted\[domain=medical\] | news | 33.80 | 23.60 | 23.80 | **24.10** | 27.00 |`)
	contains(t, got["report/trade-off-adapted-loss-alpha.svg"], "BLEU on medical (in domain)", "BLEU on talks (in domain)", ">BLEU on news<", "general (parent)")
	if chosen := got["report/overview-selected.md"]; strings.Count(chosen, "\n") != 5 || strings.Count(chosen, "alpha=0.01,") != 2 {
		t.Errorf("want the baseline and two winners, got\n%s", chosen)
	}
	contains(t, got["report/overview.md"], `| adapted\[loss.alpha=0.01,domain=medical\] (selected) | 24.10 (-9.70\*) | **49.30** (+18.50\*) | - |`)
}

func TestSeedsGiveMeanAndSpread(t *testing.T) {
	r := sizeStudy()
	got := files(t, r)
	// The runs score 30, 31 and 32, against 30, 30.5 and 31.
	contains(t, got["report/seeds-test-bleu.csv"], "\nsmrt[sample=29000],3,31,1,30,32,0.5,0\n", "\nsmrt[sample=2000],3,15,1,14,16,4.5,3\n")
	contains(t, got["report/data-size.md"], `| smrt | test | 15.00 ±1.00 (+4.50\*) |`)
	contains(t, r.Table(), "test over seeds", "3 of 3")
}

func TestAFailedVariantIsShownWithItsLog(t *testing.T) {
	got := files(t, sizeStudy())
	contains(t, got[Page], "the loss is not finite", "update=2 loss=NaN")
	contains(t, got["report/scores-test.md"], "| large (failed) | - |")
}

func TestFiltersAreHeldAgainstTheLabels(t *testing.T) {
	contains(t, files(t, noiseStudy())["report/filter-labels.md"], "| 1000 | 97.0 | 500 | 98.0 | 1.0 |")
}

func TestTextStaysText(t *testing.T) {
	got, tame := files(t, namedStudy(syntax)), files(t, namedStudy("x"))
	if len(got) != len(tame) {
		t.Errorf("got %d files, and %d with a plain name", len(got), len(tame))
	}
	// What is left of LaTeX without the commands that the report itself writes.
	own := regexp.MustCompile(`^% \\usepackage.*\n|\\(begin|end)\{tabular\}|\\(top|mid|bottom)rule|\\text(bf|backslash|ascii[a-z]+|less|greater|bar)\{|\$(-|\\pm|\\Delta)\$|\\\\\n|\\[{}$&#%_]|\{[][*]\}`)
	seen := map[string]bool{}
	for name, text := range got {
		if !regexp.MustCompile(`^(report/)?[a-z][a-z0-9-]*\.[a-z]+$`).MatchString(name) {
			t.Errorf("the path %q is not plain", name)
		}
		switch seen[path.Ext(name)] = true; path.Ext(name) {
		case ".html":
			if strings.Count(text, "</script") != 2 || strings.Contains(text, "<img") || strings.Contains(text, "<!--") {
				t.Error("markup got into the page")
			}
		case ".svg":
			for decoder := xml.NewDecoder(strings.NewReader(text)); ; {
				token, err := decoder.Token()
				if errors.Is(err, io.EOF) {
					break
				} else if tag, ok := token.(xml.StartElement); err != nil || ok && !slices.Contains([]string{"svg", "title", "g", "path", "text"}, tag.Name.Local) {
					t.Fatalf("%s has %v, %v", name, token, err)
				}
			}
		case ".tex":
			if left := own.ReplaceAllString(text, ""); strings.ContainsAny(left, "\\$#%_^~<>|`[*\x00") {
				t.Errorf("%s has syntax:\n%s", name, left)
			}
			sameColumns(t, name, strings.SplitAfter(strings.ReplaceAll(text, `\&`, ""), "\\\\\n"), "&")
		case ".md":
			left := regexp.MustCompile(`\\.|\*\*[0-9.]+\*\*`).ReplaceAllString(text, "")
			if strings.ContainsAny(left, "<>[]`*_$&~") {
				t.Errorf("%s has syntax:\n%s", name, left)
			}
			sameColumns(t, name, strings.Split(left, "\n"), "|")
		case ".csv", ".tsv":
			reader := csv.NewReader(strings.NewReader(strings.TrimPrefix(text, "\ufeff")))
			reader.Comma = map[string]rune{".csv": ',', ".tsv": '\t'}[path.Ext(name)]
			records, err := reader.ReadAll()
			if err != nil || len(records) != strings.Count(text, "\n") {
				t.Errorf("%s has %d records: %v", name, len(records), err)
			}
			for _, field := range slices.Concat(records...) {
				if _, notNumber := strconv.ParseFloat(field, 64); notNumber != nil && strings.IndexAny(field, "=+-@") == 0 {
					t.Errorf("%s has the formula %q", name, field)
				}
			}
		}
	}
	if kinds := fmt.Sprint(slices.Sorted(maps.Keys(seen))); kinds != "[.csv .html .json .md .svg .tex .tsv]" {
		t.Errorf("checked only %s", kinds)
	}
}

// sameColumns checks that all rows, but what follows the last, have as many separators.
func sameColumns(t *testing.T, name string, rows []string, separator string) {
	t.Helper()
	for _, row := range rows[:len(rows)-1] {
		if strings.Count(row, separator) != strings.Count(rows[0], separator) {
			t.Errorf("%s has an uneven row: %s", name, row)
		}
	}
}

func TestALargeReportSaysWhatItLeavesOut(t *testing.T) {
	s := newStudy("", "t")
	for i := range 400 {
		s.score(0, s.system("a", "nmt", on("x", Other, i%20), on("y", Other, fmt.Sprint("y", i/20))), nil, float64(i))
	}
	got := files(t, s.Report)
	contains(t, got[Page], "Only 300 of 400 rows are shown.", "Only 40 of 400 systems, the best, are shown.", "Only 8 of 20 systems are shown.")
	contains(t, got["report/scores-t.csv"], `"a[x=19,y=y19]",399,`)
	contains(t, got["report/scores-t-bleu.svg"], "a[x=19,y=y19]")
}

func TestSmallTestSetsAreShownWholeAndTheOthersShareTheRest(t *testing.T) {
	large, small := &TestSet{Lines: 3000}, &TestSet{Lines: 10}
	ChooseLines(map[*TestSet]int64{large: 3 * sampleBytes, small: sampleBytes / 4}, []*TestSet{large, small})
	if lines := large.Sample.Lines; len(small.Sample.Lines) != 10 || len(lines) != 750 || lines[0] != 1 || lines[749] != 3000 {
		t.Errorf("got %v and %v", small.Sample.Lines, lines)
	}
}

func FuzzCurve(f *testing.F) {
	f.Add("epoch\tupdate\ttrain_loss\tdev_loss\n1\t10\t2.5\t\n2\t20\tNaN\t1e308\t7\n\n")
	f.Add("update\tdev_bleu\n1\t1e30\n1\t1.0000001e30")
	f.Fuzz(func(t *testing.T, text string) {
		r := &Report{Systems: []*System{{Curve: ParseCurve(strings.Split(text, "\n"))}}}
		if svg := files(t, r)["report/curves-all-systems.svg"]; strings.Contains(svg, "NaN") || strings.Contains(svg, "Inf") {
			t.Error(svg)
		}
	})
}
