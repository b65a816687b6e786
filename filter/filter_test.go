package filter

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cespare/xxhash/v2"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/selection"
	"github.com/tandem-mt/tandem/core/synthetic"
	"github.com/tandem-mt/tandem/filter/noise"
)

func generated(t *testing.T, name string, n int) []corpus.Pair {
	pairs, err := synthetic.Generate(name)
	if err != nil {
		t.Fatal(err)
	}
	return pairs[:n:n]
}

func saved(t *testing.T, pairs []corpus.Pair) corpus.Parallel {
	dir := t.TempDir()
	files := corpus.Parallel{Source: filepath.Join(dir, "source"), Target: filepath.Join(dir, "target")}
	for side, path := range []string{files.Source, files.Target} {
		if err := corpus.WriteLines(path, linesOf(pairs, side)); err != nil {
			t.Fatal(err)
		}
	}
	return files
}

func newJob(t *testing.T, pairs []corpus.Pair) Job {
	return Job{Corpus: saved(t, pairs), SourceLang: "de", TargetLang: "en", Threads: 1}
}

// outcomes returns the reason for each pair, or "" if it is kept, and the scores file.
func outcomes(t *testing.T, kind Kind, job Job) (reasons []string, file string) {
	path := filepath.Join(t.TempDir(), "scores")
	if err := Score(t.Context(), kind, job, path); err != nil {
		t.Fatal(err)
	}
	for row, err := range selection.Rows(path) {
		if err != nil {
			t.Fatal(err)
		}
		if row.Reason == "" && row.Score < 0.5 {
			row.Reason = row.Suspect
		}
		reasons = append(reasons, row.Reason)
	}
	content, _ := os.ReadFile(path)
	return reasons, string(content)
}

func shareOf(reasons []string, wanted ...string) (share float64) {
	for _, reason := range reasons {
		share += indicator(slices.Contains(wanted, reason)) / float64(len(reasons))
	}
	return share
}

// cipher makes another language of a line, word by word.
func cipher(line string, first rune, letters, length uint64, space string) string {
	var words []string
	for word := range strings.FieldsSeq(strings.ToLower(line)) {
		var runes []rune
		for key := xxhash.Sum64String(strings.Trim(word, ".,?!")); len(runes) < int(length); key /= letters {
			runes = append(runes, first+rune(key%letters))
		}
		words = append(words, string(runes))
	}
	return strings.Join(words, space)
}

