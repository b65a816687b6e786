package smt

import (
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/text"
	"github.com/tandem-mt/tandem/internal/fixture"
)

func imported(t *testing.T, ini string) string {
	t.Helper()
	dir := t.TempDir()
	_, err := ImportMoses(t.Context(), dir, ini, Languages{}, Run{})
	check(t, err)
	return dir
}

func exported(t *testing.T, model string) string {
	t.Helper()
	dir := t.TempDir()
	check(t, ExportMoses(t.Context(), dir, dir, model, Run{}))
	return filepath.Join(dir, "moses.ini")
}

func translateTokens(t *testing.T, dir string, lines []string) (best []Hypothesis) {
	t.Helper()
	m, err := Open(dir)
	check(t, err)
	defer m.Close()
	o := DefaultDecodeOptions()
	o.Tokenized, o.Walls = true, "none"
	lists, err := m.Translate(t.Context(), lines, o)
	check(t, err)
	for _, list := range lists {
		best = append(best, list[0])
	}
	return best
}

// checkTotals compares translations with Moses's n-best list of one line each.
func checkTotals(t *testing.T, best []Hypothesis, nbest []string) {
	t.Helper()
	same := 0
	for i, h := range best {
		columns := strings.Split(nbest[i], "|||")
		want, err := strconv.ParseFloat(strings.TrimSpace(columns[3]), 64)
		check(t, err)
		if h.Score < want-0.002 {
			t.Errorf("got %q with %g, but Moses has %s", h.Text, h.Score, nbest[i])
		} else if h.Score < want+0.002 && h.Text == strings.TrimSpace(columns[1]) {
			same++
		}
	}
	if 10*same < 9*len(best) || same < 10 {
		t.Errorf("only %d of %d translations and totals are Moses's", same, len(best))
	}
}

func TestImportedReferenceTranslatesAsMoses(t *testing.T) {
	read := func(name string) []string {
		lines, err := corpus.ReadLines(fixture.Shared(t, "reference/smt/decode/"+name))
		check(t, err)
		return lines
	}
	dir := imported(t, fixture.Shared(t, "reference/smt/decode/moses.ini"))
	checkTotals(t, translateTokens(t, dir, read("input.de.gz")[:40]), read("cube10000.nbest.gz"))
	if got := translate(t, dir, 1, 1, `Ein Mann sieht etwas.`)[0][0]; got.Copied > 1 || !strings.HasPrefix(got.Text, "A man ") {
		t.Errorf("raw text gave %+v", got)
	}
}

// fullModel has every kind of feature, none of weight 0, and words that Moses escapes.
func fullModel(t *testing.T) (dir string, lines []string) {
	pairs := sample(t, "train", 300)
	for i := range 20 {
		pairs[i].Source, pairs[i].Target = pairs[i].Source+` "[ & <s> ||| &amp; ]"`, pairs[i].Target+` "[ & <s> ||| &amp; ]"`
	}
	dir = t.TempDir()
	data := Data{Languages: germanEnglish, Train: write(t, pairs[:200]), MoreTrain: []corpus.Parallel{write(t, pairs[200:])}}
	data.Monolingual = []string{data.MoreTrain[0].Target}
	check(t, Train(t.Context(), dir, data, quick(), Run{}))
	s, err := readSettings(dir)
	check(t, err)
	for name, weight := range s.Weights {
		*weight += 0.003 * float32(len(name)+int(name[len(name)-1])%7-8) / 4
	}
	check(t, s.write(dir))
	lines, _ = sides(slices.Concat(sample(t, "dev", 20), pairs[17:25]))
	return dir, append(lines, "Zzyzx und Qwertz")
}

