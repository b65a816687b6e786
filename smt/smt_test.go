package smt

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/synthetic"
	"github.com/tandem-mt/tandem/core/text"
	"github.com/tandem-mt/tandem/eval"
)

var germanEnglish = Languages{"de", "en"}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

func sample(t *testing.T, name string, n int) []corpus.Pair {
	pairs, err := synthetic.Generate(name)
	check(t, err)
	return pairs[:n]
}

func sides(pairs []corpus.Pair) (source, target []string) {
	for _, p := range pairs {
		source, target = append(source, p.Source), append(target, p.Target)
	}
	return source, target
}

func write(t *testing.T, pairs []corpus.Pair) corpus.Parallel {
	dir := t.TempDir()
	files := corpus.Parallel{Source: filepath.Join(dir, "text.de"), Target: filepath.Join(dir, "text.en")}
	source, target := sides(pairs)
	check(t, errors.Join(corpus.WriteLines(files.Source, source), corpus.WriteLines(files.Target, target)))
	return files
}

func quick() Options {
	o := DefaultOptions()
	o.Tune.Iterations, o.Tune.Beam, o.Tune.NBest, o.Tune.Epochs = 3, 20, 30, 10
	return o
}

func train(t *testing.T, pairs, dev []corpus.Pair, o Options, run Run) string {
	t.Helper()
	dir, data := filepath.Join(t.TempDir(), "model"), Data{Languages: germanEnglish, Train: write(t, pairs)}
	if dev != nil {
		data.Dev = write(t, dev)
	}
	check(t, Train(t.Context(), dir, data, o, run))
	return dir
}

func translate(t *testing.T, dir string, nbest, threads int, lines ...string) [][]Hypothesis {
	t.Helper()
	m, err := Open(dir)
	check(t, err)
	defer m.Close()
	o := DefaultDecodeOptions()
	o.Beam, o.NBest, o.Threads = 20, nbest, threads
	results, err := m.Translate(t.Context(), lines, o)
	check(t, err)
	return results
}

func bleu(t *testing.T, dir string, pairs []corpus.Pair) float64 {
	source, references := sides(pairs)
	var best []string
	for _, list := range translate(t, dir, 1, 0, source...) {
		best = append(best, list[0].Text)
	}
	result, err := eval.Score(eval.DefaultBLEU("en"), best, references)
	check(t, err)
	return result.Score
}

func files(t *testing.T, dir string) map[string]string {
	entries, err := os.ReadDir(dir)
	check(t, err)
	contents := map[string]string{}
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		check(t, err)
		contents[entry.Name()] = string(data)
	}
	return contents
}

func TestTuningHelpsAndThreadsChangeNothing(t *testing.T) {
	pairs, dev, test := sample(t, "train", 1500), sample(t, "dev", 100), sample(t, "test", 100)
	untuned, one, three := train(t, pairs, nil, quick(), Run{}), train(t, pairs, dev, quick(), Run{Threads: 1}), train(t, pairs, dev, quick(), Run{Threads: 3})
	if before, after := bleu(t, untuned, test), bleu(t, one, test); before < 40 || after <= before {
		t.Errorf("BLEU is %.1f before tuning and %.1f after", before, after)
	}
	if !reflect.DeepEqual(files(t, one), files(t, three)) {
		t.Error("one thread and three made different models")
	}
	moved := filepath.Join(t.TempDir(), "moved")
	check(t, os.Rename(three, moved))
	source, _ := sides(test)
	if !reflect.DeepEqual(translate(t, one, 3, 1, source...), translate(t, moved, 3, 3, source...)) {
		t.Error("one thread and three gave different translations")
	}
}

func TestStagesMakeTheModelThatTrainMakes(t *testing.T) {
	pairs, dev, o, ctx := sample(t, "train", 20), sample(t, "dev", 5), quick(), t.Context()
	parts, aligned, model := Parts{Prepared: t.TempDir(), LanguageModel: t.TempDir(), Table: t.TempDir(), Operations: t.TempDir()}, t.TempDir(), t.TempDir()
	check(t, Prepare(ctx, parts.Prepared, write(t, pairs), germanEnglish, o.Prepare, Run{}))
	check(t, Align(ctx, aligned, parts.Prepared, o.Align, Run{}))
	check(t, BuildLanguageModel(ctx, parts.LanguageModel, parts.Prepared, o.LM, Run{}))
	check(t, BuildTable(ctx, parts.Table, parts.Prepared, aligned, o.Table, Run{}))
	check(t, BuildOperationModel(ctx, parts.Operations, parts.Prepared, aligned, o.OSM, Run{}))
	check(t, Tune(ctx, model, parts, write(t, dev), o.Tune, o.Seed, Run{}))
	if !reflect.DeepEqual(files(t, model), files(t, train(t, pairs, dev, o, Run{}))) {
		t.Error("the models differ")
	}

	for links, want := range map[string]string{"0-0\n": "number of lines", strings.Repeat("0-0\n", 21): "number of lines", "0-0\n0-70000\n": "links.txt:2: link", "0:0": "links.txt:1"} {
		check(t, os.WriteFile(filepath.Join(aligned, linksFile), []byte(links), 0o666))
		wantError(t, BuildTable(ctx, t.TempDir(), parts.Prepared, aligned, o.Table, Run{}), want)
	}
}

