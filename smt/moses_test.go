package smt

import (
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

func runMoses(t *testing.T, program, ini string, lines []string) []string {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		t.Skipf("%s is not on PATH", program)
	}
	nbest := filepath.Join(t.TempDir(), "nbest")
	cmd := exec.CommandContext(t.Context(), program, "-f", ini, "-threads", "1", "-search-algorithm", "1", "-cube-pruning-pop-limit", "300",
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

func TestMosesTranslatesAnExportedModelAlike(t *testing.T) {
	dir, lines := fullModel(t)
	ini, lines := exported(t, dir), tokenized(t, dir, lines)
	best := translateTokens(t, dir, lines)
	var known []string // Moses2 gives a copied word no link, and so other operations than Moses does
	for i, h := range best {
		if h.Copied == 0 {
			known = append(known, lines[i])
		}
	}
	for program, lines := range map[string][]string{"moses": lines, "moses2": known} {
		t.Run(program, func(t *testing.T) { checkTotals(t, translateTokens(t, dir, lines), runMoses(t, program, ini, lines)) })
	}
}

// TestOtherKindsOfModelTranslateAsInMoses rewrites an exported system with other reordering tables and sparse features.
func TestOtherKindsOfModelTranslateAsInMoses(t *testing.T) {
	if _, err := exec.LookPath("moses"); err != nil {
		t.Skip("moses is not on PATH")
	}
	dir, lines := fullModel(t)
	folder, lines := filepath.Dir(exported(t, dir)), tokenized(t, dir, lines)
	pairs, err := corpus.ReadLines(filepath.Join(folder, "phrase-table"))
	check(t, err)
	for kind, scores := range map[string]int{
		"wbe-mslr-bidirectional-fe": 8, "phrase-msd-backward-f": 3, "hier-msd-bidirectional-fe": 6, "wbe-monotonicity-forward-fe": 2,
		"hier-leftright-bidirectional-fe": 4, "wbe-leftright-bidirectional-fe": 4,
	} {
		var table, reordering []string
		for i, pair := range pairs {
			columns := strings.Split(pair, " ||| ")
			table = append(table, strings.Join(columns[:5], " ||| ")+" ||| "+[]string{"cb_1 1", "dom_x 1 cb_1 1", ""}[i%3]+" |||")
			if strings.HasSuffix(kind, "-f") {
				columns[1], i = "", len(columns[0])
			}
			line := strings.TrimSuffix(columns[0]+" ||| "+columns[1], " ||| ") + " |||"
			for k := range scores {
				line += " 0." + strconv.Itoa(1+(i*7+k*k*13)%89)
			}
			if i%11 != 0 {
				reordering = append(reordering, line)
			}
		}
		ini := strings.NewReplacer("DIR", folder, "KIND", kind, "COUNT", strconv.Itoa(scores),
			"WEIGHTS", strings.Join(text.Fields("0.03 0.09 0.05 0.02 0.08 0.01 0.06 0.04")[:scores], " ")).Replace(`[input-factors]
0
[mapping]
0 T 0
[distortion-limit]
4
[feature]
UnknownWordPenalty
WordPenalty
Distortion
PhraseLengthFeature name=PL
PhraseDictionaryMemory name=TM num-features=5 path=DIR/table input-factor=0 output-factor=0
LexicalReordering num-features=COUNT type=KIND-allff input-factor=0 output-factor=0 path=DIR/reordering
OpSequenceModel num-features=1 path=DIR/osm.arpa support-features=no
KENLM name=LM factor=0 path=DIR/lm.arpa
[weight]
WordPenalty0= -0.2
Distortion0= 0.02
TM= 0.05 0.02 0.1 0.02 0
LexicalReordering0= WEIGHTS
OpSequenceModel0= 0.05
LM= 0.1
PL_s1= 0.03
PL_2,2= 0.05
TM_cb_1= -0.07
TM_dom_x= 0.04`)
		for name, content := range map[string][]string{"table": table, "reordering": slices.Compact(reordering), "other.ini": {ini}} {
			check(t, corpus.WriteLines(filepath.Join(folder, name), content))
		}
		t.Run(kind, func(t *testing.T) {
			path := filepath.Join(folder, "other.ini")
			checkTotals(t, translateTokens(t, imported(t, path), lines), runMoses(t, "moses", path, lines))
		})
	}
}
