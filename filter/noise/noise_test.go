package noise

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/text"
)

// sentence has 1 to 8 words, each of which tells its side and line.
func sentence(side string, line, extra int) string {
	var words []string
	for i := range 1 + (line+extra)%8 {
		words = append(words, fmt.Sprintf("%s%d/%d", side, line, i))
	}
	return strings.Join(words, " ")
}

func write(t *testing.T, sources, targets []string) corpus.Parallel {
	t.Helper()
	dir := t.TempDir()
	c := corpus.Parallel{Source: filepath.Join(dir, "c.de"), Target: filepath.Join(dir, "c.en")}
	if err := errors.Join(corpus.WriteLines(c.Source, sources), corpus.WriteLines(c.Target, targets)); err != nil {
		t.Fatal(err)
	}
	return c
}

func sample(t *testing.T, source, target string, lines int) (corpus.Parallel, map[string]string) {
	t.Helper()
	sources, targets, translation := []string{""}, []string{""}, map[string]string{}
	for i := range lines {
		sources, targets = append(sources, sentence(source, i, 0)), append(targets, sentence(target, i, 1))
		translation[sources[i+1]] = targets[i+1]
	}
	return write(t, sources, targets), translation
}

func added(t *testing.T, job Job) ([]corpus.Pair, Stats) {
	t.Helper()
	var pairs []corpus.Pair
	stats, err := Stream(t.Context(), job, func(pair corpus.Pair, label string) error {
		if label == job.Kind {
			pairs = append(pairs, pair)
		} else if label != Clean || pairs != nil {
			return fmt.Errorf("label %s after %d noisy pairs", label, len(pairs))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return pairs, stats
}

func TestKinds(t *testing.T) {
	clean, own := sample(t, "s", "t", 200)
	second, other := sample(t, "x", "y", 2000)
	sorted := func(line string) string { return strings.Join(slices.Sorted(slices.Values(text.Fields(line))), " ") }
	fromSecond := func(p corpus.Pair) bool { return other[p.Source] == p.Target }
	short := func(n int) func(corpus.Pair) bool {
		return func(p corpus.Pair) bool {
			return fromSecond(p) && p.Source != "" && max(text.CountFields(p.Source), text.CountFields(p.Target)) <= n
		}
	}
	holds := map[string]func(corpus.Pair) bool{
		Misaligned:          func(p corpus.Pair) bool { return p.Source[0] == 's' && p.Target[0] == 't' && own[p.Source] != p.Target },
		MisorderedSource:    func(p corpus.Pair) bool { return own[p.Source] == "" && own[sorted(p.Source)] == p.Target },
		MisorderedTarget:    func(p corpus.Pair) bool { return own[p.Source] != p.Target && own[p.Source] == sorted(p.Target) },
		UntranslatedSource:  func(p corpus.Pair) bool { return p.Source == p.Target && p.Source[0] == 't' },
		UntranslatedTarget:  func(p corpus.Pair) bool { return p.Source == p.Target && p.Source[0] == 's' },
		WrongLanguageSource: fromSecond, WrongLanguageTarget: fromSecond, RawCrawl: fromSecond, Short2: short(2), Short5: short(5),
	}
	for _, kind := range Kinds() {
		t.Run(kind, func(t *testing.T) {
			job := Job{Kind: kind, Clean: clean, With: second, Seed: 1, TempDir: t.TempDir()}
			var smaller []corpus.Pair
			for _, job.Amount = range []float64{0, 0.05, 0.5, 1, 3} {
				pairs, stats := added(t, job)
				words := 0
				for _, pair := range pairs {
					if words += text.CountFields(pair.Source); !holds[kind](pair) {
						t.Fatalf("amount %g: %q", job.Amount, pair)
					}
				}
				if over := words - int(job.Amount*900); over < 0 || over >= 8 || stats.CleanPairs != 201 || stats.NoisyWords != int64(words) {
					t.Errorf("amount %g: %d words, %+v", job.Amount, words, stats)
				}
				if !slices.Equal(pairs[:len(smaller)], smaller) {
					t.Errorf("amount %g does not start with the smaller one", job.Amount)
				}
				smaller = pairs
			}
			job.Seed++
			if pairs, _ := added(t, job); slices.Equal(pairs, smaller) {
				t.Error("the seed changes nothing")
			}
		})
	}
}

func TestMisalignedShufflesOneSide(t *testing.T) {
	clean, own := sample(t, "s", "t", 50)
	var log bytes.Buffer
	job := Job{Options: Options{Misaligned, 1}, Clean: clean, Log: slog.New(slog.NewTextHandler(&log, nil))}
	pairs, _ := added(t, job)
	seen := map[string]bool{}
	for _, pair := range pairs {
		seen[pair.Source], seen[pair.Target] = true, true
	}
	if len(pairs) != len(own) || len(seen) != 2*len(own) || log.Len() > 0 {
		t.Errorf("%d pairs of %d sentences; log: %s", len(pairs), len(seen), &log)
	}
	job.Amount = 1.1
	if _, stats := added(t, job); stats.Rounds != 2 || !strings.Contains(log.String(), "repeated") {
		t.Errorf("%+v; log: %s", stats, &log)
	}
}

func TestFailureLeavesNoFile(t *testing.T) {
	same := write(t, []string{"a a a", "a a a"}, []string{"b", "c"})
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for want, c := range map[string]struct {
		ctx context.Context
		Job
	}{
		"serve as misaligned":        {t.Context(), Job{Options: Options{Misaligned, 1}, Clean: same}},
		"serve as misordered-source": {t.Context(), Job{Options: Options{MisorderedSource, 1}, Clean: same}},
		"serve as short-2":           {t.Context(), Job{Options: Options{Short2, 1}, Clean: same, With: same}},
		"needs a second corpus":      {t.Context(), Job{Options: Options{RawCrawl, 1}, Clean: same}},
		"from 0 to 100":              {t.Context(), Job{Options: Options{Misaligned, -1}, Clean: same}},
		"has 2 lines":                {t.Context(), Job{Options: Options{Misaligned, 1}, Clean: corpus.Parallel{Source: same.Source, Target: write(t, nil, nil).Target}}},
		"canceled":                   {cancelled, Job{Options: Options{UntranslatedTarget, 1}, Clean: same}},
	} {
		dir := t.TempDir()
		c.Out = corpus.Parallel{Source: filepath.Join(dir, "o.de"), Target: filepath.Join(dir, "o.en")}
		_, err := Add(c.ctx, c.Job)
		if left, _ := os.ReadDir(dir); err == nil || !strings.Contains(err.Error(), want) || len(left) > 0 {
			t.Errorf("got %v and files %v, want %s", err, left, want)
		}
	}
}

func TestSides(t *testing.T) {
	for _, c := range [][3]string{
		{WrongLanguageSource, "de en fr", "fr en"}, {WrongLanguageTarget, "fr de", "de fr"}, {Short2, "en de fr", "de en"},
		{WrongLanguageSource, "de fr", " "}, {WrongLanguageTarget, "de en", " "}, {WrongLanguageTarget, "de fr cs", " "}, {RawCrawl, "de", " "},
	} {
		source, target, err := Sides(c[0], "de", "en", text.Fields(c[1]))
		if source+" "+target != c[2] || (err != nil) != (source == "") {
			t.Errorf("%v: got %s %s, %v", c, source, target, err)
		}
	}
}

func TestTagsAgreeWithValidate(t *testing.T) {
	options := reflect.TypeFor[Options]()
	if options.Field(0).Tag.Get("choices") != strings.Join(Kinds(), ",") || options.Field(1).Tag.Get("max") != fmt.Sprint(MaxAmount) {
		t.Error("the tags of Options are out of date")
	}
}
