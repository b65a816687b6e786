package text

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// TestMain seeds the property tests; -rapid.seed overrides it.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

func TestFields(t *testing.T) {
	const line = " a\tb\u00a0c\r\v\f\x00d\u2028\x01  e"
	want := []string{"a", "b\u00a0c", "d\u2028\x01", "e"}
	var fromBytes []string
	for field := range FieldsBytes([]byte(line)) {
		fromBytes = append(fromBytes, string(field))
	}
	if got := Fields(line); !slices.Equal(got, want) || !slices.Equal(fromBytes, want) || CountFields(line) != len(want) {
		t.Errorf("got %q and %q", got, fromBytes)
	}
}

func TestCountFieldsCountsWhatFieldsFinds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for _, alphabet := range []string{"  a!\x7f\x80\xa0\xff", "    aaaa!\xa0\x00\t\x1f"} {
			line := rapid.SliceOfN(rapid.SampledFrom([]byte(alphabet)), 8, 60).Draw(t, "line")
			if got, want := CountFields(line), len(AppendFields(nil, string(line))); got != want {
				t.Fatalf("%q has %d fields, not %d", line, want, got)
			}
		}
	})
}

func TestVocabIsAMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		vocab, ids := NewVocab(), map[string]int32{}
		for _, word := range rapid.SliceOfN(rapid.StringMatching("[a-d]{0,4}"), 100, 300).Draw(t, "words") {
			want, known := ids[word]
			if id, ok := vocab.IDBytes([]byte(word)); ok != known || ok && id != want {
				t.Fatalf("ID(%q) = %d, %v", word, id, ok)
			}
			if !known {
				ids[word] = int32(len(ids))
			}
			buffer := []byte(word)
			id := vocab.AddBytes(buffer)
			copy(buffer, strings.Repeat("x", 4))
			if id != ids[word] || vocab.Word(id) != word || vocab.Len() != len(ids) {
				t.Fatalf("Add(%q) = %d, which is %q", word, id, vocab.Word(id))
			}
		}
	})
}
