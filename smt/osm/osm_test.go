package osm_test

import (
	"context"
	"fmt"
	"iter"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/lm"
	"github.com/tandem-mt/tandem/smt/osm"
	"github.com/tandem-mt/tandem/smt/phrase"
)

// pair takes links as source and target positions in turn.
func pair(source, target string, links ...uint16) osm.Pair {
	p := osm.Pair{Source: strings.Fields(source), Target: strings.Fields(target)}
	for link := range slices.Chunk(links, 2) {
		p.Links = append(p.Links, phrase.Link{Source: link[0], Target: link[1]})
	}
	return p
}

func corpus(pairs ...osm.Pair) iter.Seq2[osm.Pair, error] {
	return func(yield func(osm.Pair, error) bool) {
		for _, p := range pairs {
			if !yield(p, nil) {
				return
			}
		}
	}
}

func sequences(t *testing.T, pairs ...osm.Pair) (lines []string) {
	t.Helper()
	err := osm.Sequences(t.Context(), corpus(pairs...), func(names []string) error {
		lines = append(lines, strings.Join(names, " "))
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return lines
}

func ExampleSequences() {
	pairs := corpus(pair("er hat Momo gelesen", "he read Momo", 0, 0, 1, 1, 3, 1, 2, 2))
	_ = osm.Sequences(context.Background(), pairs, func(names []string) error {
		_, err := fmt.Println(names)
		return err
	})
	// Output: [_TRANS_he_TO_er _TRANS_read_TO_hat^_^gelesen _INS_GAP_ _CONT_CEPT_ _JMP_BCK_1 _TRANS_SLF_]
}

func TestOnlyAWordSeenOnceIsCopied(t *testing.T) {
	got := sequences(t, pair("a b c", "a b c c", 0, 0, 1, 1, 2, 2, 2, 3), pair("a", "a", 0, 0), pair("", "x"), pair("y", ""))
	if want := []string{"_TRANS_a_TO_a _TRANS_SLF_ _TRANS_c^_^c_TO_c", "_TRANS_a_TO_a", "_DEL_x", "_INS_y"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCounts(t *testing.T) {
	var g osm.Generator
	cursor := osm.Cursor{Covered: make([]bool, 5)}
	// The cursor visits c, then e, a, b and d: with 1, 2, 1, 1 and 0 gaps open.
	cursor.Follow(nil, g.Lexical(pair("a b c d e", "C E A D", 2, 0, 4, 1, 0, 2, 3, 3)), 0)
	if want := (osm.Counts{GapWidth: 2 + 4, Gaps: 2, OpenGaps: 5, Deletions: 1}); cursor.Counts != want || cursor.At != 4 {
		t.Errorf("got %+v, want %+v", cursor, want)
	}
}

// randomPairs have distinct words in each sentence, and any links.
func randomPairs(n int) (pairs []osm.Pair) {
	random := rand.New(rand.NewPCG(1, 0))
	words := func(prefix string) (line []string) {
		for i := range 1 + random.IntN(9) {
			line = append(line, prefix+strconv.Itoa(i))
		}
		return line
	}
	for range n {
		p := osm.Pair{Source: words("f"), Target: words("e")}
		for _, cell := range random.Perm(len(p.Source) * len(p.Target))[:1+random.IntN(len(p.Source))] {
			p.Links = append(p.Links, phrase.Link{Source: uint16(cell / len(p.Target)), Target: uint16(cell % len(p.Target))})
		}
		pairs = append(pairs, p)
	}
	return pairs
}

// perform writes the source of a sequence as the paper does: on a tape that has a mark for each open gap.
func perform(sequence string) (source, target []string) {
	const gap = "_"
	var cept []string
	at := 0
	write := func(word string) { source, at = slices.Insert(source, at, word), at+1 }
	for name := range strings.FieldsSeq(sequence) {
		kind, rest, _ := strings.Cut(name[1:], "_")
		switch {
		case name == "_INS_GAP_":
			write(gap)
		case name == "_JMP_FWD_":
			at = len(source)
		case kind == "JMP":
			n, _ := strconv.Atoi(strings.TrimPrefix(rest, "BCK_"))
			for at = len(source); n > 0; {
				if at--; source[at] == gap {
					n--
				}
			}
			source = slices.Delete(source, at, at+1)
		case kind == "INS":
			write(rest)
		case kind == "DEL":
			target = append(target, rest)
		case kind == "TRANS":
			e, f, _ := strings.Cut(rest, "_TO_")
			target, cept = append(target, strings.Split(e, "^_^")...), strings.Split(f, "^_^")
			fallthrough
		default:
			write(cept[0])
			cept = cept[1:]
		}
	}
	return source, target
}

func TestASequenceGeneratesItsPair(t *testing.T) {
	pairs := randomPairs(500)
	for i, sequence := range sequences(t, pairs...) {
		source, target := perform(sequence)
		slices.Sort(target) // a cept with a gap in its target comes whole
		if !slices.Equal(source, pairs[i].Source) || !slices.Equal(target, pairs[i].Target) {
			t.Fatalf("%v became %s, which generates %v and %v", pairs[i], sequence, source, target)
		}
	}
}

func TestSequencesAreThoseOfMoses(t *testing.T) {
	if _, err := exec.LookPath("generateSequences"); err != nil {
		t.Skip("Moses's generateSequences is not on PATH")
	}
	pairs := randomPairs(500)
	var files [4]string // target, source, links, copied words
	for _, p := range pairs {
		files[0], files[1] = files[0]+strings.Join(p.Target, " ")+"\n", files[1]+strings.Join(p.Source, " ")+"\n"
		for _, l := range p.Links {
			files[2] += fmt.Sprint(l.Target, " ", l.Source, " ")
		}
		files[2] += "\n"
	}
	for i, content := range files {
		files[i] = filepath.Join(t.TempDir(), "text")
		if err := os.WriteFile(files[i], []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	output, err := exec.CommandContext(t.Context(), "generateSequences", files[:]...).Output()
	if err != nil {
		t.Fatal(err)
	}
	want := strings.Split(string(output), " \n")
	for i, got := range sequences(t, pairs...) {
		if got != want[i] {
			t.Fatalf("%v:\ngot  %s\nwant %s", pairs[i], got, want[i])
		}
	}
}

func TestTrain(t *testing.T) {
	model, err := osm.Train(t.Context(), corpus(pair("a b", "B A", 0, 1, 1, 0)), lm.DefaultOptions())
	if err != nil {
		t.Fatal(err)
	}
	defer model.Close()
	if model.Word("_JMP_BCK_1") == lm.Unknown || model.Word("_TRANS_B_TO_b") == lm.Unknown {
		t.Error("the model lacks the pair's operations")
	}
	_, err = osm.Train(t.Context(), corpus(pair("a", "A"), pair("a", "A", 0, 1)), lm.DefaultOptions())
	if !strings.Contains(fmt.Sprint(err), "pair 2: the link 0-1") {
		t.Errorf("got %v", err)
	}
}