func TestExportAndImportChangeNoTranslation(t *testing.T) {
	dir, lines := fullModel(t)
	ini := exported(t, dir)
	moved := filepath.Join(t.TempDir(), "moved")
	check(t, os.Rename(filepath.Dir(ini), moved))
	again := imported(t, filepath.Join(moved, "moses.ini"))
	want, got := translate(t, dir, 1, 0, lines...), translate(t, again, 1, 0, lines...)
	for i := range want {
		if got[i][0].Text != want[i][0].Text || math.Abs(got[i][0].Score-want[i][0].Score) > 1e-3 {
			t.Errorf("got %v, want %v", got[i], want[i])
		}
	}
	first, second := files(t, moved), files(t, filepath.Dir(exported(t, again)))
	for name, content := range first {
		if name != "moses.ini" && name != settingsFile && !slices.Equal(slices.Sorted(strings.Lines(content)), slices.Sorted(strings.Lines(second[name]))) {
			t.Errorf("%s is not the same after a second export", name)
		}
	}
	if !strings.Contains(first["phrase-table"], "&#124;&#124;&#124; |||") || !strings.Contains(first["lm.arpa"], "&lt;s&gt;") {
		t.Error("the files lack Moses's escapes")
	}
}

func needMoses2(t *testing.T) {
	if _, err := exec.LookPath("moses2"); err != nil {
		t.Skip("moses2 is not on PATH")
	}
}

func runMoses2(t *testing.T, ini string, lines []string) []string {
	t.Helper()
	nbest := filepath.Join(t.TempDir(), "nbest")
	cmd := exec.CommandContext(t.Context(), "moses2", "-f", ini, "-threads", "1", "-search-algorithm", "1", "-cube-pruning-pop-limit", "300",
		"-n-best-list", nbest, "1")
	cmd.Stdin = strings.NewReader(strings.Join(lines, "\n") + "\n")
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output[max(0, len(output)-2000):])
	}
	list, err := corpus.ReadLines(nbest)
	check(t, err)
	// Moses2 lists two translations when it is asked for one.
	return slices.CompactFunc(list, func(a, b string) bool { return text.Fields(a)[0] == text.Fields(b)[0] })
}

func tokenized(t *testing.T, dir string, lines []string) (out []string) {
	m, err := Open(dir)
	check(t, err)
	defer m.Close()
	for _, line := range lines {
		out = append(out, m.Tokenized(line))
	}
	return out
}

func TestMoses2TranslatesAnExportedModelAlike(t *testing.T) {
	needMoses2(t)
	dir, lines := fullModel(t)
	lines = tokenized(t, dir, lines)
	var known []string // Moses2 gives a copied word no link, and so other operations than Moses does
	for i, h := range translateTokens(t, dir, lines) {
		if h.Copied == 0 {
			known = append(known, lines[i])
		}
	}
	checkTotals(t, translateTokens(t, dir, known), runMoses2(t, exported(t, dir), known))
}

func TestOtherReorderingTablesScoreAsInMoses2(t *testing.T) {
	needMoses2(t)
	dir, lines := fullModel(t)
	folder, lines := filepath.Dir(exported(t, dir)), tokenized(t, dir, lines)
	pairs, err := corpus.ReadLines(filepath.Join(folder, "phrase-table"))
	check(t, err)
	for kind, scores := range map[string]int{
		"wbe-mslr-bidirectional-fe": 8, "phrase-msd-backward-fe": 3, "hier-msd-bidirectional-fe": 6, "wbe-monotonicity-forward-fe": 2,
		"hier-leftright-bidirectional-fe": 4, "wbe-leftright-bidirectional-fe": 4, "hier-monotonicity-bidirectional-fe": 4,
	} {
		var reordering []string
		for i, pair := range pairs {
			line := strings.Join(strings.Split(pair, " ||| ")[:2], " ||| ") + " |||"
			for k := range scores {
				line += fmt.Sprintf(" 0.%02d", 1+(i*7+k*k*13)%89)
			}
			if i%11 != 0 {
				reordering = append(reordering, line)
			}
		}
		ini := fmt.Sprintf(`[input-factors]
0
[mapping]
0 T 0
[distortion-limit]
4
[feature]
UnknownWordPenalty
WordPenalty
Distortion
PhraseDictionaryMemory name=TM num-features=5 path=%s/phrase-table input-factor=0 output-factor=0
LexicalReordering num-features=%d type=%s-allff input-factor=0 output-factor=0 path=%[1]s/reordering
KENLM name=LM factor=0 path=%[1]s/lm.arpa
[weight]
UnknownWordPenalty0= 1
WordPenalty0= -0.2
Distortion0= 0.02
TM= 0.05 0.02 0.1 0.02 0
LM= 0.1
LexicalReordering0= %[4]s`, folder, scores, kind, "0.03 0.09 0.05 0.02 0.08 0.01 0.06 0.04"[:5*scores-1])
		path := filepath.Join(folder, "other.ini")
		check(t, errors.Join(corpus.WriteLines(filepath.Join(folder, "reordering"), reordering), corpus.WriteLines(path, strings.Split(ini, "\n"))))
		t.Run(kind, func(t *testing.T) {
			checkTotals(t, translateTokens(t, imported(t, path), lines), runMoses2(t, path, lines))
		})
	}
}

