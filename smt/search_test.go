package smt

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/text"
	"github.com/tandem-mt/tandem/internal/fixture"
)

func open(t *testing.T, dir string) *Model {
	t.Helper()
	m, err := Open(dir)
	check(t, err)
	t.Cleanup(func() { m.Close() })
	return m
}

// printed returns the features of a translation as the fields of a list of Moses's.
func printed(m *Model, h Hypothesis) (fields []string) {
	for _, c := range m.Columns(true) {
		fields = append(fields, c.Name+"=")
		for _, value := range h.Features[c.First:c.Last] {
			fields = append(fields, fmt.Sprint(value))
		}
	}
	return fields
}

func sameField(a, b string) bool {
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	return a == b || errX == nil && errY == nil && math.Abs(x-y) < 0.002
}

func TestSearchIsAsGoodAsMoses(t *testing.T) {
	read := func(name string) []string {
		lines, err := corpus.ReadLines(fixture.Shared(t, "reference/smt/decode/"+name+".gz"))
		check(t, err)
		return lines
	}
	m, input := open(t, imported(t, fixture.Shared(t, "reference/smt/decode/moses.ini"))), read("input.de")
	for name, change := range map[string]func(*DecodeOptions){
		"cube10000": func(*DecodeOptions) {},
		"monotone":  func(o *DecodeOptions) { o.DistortionLimit = 0 },
		"stack1000": func(o *DecodeOptions) { o.Search, o.StackSize = "stack", 150 },
	} {
		o := DefaultDecodeOptions()
		o.Tokenized = true
		change(&o)
		lines, others := input, 0
		if o.Search == "stack" {
			lines = lines[:20]
		}
		lists, err := m.Translate(t.Context(), lines, o)
		check(t, err)
		for i, line := range read(name + ".nbest")[:len(lines)] {
			columns, best := strings.Split(line, " ||| "), lists[i][0]
			want, err := strconv.ParseFloat(strings.TrimSpace(columns[3]), 64)
			check(t, err)
			if best.Score < want-0.002 {
				t.Errorf("%s:%d: total %g is below %g", name, i+1, best.Score, want)
			}
			if best.Text != strings.TrimSpace(columns[1]) {
				others++
			} else if got := printed(m, best); !slices.EqualFunc(got, text.Fields(columns[2]), sameField) {
				t.Errorf("%s:%d: got %v, want %s", name, i+1, got, columns[2])
			}
		}
		if others > 1 {
			t.Errorf("%s: %d translations are not those of Moses", name, others)
		}
	}
}

func TestDecodeOptions(t *testing.T) {
	pairs := sample(t, "train", 200)
	pairs = append(pairs, slices.Repeat([]corpus.Pair{{Source: `Ja [ & ]`, Target: `Yes [ & ]`}}, 3)...)
	m := open(t, train(t, pairs, nil, quick(), Run{}))
	lines, _ := sides(sample(t, "dev", 20))
	lines = append(lines, "", strings.Repeat(lines[0]+" ", 50))
	with := func(change func(*DecodeOptions), lines ...string) [][]Hypothesis {
		o := DefaultDecodeOptions()
		o.Beam = 20
		change(&o)
		lists, err := m.Translate(t.Context(), lines, o)
		check(t, err)
		return lists
	}

	t.Run("lattices", func(t *testing.T) {
		o := DefaultDecodeOptions()
		o.Beam = 20
		graphs, err := m.Lattices(t.Context(), lines, o, LatticeOptions{Threshold: 2, Density: 3})
		check(t, err)
		for i, list := range with(func(*DecodeOptions) {}, lines...) {
			path, ok := graphs[i].Lattice.Best()
			if !ok || graphs[i].Best.Text != list[0].Text || math.Abs(path.Score-list[0].Score) > 0.01 {
				t.Errorf("%q has the path %v and %v, but translates as %v", lines[i], path, graphs[i].Best, list[0])
			}
			if got := strings.Join(m.Segments(path.Tokens), ""); got != m.Text(path.Tokens) {
				t.Errorf("the segments of %q make %q", path.Tokens, got)
			}
			if words, arcs := text.CountFields(m.Tokenized(lines[i])), len(graphs[i].Lattice.Arcs()); arcs > 3*words || arcs < words {
				t.Errorf("%d words have %d arcs", words, arcs)
			}
		}
		_, err = m.Lattices(t.Context(), lines, o, LatticeOptions{Threshold: math.NaN()})
		wantError(t, err, "threshold")
	})

	t.Run("minimum Bayes risk", func(t *testing.T) {
		changed, lists := 0, with(func(o *DecodeOptions) { o.MBR, o.NBest = false, 100 }, lines...)
		for i, list := range with(func(o *DecodeOptions) { o.MBR, o.MBRScale = true, 0.1 }, lines[:21]...) {
			rank := slices.IndexFunc(lists[i], func(h Hypothesis) bool { return h.Text == list[0].Text })
			if changed += min(rank, 1); rank < 0 || len(list) != 1 {
				t.Errorf("%v is not one of the 100 best", list)
			}
		}
		if changed < 3 {
			t.Errorf("only %d translations changed", changed)
		}
	})

	t.Run("tokenized", func(t *testing.T) {
		long := strings.TrimSpace(strings.Repeat("Q Q , Q . ", 200))
		for line, want := range map[string]string{
			"&#91; &amp; &#93;": "&#91; &amp; &#93;", "Q &lt;s&gt; Q": "Q &lt;s&gt; Q", "<s> ||| Q.": "<s> ||| Q.", " \t": "",
		} {
			if got := with(func(o *DecodeOptions) { o.Tokenized = true }, line)[0][0].Text; got != want {
				t.Errorf("%q became %q, want %q", line, got, want)
			}
		}
		if got := with(func(o *DecodeOptions) { o.Tokenized = true }, long)[0][0].Text; strings.Count(got, "Q") != 600 {
			t.Errorf("a long line became %q", got)
		}
	})
}

func TestTuningReadsEveryReference(t *testing.T) {
	first := write(t, []corpus.Pair{{Source: "a", Target: "x"}, {Source: "b"}, {Source: "c"}, {Target: "x"}})
	second := write(t, []corpus.Pair{{Target: "y"}, {Target: "z"}, {}, {Target: "x"}})
	got, err := readDev(first, second.Target)
	check(t, err)
	if fmt.Sprint(got) != "[{a [x y]} {b [z]}]" {
		t.Errorf("got %v", got)
	}
	_, err = readDev(first, write(t, []corpus.Pair{{Target: "y"}}).Target)
	wantError(t, err, "lines")
}
