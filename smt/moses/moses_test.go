package moses

import (
	"bytes"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/core/tempfile"
	"github.com/tandem-mt/tandem/smt/phrase"
)

const (
	ini = `# a comment
[distortion-limit]
4
[feature]
UnknownWordPenalty
PhraseDictionaryMemory name=TM num-features=2 path=table table-limit=7
LexicalReordering type=wbe-monotonicity-backward-fe-allff num-features=2 path=reordering
KENLM path=lm # no ARPA file is read here
PhraseLengthFeature name=PL
[weight-file]
sparse
[weight]
TM= 0.1 0.2
LexicalReordering0= 0.3 0.4
KENLM0= 0.5
`
	table = `b ||| y ||| 1 1
a &apos;s ||| z ||| 0.5 0 ||| 0-0 1-0 0-0 ||| 4 3 1e+00 ||| dom_x 1 cb_1 1 ||| {{Tree [X]}}
a &apos;s ||| y ||| 1 0.25 ||| ||| |||
`
	reordering = "c ||| y ||| 1 1\na &apos;s ||| y ||| 0.25 0.5\n"
)

// system writes the example's files, with some replaced, and returns the path of its moses.ini.
func system(t testing.TB, changed map[string]string) string {
	dir, files := t.TempDir(), map[string]string{"moses.ini": ini, "table": table, "reordering": reordering, "lm.gz": "", "sparse": "TM_cb_1 0.6\nPL_1,2 0.7"}
	maps.Copy(files, changed)
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(dir, "moses.ini")
}

func convert(t testing.TB, path string) (*phrase.Table, error) {
	config, err := ReadConfig(path)
	if err != nil {
		return nil, err
	}
	if err := tempfile.Replace(path+".bin", func(w io.Writer) error { return ConvertTables(t.Context(), w, config, "", 1) }); err != nil {
		return nil, err
	}
	table, err := phrase.Open(path + ".bin")
	if err != nil {
		t.Fatalf("a converted table does not open: %v", err)
	}
	t.Cleanup(func() { table.Close() })
	return table, nil
}

func TestConfig(t *testing.T) {
	c, err := ReadConfig(system(t, nil))
	if err != nil {
		t.Fatal(err)
	}
	r := c.Reorderings[0]
	if c.DistortionLimit != 4 || c.TableLimit != 7 || c.Indicators["cb_1"] != 0.6 || c.PhraseLength["1,2"] != 0.7 ||
		filepath.Base(c.LanguageModels[0].Path) != "lm.gz" || !slices.Equal(r.Type.Spread(nil, r.Weights), []float32{0.3, 0.4, 0.4, 0, 0, 0}) {
		t.Errorf("got %+v", c)
	}
}

func TestTablesAreJoinedHoweverTheyWereSaved(t *testing.T) {
	windows := func(s string) string {
		return "\uFEFF\r\n" + strings.ReplaceAll(strings.TrimSpace(s), "\n", " \r\n\r\n")
	}
	for _, changed := range []map[string]string{nil, {"moses.ini": windows(ini), "table": windows(table), "reordering": windows(reordering)}} {
		got, err := convert(t, system(t, changed))
		if err != nil {
			t.Fatal(err)
		}
		var out bytes.Buffer
		err = WritePhraseTable(t.Context(), &out, got, func(_ []int32, e *phrase.Entry) float32 { return float32(e.Domains) })
		if err != nil || WriteReorderingTable(t.Context(), &out, got, 0) != nil {
			t.Fatal("writing failed", err)
		}
		const want = `b ||| y ||| 1 1 1 ||| ||| 0 0 0 ||| |||
a &apos;s ||| z ||| 0.499999999 3.72007598e-44 20.085536923187668 ||| 0-0 1-0 ||| 4 1 1 ||| |||
a &apos;s ||| y ||| 1 0.249999999 1 ||| ||| 0 1 0 ||| |||
b ||| y ||| 1 1 1 1 1 1
a &apos;s ||| z ||| 1 1 1 1 1 1
a &apos;s ||| y ||| 0.249999999 0.499999999 0.499999999 1 1 1
`
		if _, plain := got.Source.ID("'s"); out.String() != want || !plain || !slices.Equal(got.Domains, []string{"dom_x", "cb_1"}) {
			t.Errorf("got the domains %q and\n%s", got.Domains, &out)
		}
	}
}

func TestRefusalsNameTheCauseAndTheLine(t *testing.T) {
	for _, c := range [][4]string{
		{"moses.ini", "# a comment", "a ||| b", "moses.ini:1: not a moses.ini"},
		{"moses.ini", "[weight]", "[drop-unknown]\n[weight]", "moses.ini:12: Tandem lacks the option [drop-unknown]"},
		{"moses.ini", "[weight]", "[mapping]\n0 T 0\n1 T 1\n[weight]", "the option [mapping]"},
		{"moses.ini", "PhraseLengthFeature", "TargetWordInsertionFeature", "moses.ini:9: Tandem lacks the feature TargetWordInsertionFeature"},
		{"moses.ini", "PhraseDictionaryMemory", "ProbingPT", "lacks the feature ProbingPT"},
		{"moses.ini", "path=lm", "path=lm factor=1", "moses.ini:8: Tandem lacks factors"},
		{"moses.ini", "path=lm", "path=lm oov-feature=1", "the option oov-feature of KENLM"},
		{"moses.ini", "path=lm", "path=gone", "gone"},
		{"moses.ini", "allff", "collapseff", `"collapseff"`},
		{"moses.ini", "0.1 0.2", "0.1", "moses.ini:13: TM has 1 weights, but needs 2"},
		{"moses.ini", "0.5", "nan", "moses.ini:15:"},
		{"moses.ini", "KENLM0= 0.5", "", "no line for KENLM0"},
		{"moses.ini", "0.5", "0.5\nUnknownWordPenalty0= 0", "other than 1"},
		{"moses.ini", "0.5", "0.5\nWT_a~b= 1", "moses.ini:16: WT_a~b is the weight of nothing"},
		{"table", "1 1\n", "1\n", "table:1: the line has 1 scores"},
		{"table", "0.25", "-1", "table:3: the score"},
		{"table", "1-0", "1-1", `table:2: "1-1" is not a link`},
		{"table", "dom_x 1", "dom_x 0.5", "dom_x"},
		{"table", "b |||", "b|NN |||", "factors"},
		{"table", "b |||", strings.Repeat("b ", 17) + "|||", "limit of 16"},
		{"table", table, "\n", "empty"},
		{"reordering", "1 1", "1 1 1", "reordering:1: the line has 3 scores"},
	} {
		content := map[string]string{"moses.ini": ini, "table": table, "reordering": reordering}[c[0]]
		_, err := convert(t, system(t, map[string]string{c[0]: strings.Replace(content, c[1], c[2], 1)}))
		if err == nil || !strings.Contains(err.Error(), c[3]) {
			t.Errorf("%q: got %v, want %q", c[2], err, c[3])
		}
	}
}

func FuzzSystem(f *testing.F) {
	f.Add(ini, table, reordering)
	f.Fuzz(func(t *testing.T, ini, table, reordering string) {
		if strings.ContainsAny(ini, `/\`) {
			t.Skip("a path could leave the test's folder")
		}
		converted, err := convert(t, system(t, map[string]string{"moses.ini": ini, "table": table, "reordering": reordering}))
		if err == nil {
			if err := WritePhraseTable(t.Context(), io.Discard, converted, nil); err != nil {
				t.Error(err)
			}
		}
	})
}
