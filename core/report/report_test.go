package report

import (
	"strings"
	"testing"
)

func example() *Report {
	base := Variant{System: "smt"}
	row := Row{Variant: base, Test: "news", Metric: "bleu", Name: "BLEU", Score: 40, CI: &[2]float64{38.5, 41.5}, Signature: "nrefs:1", Baseline: &base}
	other := row
	other.Variant, other.Score, other.CI = Variant{System: "-日本", ParamText: "a=1\tb"}, 7.5, &[2]float64{7, 8}
	other.Delta, other.PValue, other.TunedOnTest = new(-32.5), new(0.001), true
	return &Report{Tests: []*TestSet{{Name: "news", Source: "de", Target: "en", Lines: 9,
		Entries: []*Entry{{&System{Variant: base}, []Row{row}}, {&System{Variant: other.Variant}, []Row{other}}, {System: &System{System: "unscored"}}}}}}
}

func TestTable(t *testing.T) {
	want := `news (de-en, 9 lines)   BLEU             Δ
smt                    40.00 ±1.50    base
-日本[a=1 b]            7.50 ±0.50  -32.50* tuned on this set
unscored                   -

±  95% confidence interval
Δ  difference to the baseline; * p < 0.05
BLEU|nrefs:1
`
	if got := example().Table(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestTSVKeepsTextAsTextAndNumbersAsNumbers(t *testing.T) {
	data, err := example().TSV()
	want := "\n'-日本\ta=1 b\tnews\tbleu\t7.5\t[7, 8]\t0.001\tnrefs:1\tBLEU\tfalse\tsmt\t-32.5\ttrue\t"
	if err != nil || !strings.Contains(string(data), want) {
		t.Errorf("got %s, %v", data, err)
	}
}

// files renders a report.
func files(t testing.TB, r *Report) map[string]string {
	t.Helper()
	rendered, err := r.Files()
	if err != nil {
		t.Fatal(err)
	}
	byPath := map[string]string{}
	for _, file := range rendered {
		if _, twice := byPath[file.Path]; twice {
			t.Errorf("two files are named %s", file.Path)
		}
		byPath[file.Path] = string(file.Data)
	}
	return byPath
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s is missing from:\n%.3000s", part, text)
		}
	}
}

func TestPage(t *testing.T) {
	contains(t, files(t, example())[Page], `class="n worse" data-value="-32.5" title="against smt">-32.50*`, "<b>40.00</b> <small>±1.50", "tuned on this set")
}

func TestPValuesStayOnTheirSideOfSignificance(t *testing.T) {
	for p, want := range map[float64]string{0.0001: "<0.001", 0.04995: "0.049", 0.05: "0.050"} {
		if got := pValue(p); got != want {
			t.Errorf("%v is shown as %s, want %s", p, got, want)
		}
	}
}

func TestManyMetricsGoIntoSeveralTables(t *testing.T) {
	r := example()
	for _, entry := range r.Tests[0].Entries[:2] {
		for metric := range strings.FieldsSeq("m1 m2 m3 m4 m5 m6") {
			row := entry.Rows[0]
			row.Metric, row.Name = metric, metric
			entry.Rows = append(entry.Rows, row)
		}
	}
	page, _, _ := strings.Cut(files(t, r)[Page], "<script")
	for heading, text := range map[string]string{"news (de-en": r.Table(), "<bdi>System</bdi>": page} {
		if strings.Count(text, heading) != 3 || strings.Count(text, "-32.50*") != 7 {
			t.Errorf("want 7 differences in 3 tables, got\n%s", text)
		}
	}
}

func TestExports(t *testing.T) {
	got := files(t, example())
	for extension, want := range map[string]string{
		"tex": `% \usepackage{booktabs}
\begin{tabular}{lrrr}
\toprule
System & BLEU & $\Delta$ BLEU & p \\
\midrule
smt & \textbf{40.00} $\pm$1.50 & base &  \\
-日本{[}a=1 b{]} (tuned on this set) & 7.50 $\pm$0.50 & $-$32.50{*} & 0.001 \\
unscored & - &  &  \\
\bottomrule
\end{tabular}
`, "md": `| System | BLEU | Δ BLEU | p |
| :-- | --: | --: | --: |
| smt | **40.00** ±1.50 | base |  |
| -日本\[a=1 b\] (tuned on this set) | 7.50 ±0.50 | -32.50\* | 0.001 |
| unscored | - |  |  |
`, "csv": "\ufeff" + `System,BLEU,BLEU low,BLEU high,Δ BLEU,p BLEU
smt,40,38.5,41.5,,
'-日本[a=1 b] (tuned on this set),7.5,7,8,-32.5,0.001
unscored,,,,,
`} {
		if got := got["report/scores-news."+extension]; got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}