func TestNBestListsAreDistinctOrderedAndExplained(t *testing.T) {
	for _, reordering := range []string{"hier-mslr", "word-msd", "both", "none"} {
		o := quick()
		o.Table.Reordering = reordering
		dir := train(t, sample(t, "train", 100), nil, o, Run{})
		m, err := Open(dir)
		check(t, err)
		names, weights := m.Features(), m.settings.Weights
		check(t, m.Close())
		line := sample(t, "test", 1)[0].Source
		for _, list := range translate(t, dir, 10, 0, line, strings.Repeat(line+" ", 60)) {
			if len(list) != 10 {
				t.Fatalf("%s: got %d translations", reordering, len(list))
			}
			for i, h := range list {
				sum := -100 * float64(h.Copied)
				for j, name := range names {
					sum += float64(*weights[name] * h.Features[j])
				}
				repeated := slices.ContainsFunc(list[:i], func(other Hypothesis) bool { return other.Text == h.Text })
				if repeated || i > 0 && h.Score > list[i-1].Score || math.Abs(sum/h.Score-1) > 1e-4 {
					t.Errorf("%s: number %d is %+v, whose features sum to %g", reordering, i, h, sum)
				}
			}
		}
	}
}

func TestMarkupIsOrdinaryText(t *testing.T) {
	odd := []string{"|||", "[X]", "<s>", "</s>", "<unk>", "NULL", "&amp;", "@@"}
	pairs := sample(t, "train", 20)
	for _, word := range odd {
		pairs = append(pairs, corpus.Pair{Source: "Eins " + word + " zwei", Target: "One " + word + " two"})
	}
	withOdd, without := train(t, pairs, pairs[15:], quick(), Run{}), train(t, pairs[:20], nil, quick(), Run{})
	for _, p := range pairs[20:] {
		if got := translate(t, withOdd, 1, 0, p.Source)[0][0].Text; got != p.Target {
			t.Errorf("%q became %q", p.Source, got)
		}
		if got := translate(t, without, 1, 0, p.Source)[0][0].Text; got != p.Source {
			t.Errorf("unknown %q became %q", p.Source, got)
		}
	}
}

func TestMarkupStaysWhole(t *testing.T) {
	for line, want := range map[string]string{
		"<s>Hund</s>, a|||b":  "<s> Hund </s> , a ||| b",
		"<b><i>x&amp;&#39;y.": "<b> <i> x &amp; &#39; y .",
		"1 < 2 & a > b; c|d":  "1 < 2 & a > b ; c | d",
	} {
		if got := strings.Join(tokenize(text.NewTokenizer("de"), line), " "); got != want {
			t.Errorf("%q became %q, want %q", line, got, want)
		}
	}
}

func TestWalls(t *testing.T) {
	for walls, want := range map[string]string{"brackets": "( </s> |||", "punctuation": "( , </s> ||| ?!"} {
		search, err := SearchOptions{Beam: 1, TableLimit: 1, Walls: walls}.search(nil, 1)
		check(t, err)
		got := slices.DeleteFunc(text.Fields("Dr. ( 1,5 , a </s> - ||| ?!"), func(word string) bool { return !search.Wall(word) })
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %v, want %s", walls, got, want)
		}
	}
}

func FuzzTokenize(f *testing.F) {
	f.Add("<s>a&amp;b</s> http://a.b/?c&d;e|||f@@ <a@b.org>")
	tokenizer := text.NewTokenizer("en")
	f.Fuzz(func(t *testing.T, line string) {
		words := tokenize(tokenizer, line)
		if strings.Join(words, "") != strings.Join(tokenizer.Tokenize(line), "") || text.CountFields(strings.Join(words, " ")) != len(words) {
			t.Errorf("%q became %q", line, words)
		}
	})
}

