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
		Entries: []*Entry{{Label: "smt", Rows: []Row{row}}, {Label: other.Label(), Rows: []Row{other}}, {Label: "unscored"}}}}}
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

func TestPage(t *testing.T) {
	page, err := example().HTML()
	for _, want := range []string{`style="width: 80%"`, `style="left: 77%; width: 6%"`, `class="number worse" title="against smt">-32.50*`, "tuned on this set"} {
		if err != nil || !strings.Contains(string(page), want) {
			t.Errorf("%s is missing (error %v)", want, err)
		}
	}
}

func TestPageShowsPValuesOnTheirSideOfSignificance(t *testing.T) {
	for p, want := range map[float64]string{0.0001: ">&lt;0.001<", 0.04995: ">0.049<", 0.05: ">0.050<"} {
		r := example()
		r.Tests[0].Entries[1].Rows[0].PValue = &p
		if page, err := r.HTML(); err != nil || !strings.Contains(string(page), want) {
			t.Errorf("%s is missing (error %v)", want, err)
		}
	}
}

func TestManyMetricsGoIntoSeveralTables(t *testing.T) {
	r := example()
	for _, entry := range r.Tests[0].Entries[:2] {
		for _, metric := range strings.Fields("m1 m2 m3 m4 m5 m6") {
			row := entry.Rows[0]
			row.Metric, row.Name = metric, metric
			entry.Rows = append(entry.Rows, row)
		}
	}
	page, err := r.HTML()
	if err != nil {
		t.Fatal(err)
	}
	for heading, text := range map[string]string{"news (de-en": r.Table(), "<th>System</th>": string(page)} {
		if strings.Count(text, heading) != 3 || strings.Count(text, "-32.50*") != 7 {
			t.Errorf("want 7 differences in 3 tables, got\n%s", text)
		}
	}
}
