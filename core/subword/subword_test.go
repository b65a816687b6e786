package subword

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/tandem-mt/tandem/core/text"
)

// TestMain seeds the property tests; -rapid.seed overrides it.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

type fataler interface{ Fatal(...any) }

func learnKind(t fataler, kind string, size int, lines ...string) *Model {
	counter := NewCounter()
	for _, line := range lines {
		counter.Add(line)
	}
	model, err := Learn(context.Background(), kind, counter, size, 1)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func pieces(m *Model, line string) []string {
	var names []string
	for _, id := range m.NewEncoder().Encode(nil, line) {
		names = append(names, m.Piece(id))
	}
	return names
}

func Example() {
	counter := NewCounter()
	counter.Add("Haus Haus Maus Maus raus")
	model, err := LearnBPE(counter, 8000)
	if err != nil {
		panic(err)
	}
	ids := model.NewEncoder().Encode(nil, "Haus, Laus ß")
	for _, id := range ids {
		fmt.Print(model.Piece(id), " ")
	}
	fmt.Printf("%q\n", model.Decode(ids))
	// Output: ▁Haus , ▁ L aus ▁ <0xC3> <0x9F> "Haus, Laus ß"
}

func oddLine() *rapid.Generator[string] {
	bits := []string{"a", "b", "aa", "ä", "語", " ", "  ", "▁", "\t", "\r", "\u00a0", "\ufffd", "\ufeff", "\x00", "1", ".", "</s>", "<0x09>", "@@", strings.Repeat("ab", 70)}
	return rapid.Map(rapid.SliceOf(rapid.SampledFrom(bits)), func(s []string) string { return strings.Join(s, "") })
}

func TestLosslessThroughNamesAndFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model")
	rapid.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOf(oddLine()).Draw(t, "lines")
		size := rapid.IntRange(MinSize, MinSize+40).Draw(t, "size")
		model := learnKind(t, rapid.SampledFrom([]string{BPE, Unigram}).Draw(t, "kind"), size, append(lines, "a")...)
		if err := model.Save(path); err != nil {
			t.Fatal(err)
		}
		loaded, err := Load(path)
		if err != nil || model.Size() > size || !slices.Equal(loaded.surfaces, model.surfaces) || !slices.Equal(loaded.fileLines(), model.fileLines()) {
			t.Fatalf("size %d, reloaded with %v", model.Size(), err)
		}
		for _, line := range append(lines, oddLine().Draw(t, "odd"), strings.ReplaceAll(rapid.String().Draw(t, "any"), "\n", "")) {
			var ids []int32
			for _, name := range text.Fields(strings.Join(pieces(model, line), " ")) {
				id, _ := loaded.ID(name)
				ids = append(ids, id)
			}
			if got := loaded.Decode(ids); got != line || slices.Contains(ids, EOS) {
				t.Fatalf("%q became %v and %q", line, ids, got)
			}
		}
	})
}

// TestMatchesPlainBPE recounts every pair before each merge, as the paper's algorithm does.
func TestMatchesPlainBPE(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(rapid.StringMatching("[abc]{1,9}"), 1, 30).Draw(t, "words")
		model := learnKind(t, BPE, 1000, strings.Join(words, " ")).segmenter.(*bpe)
		var split [][]int32
		for _, word := range words {
			split = append(split, model.appendCharacters(nil, " "+word))
		}
		for id := int32(MinSize); ; id++ {
			counts := map[pair]int{}
			for _, ids := range split {
				for i := range len(ids) - 1 {
					counts[pair{ids[i], ids[i+1]}]++
				}
			}
			best := slices.MinFunc(append(slices.Collect(maps.Keys(counts)), pair{}), func(a, b pair) int {
				return cmp.Or(counts[b]-counts[a], int(a.left-b.left), int(a.right-b.right))
			})
			if counts[best] < 2 {
				break
			}
			if model.merges[best] != id {
				t.Fatalf("piece %d should merge %v", id, best)
			}
			for w, ids := range split {
				for i := 0; i+1 < len(ids); i++ {
					if (pair{ids[i], ids[i+1]}) == best {
						ids = slices.Replace(ids, i, i+2, id)
					}
				}
				split[w] = ids
			}
		}
		if got, want := model.NewEncoder().Encode(nil, strings.Join(words, " ")), slices.Concat(split...); !slices.Equal(got, want) {
			t.Fatalf("encoded as %v, want %v", got, want)
		}
	})
}