func TestBlankAndLongLines(t *testing.T) {
	dir := train(t, sample(t, "train", 20), nil, quick(), Run{})
	var words []string
	for i := range 5000 {
		words = append(words, fmt.Sprint("W", i))
	}
	long, solid := strings.Join(words, " "), strings.Repeat("§", 3000)
	results := translate(t, dir, 2, 0, "", " \t", long, solid)
	for _, list := range results[:2] {
		if len(list) != 1 || list[0].Text != "" {
			t.Errorf("a blank line became %+v", list)
		}
	}
	if results[2][0].Text != long || results[2][0].Copied != len(words) || strings.ReplaceAll(results[3][0].Text, " ", "") != solid {
		t.Error("a long line of unknown words was not passed through")
	}
}

func TestLowerCaseCorporaGiveLowerCaseTranslations(t *testing.T) {
	pairs := sample(t, "train", 20)
	for i, p := range pairs {
		pairs[i] = corpus.Pair{Source: strings.ToLower(p.Source), Target: strings.ToLower(p.Target)}
	}
	if got := translate(t, train(t, pairs, nil, quick(), Run{}), 1, 0, pairs[0].Source)[0][0].Text; got != pairs[0].Target {
		t.Errorf("got %q, want %q", got, pairs[0].Target)
	}
}

func TestUnusablePairsAreDroppedAndCounted(t *testing.T) {
	good := sample(t, "train", 20)
	bad := []corpus.Pair{{Source: "Hund"}, {Target: "dog"}, {Source: strings.Repeat("Hund ", 101), Target: "dog"}}
	var log bytes.Buffer
	dir := train(t, slices.Concat(good[:4], bad, good[4:]), nil, quick(), Run{Log: slog.New(slog.NewTextHandler(&log, nil))})
	for _, want := range []string{"kept=20 empty=2 too_long=1", "count=2 first_line=5", "count=1 first_line=7"} {
		if !strings.Contains(log.String(), want) {
			t.Errorf("the log lacks %q:\n%s", want, &log)
		}
	}
	if !reflect.DeepEqual(files(t, dir), files(t, train(t, good, nil, quick(), Run{}))) {
		t.Error("the dropped pairs changed the model")
	}
	wantError(t, Train(t.Context(), t.TempDir(), Data{Train: write(t, bad)}, quick(), Run{}), "text.de", "no pair to train on")
	wantError(t, Train(t.Context(), t.TempDir(), Data{Train: write(t, good), Dev: write(t, bad[:2])}, quick(), Run{}), "to tune on")
}

func TestOnePairIsEnough(t *testing.T) {
	pair := []corpus.Pair{{Source: "Hund", Target: "Dog"}}
	if got := translate(t, train(t, pair, pair, DefaultOptions(), Run{}), 1, 0, "Hund")[0][0].Text; got != "Dog" {
		t.Errorf("got %q", got)
	}
}

func TestBadOptionsAreNamed(t *testing.T) {
	o := DefaultOptions()
	o.Prepare.MaxLength, o.Table.Reordering, o.Tune.DistortionLimit = 0, "msd", 49
	wantError(t, Train(t.Context(), t.TempDir(), Data{}, o, Run{}), "prepare: max_length", `table: reordering is "msd"`, "tune: distortion_limit")
}

func TestDamagedFoldersAreRefused(t *testing.T) {
	dir := train(t, sample(t, "train", 20), nil, quick(), Run{})
	good := files(t, dir)
	opens := func(name, content string, want ...string) {
		t.Helper()
		path := filepath.Join(dir, name)
		check(t, os.WriteFile(path, []byte(content), 0o666))
		_, err := Open(dir)
		wantError(t, err, append(want, name)...)
		check(t, os.WriteFile(path, []byte(good[name]), 0o666))
	}
	for name, content := range good {
		opens(name, "")
		opens(name, content[:len(content)/2])
	}
	flipped := []byte(good[lmFile])
	flipped[len(flipped)/2] ^= 1
	opens(lmFile, string(flipped))
	opens(settingsFile, strings.Replace(good[settingsFile], `"format": 2`, `"format": 3, "new": 1`, 1), "format 3")
	opens(settingsFile, strings.Replace(good[settingsFile], "capitalize", "capitalise", 1), "capitalise")
	opens(settingsFile, good[settingsFile]+good[settingsFile], "text follows")
	opens(settingsFile, strings.Replace(good[settingsFile], `"distortion": 0.02`, `"distortion": 1e38`, 1), "beyond the limit")
	opens(settingsFile, strings.Replace(good[settingsFile], `"distortion":`, `"distortion": null, "jump":`, 1), `no weight for "distortion"`)
	opens(settingsFile, strings.Replace(good[settingsFile], `"distortion":`, `"jump": 1, "distortion":`, 1), "jump")
}