// mosesFolder writes files by name, and returns the path of the moses.ini among them.
func mosesFolder(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, content := range files {
		check(t, corpus.WriteLines(filepath.Join(dir, name), strings.Split(content, "\n")))
	}
	return filepath.Join(dir, "moses.ini")
}

const plainIni = `[distortion-limit]
0
[feature]
PhraseDictionaryMemory name=TM num-features=1 path=table
KENLM name=LM path=lm
[weight]
TM= 1
LM= 1`

func TestBinaryLanguageModelIsRefusedBeforeTheTableIsRead(t *testing.T) {
	ini := mosesFolder(t, map[string]string{"moses.ini": plainIni, "table": "no table", "lm": "mmap lm http://kheafield.com/code format version 5"})
	if _, err := ImportMoses(t.Context(), t.TempDir(), ini, Languages{}, Run{}); err == nil || !strings.Contains(err.Error(), "KenLM's binary format") {
		t.Errorf("got %v", err)
	}
}

func TestUnescapedSystemStaysSoThroughAnExport(t *testing.T) {
	dir := imported(t, mosesFolder(t, map[string]string{
		"moses.ini": plainIni, "table": "a ||| 's ||| 1", "lm": "\\data\\\nngram 1=3\n\\1-grams:\n0 <s>\n0 </s>\n0 's\n\\end\\",
	}))
	for _, model := range []string{dir, imported(t, exported(t, dir))} {
		if got := translateTokens(t, model, []string{"a"})[0].Text; got != "'s" {
			t.Errorf("got %q", got)
		}
	}
}

func TestImportedSparseWeightsAndSourceOnlyReordering(t *testing.T) {
	ini := mosesFolder(t, map[string]string{
		"table":      "a b ||| x ||| 1 ||| ||| ||| cb_1 1 dom_y 1\nc ||| x x x ||| 1 ||| ||| ||| dom_y 1 unweighted 1",
		"reordering": "a b ||| 0.5 0.25 0.25\nc ||| 0.125 0.5 0.5",
		"arpa":       "\\data\\\nngram 1=3\n\\1-grams:\n0 <s>\n0 </s>\n0 x\n\\end\\",
		"moses.ini": `[distortion-limit]
0
[feature]
PhraseDictionaryMemory name=TM num-features=1 path=table
LexicalReordering name=R type=msd-backward-f path=reordering
KENLM name=LM path=arpa
PhraseLengthFeature name=PL
[weight]
TM= 1
R= 1 0 0
LM= 1
TM_cb_1= 1
TM_dom_y= 10
PL_s1= 100
PL_t1= 200
PL_2,1= 400
PL_t2= 5000`,
	})
	got := translateTokens(t, imported(t, ini), []string{"a b c"})[0]
	if want := 721 + math.Log(0.5*0.125); math.Abs(got.Score-want) > 1e-3 {
		t.Errorf("got %+v, want the score %g", got, want)
	}
}