func TestEncoderOutlivesItsCache(t *testing.T) {
	model := learnKind(t, BPE, 300, "10 10 101 101")
	encoder := model.NewEncoder()
	for i := range cacheWords + 1000 {
		line := strconv.Itoa(i) + " 101"
		if got := model.Decode(encoder.Encode(nil, line)); got != line {
			t.Fatalf("%q became %q", line, got)
		}
	}
}

func TestMergesStayWithinAClass(t *testing.T) {
	const line = "Tür42... Tür42..."
	if got := strings.Join(pieces(learnKind(t, BPE, 1000, line), line), " "); got != "▁Tür 42 ... ▁Tür 42 ..." {
		t.Error(got)
	}
}

func TestDecodeOfAnyIDsIsOneValidLine(t *testing.T) {
	model := learnKind(t, BPE, 300, "größer größte")
	rapid.Check(t, func(t *rapid.T) {
		line := model.Decode(rapid.SliceOf(rapid.Int32Range(-1, 301)).Draw(t, "ids"))
		if !utf8.ValidString(line) || strings.Contains(line, "\n") {
			t.Fatalf("%q", line)
		}
	})
}

func TestLearnRefuses(t *testing.T) {
	counter := NewCounter()
	if _, err := LearnBPE(counter, 8000); err == nil {
		t.Error("learned from nothing")
	}
	counter.Add("a")
	if _, err := Learn(t.Context(), "words", counter, 8000, 1); err == nil {
		t.Error("learned a model of no kind")
	}
	if _, err := LearnBPE(counter, MinSize-1); err == nil {
		t.Error("learned a model without all bytes")
	}
}

func parse(content string) (*Model, error) {
	return read(strings.NewReader(content), "f")
}

func TestBadFiles(t *testing.T) {
	for content, want := range map[string]string{
		"":                                           "f: not a subword model",
		"tandem-subword 2 bpe 257\n":                 "f:1: subword model of version 2",
		"tandem-subword 1 bpe 259\na b\n":            "f: the header promises 259",
		"tandem-subword 1 bpe 259\na b\na b\n":       "f:3: the piece \"ab\" is defined twice",
		"tandem-subword 1 bpe 258\nab c\n":           "f:2: \"ab\" is not an earlier",
		"tandem-subword 1 bpe 258\n<0x0A> c\n":       "f:2: \"<0x0A>\" is not an earlier",
		"tandem-subword 1 bpe 258\nabc\n":            "f:2: want one character",
		"tandem-subword 1 unigram 258\nab NaN\n":     "f:2: want a piece and its log probability",
		"tandem-subword 1 unigram 257\na -1\na -2\n": "f:3: the piece \"a\" is defined twice",
		"tandem-subword 1 renumbered 2\n\"?\"\n":     "f: the renumbered model is cut short",
		"tandem-subword 1 words 2\n":                 "f:1: subword model of the unknown kind",
		"two words\n":                                "f:1: not a subword model",
		"#version: 0.3\n":                            "f:1: codes of",
		"#version: 0.2\na b c\n":                     "f:2: want two symbols",
		smallModel(3):                                "f: only SentencePiece models of the types",
	} {
		if _, err := parse(content); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
}

func FuzzLoadedModelIsLossless(f *testing.F) {
	f.Add("tandem-subword 1 bpe 260\nä\n▁ ä\n▁ä b\n", " äb ▁ä\t")
	f.Add("tandem-subword 1 unigram 259\n▁ -1\nä -2\n▁äb -3\n", " äb ▁ä\t")
	f.Fuzz(func(t *testing.T, content, line string) {
		model, err := parse(content)
		if err != nil || model.foreign != nil || !utf8.ValidString(line) || strings.Contains(line, "\n") {
			return
		}
		if got := model.Decode(model.NewEncoder().Encode(nil, line)); got != line {
			t.Errorf("%q became %q", line, got)
		}
	})
}