func TestHalfNoise(t *testing.T) {
	const n, part = 600, 120
	clean := generated(t, "train", n)
	random := rand.New(rand.NewPCG(1, 1))
	var pairs []corpus.Pair // the noise comes first, and shares its sides with clean pairs
	kinds := []string{Misaligned, Misordered, Untranslated, ThirdLanguage, BothTarget}
	for i, p := range clean {
		switch other := clean[(i+7)%n]; kinds[i/part] {
		case Misaligned:
			p.Target = other.Target
		case Misordered:
			p.Target, _ = noise.Misorder(p.Target, random)
		case Untranslated:
			p.Target = p.Source
		case ThirdLanguage:
			p.Source = cipher(p.Source, 'а', 32, 5, " ")
		case BothTarget:
			p.Source = other.Target
		}
		pairs = append(pairs, p)
	}
	job := newJob(t, append(pairs, clean...))
	reasons, file := outcomes(t, Default{}, job)
	for i, kind := range kinds {
		if got := shareOf(reasons[i*part:][:part], kind, BadRatio); got < 0.9 {
			t.Errorf("found %.2f of the %s pairs", got, kind)
		}
	}
	if kept := shareOf(reasons[n:], ""); kept < 0.95 {
		t.Errorf("kept %.2f of the clean pairs", kept)
	}

	job.Threads = 3
	if _, again := outcomes(t, Default{}, job); again != file {
		t.Error("the scores depend on the threads")
	}
	audit, err := Default{}.Audit(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range audit.Categories {
		if slices.Contains(kinds, c.Name) && (math.Abs(c.Share-0.1) > 0.03 || len(c.Examples) != auditExamples) {
			t.Errorf("the audit gives %s a share of %.2f and %d examples", c.Name, c.Share, len(c.Examples))
		}
	}
}

func TestScriptsWithoutSpaces(t *testing.T) {
	const n = 500
	for lang, respell := range map[string]func(string) string{
		"zh": func(line string) string { return cipher(line, '一', 3000, 2, "") },
		"th": func(line string) string { return cipher(line, 'ก', 40, 4, "") },
	} {
		pairs := generated(t, "train", n)
		for i := range n {
			pairs[i].Source = respell(pairs[i].Source)
		}
		for i := range n / 2 {
			pairs = append(pairs, corpus.Pair{Source: pairs[i].Source, Target: pairs[n-1-i].Target})
		}
		job := newJob(t, pairs)
		job.SourceLang = lang
		reasons, _ := outcomes(t, Default{}, job)
		if kept, missed := shareOf(reasons[:n], ""), shareOf(reasons[n:], ""); kept < 0.9 || missed > 0.15 {
			t.Errorf("%s: kept %.2f of the clean pairs and %.2f of the misaligned", lang, kept, missed)
		}
	}
}

func TestCleanCorporaOfAnySize(t *testing.T) {
	for _, n := range []int{0, 1, 2, 10, 60, 300} {
		if reasons, _ := outcomes(t, Default{}, newJob(t, generated(t, "train", n))); len(reasons) != n || n > 0 && shareOf(reasons, "") < 0.95 {
			t.Errorf("%d pairs: %q", n, reasons)
		}
	}
}

// A model that had learned from a pair would find its rare words well translated.
func TestNoPairIsMemorised(t *testing.T) {
	pairs := generated(t, "train", 400)
	var planted []corpus.Pair
	for i := range 10 {
		words := cipher(fmt.Sprintf("a%d b%[1]d c%[1]d", i), 'a', 26, 6, " ")
		planted = append(planted, corpus.Pair{Source: words, Target: cipher(words, 'a', 26, 6, " ")})
	}
	for _, p := range planted {
		for i := range 20 {
			pairs = append(pairs, corpus.Pair{Source: p.Source + strings.Repeat("!", i), Target: p.Target})
		}
	}
	lexicons, err := learnLexicons(t.Context(), newJob(t, nil), pairs)
	if err != nil {
		t.Fatal(err)
	}
	var p pair
	for _, raw := range planted {
		p.parse(raw)
		own, reader := p[source].fold(len(lexicons.folds)), lexicons.newReader(1)
		const gain = 0 // the first feature
		if x := reader.appendFeatures(nil, &p, own); x[gain] != 0 || reader.appendFeatures(nil, &p, (own+1)%len(lexicons.folds))[gain] == 0 {
			t.Errorf("its own fold's lexicon knows %v, or another does not", raw)
		}
	}
}

func TestRules(t *testing.T) {
	test := saved(t, []corpus.Pair{{Source: "Ein Test, 1.", Target: "..."}})
	for _, c := range []struct {
		kind  Kind
		lines string // source | target | reason
	}{
		{Length{Min: 2, Max: 3}, "a b|c d|\n |c d|empty\na|c d|too-short\na b|c d e f|too-long\n你好吗|c d|"},
		{DefaultRatio(), "ein Hund|a dog|\nzwei Katzen|two cats|\nja|yes, and a good deal more than that besides|ratio"},
		{DefaultOverlap(), "Ein Hund.|ein hund|untranslated\nTom mag Paris|Tom likes Paris|\n|1|"},
		{DefaultMarkup(), "ein <b>ganz großer</b> Hund|a <B>very large</B> dog|\nein <b>ganz großer</b> Hund|a dog|markup\n<p><br/></p>|text|non-linguistic\n" +
			"if (a) { b = c; }|text|non-linguistic\nwenn a < b &amp; c|if a < b & c|\n12 34|56|non-linguistic\nab {{ n }} bis {max}|from {{ n }} to {max}|"},
		{Numbers{}, "1.000 am 03.|1,000 on the 3rd|\nzwei|2|\n5 mg|50 mg|numbers\n٣ و ४२|3 and 42|"},
		{Numbers{Strict: true}, "zwei|2|numbers"},
		{DefaultScript(), "ein Hund|a dog|\nодна собака Rex|a dog|script"},
		{Script{Source: []string{"Cyrillic"}, Min: 0.5}, "ein Hund|a dog|script\nодна собака Rex|a dog|"},
		{DefaultDuplicates(), "a b|c|\nA, b!|c|near-duplicate\na b|c|duplicate\nA, b!|c|duplicate\na b|d|\nc|a b|\na b 1|c 1|"},
		{Duplicates{Near: true}, "a 1|c 1|\na 2|c 2|near-duplicate"},
		{Duplicates{}, "a b|c|\nA b|c|\na b|c|duplicate"},
		{TestOverlap{[]string{test.Source, test.Target}}, "ein test 1|x|test-overlap\nTest ein 1|x|\n...|...|"},
		{Language{}, "Der kleine Hund läuft über die Straße und bellt.|The little dog runs across the street and barks.|\n" +
			"Un homme en chemise bleue est assis sur le banc de la ville.|A man in a blue shirt is sitting on the bench.|third-language"},
	} {
		var pairs []corpus.Pair
		var want []string
		for line := range strings.SplitSeq(c.lines, "\n") {
			fields := strings.Split(line, "|")
			pairs, want = append(pairs, corpus.Pair{Source: fields[0], Target: fields[1]}), append(want, fields[2])
		}
		if got, _ := outcomes(t, c.kind, newJob(t, pairs)); !slices.Equal(got, want) {
			t.Errorf("%T%+v: got %q, want %q", c.kind, c.kind, got, want)
		}
	}
}

func TestAnyCodeOfALanguageHasItsStems(t *testing.T) {
	for code, want := range map[string]string{"de": "haus", "deu": "haus", "de_AT": "haus", "DE": "haus", "source": "häuse"} {
		if got := newStems(code).of(&token{text: "Häuser"}); got != want {
			t.Errorf("%s: got %q, want %q", code, got, want)
		}
	}
}

func TestSwappedSides(t *testing.T) {
	job := newJob(t, generated(t, "train", 200))
	job.SourceLang, job.TargetLang = job.TargetLang, job.SourceLang
	if reasons, _ := outcomes(t, Default{}, job); shareOf(reasons, "") > 0.1 || shareOf(reasons, Swapped) < 0.8 {
		t.Errorf("reasons %q", reasons)
	}
}

func TestMooreLewis(t *testing.T) {
	var domains []string
	for _, name := range synthetic.Names() {
		if strings.Contains(name, "train") && name != "train" {
			domains = append(domains, name)
		}
	}
	inside := generated(t, domains[0], 600)
	kind := DefaultMooreLewis()
	kind.Domain.Target = saved(t, inside[200:]).Target
	reasons, _ := outcomes(t, kind, newJob(t, append(inside[:200:200], generated(t, domains[1], 400)...)))
	if kept, strays := shareOf(reasons[:200], ""), shareOf(reasons[200:], ""); kept < 0.6 || strays > 0.1 {
		t.Errorf("kept %.2f of the domain and %.2f of the other", kept, strays)
	}
}

func TestDualCrossEntropy(t *testing.T) {
	byTarget := func() (CrossEntropies, error) {
		return func(_ context.Context, pairs []corpus.Pair) (entropies []float64, _ error) {
			for _, p := range pairs {
				entropies = append(entropies, map[string]float64{"one": 1, "three": 3, "long": math.Inf(1)}[p.Target])
			}
			return entropies, nil
		}, nil
	}
	_, file := outcomes(t, DualCrossEntropy{2, byTarget, byTarget}, newJob(t, []corpus.Pair{{Source: "one", Target: "three"}, {Source: "long", Target: "one"}}))
	if want := "0.25\t\tmisaligned\t3\t1\n0\ttoo-long\t\t0\t0\n"; !strings.HasSuffix(file, want) { // |3-1| + (3+1)/2 = 4
		t.Errorf("got %q, want %q", file, want)
	}
}

func TestMixedShare(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, share := range []float64{0, 0.1, 0.5} {
		var mixture, component []float64
		for i := range 4000 {
			mixture, component = append(mixture, random.NormFloat64()+4*indicator(float64(i) < 4000*share)), append(component, random.NormFloat64()+4)
		}
		slices.Sort(mixture)
		if got := mixedShare(mixture, component, []float64{0.1, 0.5, 0.9}); math.Abs(got-share) > 0.04 {
			t.Errorf("got %.3f, want %g", got, share)
		}
	}
}

func TestUsersTextStaysText(t *testing.T) {
	job := newJob(t, []corpus.Pair{{Source: "<script>alert(1)</script>\x1b[2J", Target: "שלום"}})
	audit, err := Default{}.Audit(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	var page, text strings.Builder
	if err := audit.WriteHTML(&page); err != nil || strings.Contains(page.String(), "<script") || !strings.Contains(page.String(), `dir="auto" lang="en">שלום`) {
		t.Errorf("%v: %s", err, page.String())
	}
	if err := audit.WriteText(&text, 1); err != nil || strings.Contains(text.String(), "\x1b") || !strings.Contains(text.String(), "alert") {
		t.Errorf("%v: %q", err, text.String())
	}
}

func FuzzSentence(f *testing.F) {
	f.Add("Ein <b>Hund</b> &amp; 1.000,5 สวัสดี 你好 \u200f<!", "<")
	f.Fuzz(func(t *testing.T, a, b string) {
		var s, shuffled sentence
		s.parse(a + b)
		if s.letters > s.characters || slices.ContainsFunc(s.tokens, func(t token) bool { return t.text == "" }) {
			t.Errorf("%+v", s)
		}
		if s.parse(a + " " + b); len(a+b) < maxTokens && !strings.ContainsAny(a+b, "<{") {
			if shuffled.parse(b + " " + a); shuffled.wordBag != s.wordBag {
				t.Error("the order of the words changes the fold")
			}
		}
	})
}

func ExampleScore() {
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)
	files := corpus.Parallel{Source: filepath.Join(dir, "crawl.de"), Target: filepath.Join(dir, "crawl.en")}
	_ = corpus.WriteLines(files.Source, []string{"Ein Hund läuft.", "Alle Rechte vorbehalten."})
	_ = corpus.WriteLines(files.Target, []string{"A dog runs.", "Alle Rechte vorbehalten."})

	scores := filepath.Join(dir, "scores.tsv")
	if err := Score(context.Background(), Default{}, Job{Corpus: files, SourceLang: "de", TargetLang: "en"}, scores); err != nil {
		fmt.Println(err)
	}
	for row, err := range selection.Rows(scores) {
		if err != nil {
			fmt.Println(err)
			return
		}
		fmt.Printf("%v %q\n", row.Score >= 0.5, row.Reason)
	}
	// Output:
	// true ""
	// false "untranslated"
}
