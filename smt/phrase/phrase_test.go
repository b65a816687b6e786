package phrase

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"iter"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tandem-mt/tandem/core/text"
)

func encode(vocab *text.Vocab, line string) (ids []int32) {
	for _, word := range text.Fields(line) {
		ids = append(ids, vocab.Add(word))
	}
	return ids
}

func addPair(t testing.TB, c *Corpus, f, e, alignment string) {
	t.Helper()
	var links []Link
	for _, field := range text.Fields(alignment) {
		var l Link
		if _, err := fmt.Sscanf(field, "%d-%d", &l.Source, &l.Target); err != nil {
			t.Fatal(err)
		}
		links = append(links, l)
	}
	if err := c.Add(encode(c.Source, f), encode(c.Target, e), links); err != nil {
		t.Fatal(err)
	}
}

func blocks(all ...*Corpus) iter.Seq2[*Corpus, error] {
	return func(yield func(*Corpus, error) bool) {
		for _, c := range all {
			if !yield(c, nil) {
				return
			}
		}
	}
}

func tableBytes(t testing.TB, c *Corpus, o Options) ([]byte, int) {
	t.Helper()
	var file bytes.Buffer
	o.Memory = 4 << 20
	pairs, err := Build(t.Context(), blocks(c), &file, o)
	if err != nil {
		t.Fatal(err)
	}
	return file.Bytes(), pairs
}

func build(t *testing.T, c *Corpus, o Options) (*Table, int) {
	t.Helper()
	data, pairs := tableBytes(t, c, o)
	table := new(Table)
	if err := table.readIndex(data); err != nil {
		t.Fatal(err)
	}
	return table, pairs
}

func find(t *testing.T, table *Table, f, e string) Entry {
	t.Helper()
	var entries Entries
	if _, err := table.Lookup(encode(table.Source, f), &entries); err != nil {
		t.Fatal(err)
	}
	want := encode(table.Target, e)
	i := slices.IndexFunc(entries.List, func(e Entry) bool { return slices.Equal(e.Target, want) })
	if i < 0 {
		t.Fatalf("the table lacks %q to %q", f, e)
	}
	return entries.List[i]
}

func randomCorpus(t testing.TB, seed uint64, pairs, words int) *Corpus {
	return fillRandomly(t, NewCorpus(text.NewVocab(), text.NewVocab()), rand.New(rand.NewPCG(seed, 0)), pairs, words)
}

func fillRandomly(t testing.TB, c *Corpus, random *rand.Rand, pairs, words int) *Corpus {
	for range pairs {
		var sides [2][]string
		for s := range sides {
			for range 1 + random.IntN(7) {
				sides[s] = append(sides[s], fmt.Sprint(random.IntN(words)))
			}
		}
		links := ""
		for range random.IntN(8) {
			links += fmt.Sprintf(" %d-%d", random.IntN(len(sides[source])), random.IntN(len(sides[target])))
		}
		addPair(t, c, strings.Join(sides[source], " "), strings.Join(sides[target], " "), links)
	}
	return c
}

// consistentPairs counts phrase pairs by trying every pair of spans.
func consistentPairs(c *Corpus, maxLength uint32) map[[2]string]uint32 {
	spans := func(s side, sentence int) (all [][2]uint32) {
		for start, last := c.starts[s][sentence], c.starts[s][sentence+1]; start < last; start++ {
			for end := start + 1; end <= min(last, start+maxLength); end++ {
				all = append(all, [2]uint32{start, end})
			}
		}
		return all
	}
	counts := map[[2]string]uint32{}
	for sentence := range c.Len() {
		for _, f := range spans(source, sentence) {
			for _, e := range spans(target, sentence) {
				inside, crossing := false, false
				for i := c.starts[source][sentence]; i < c.starts[source][sentence+1]; i++ {
					for _, j := range c.aligned(i) {
						inF, inE := f[0] <= i && i < f[1], e[0] <= j && j < e[1]
						inside, crossing = inside || inF && inE, crossing || inF != inE
					}
				}
				if inside && !crossing {
					counts[[2]string{fmt.Sprint(c.words[source][f[0]:f[1]]), fmt.Sprint(c.words[target][e[0]:e[1]])}]++
				}
			}
		}
	}
	return counts
}

// eachPhrase looks up every source phrase by following the table's word that longer ones exist.
func eachPhrase(table *Table, prefix []int32, visit func([]int32, Entry)) error {
	var entries Entries
	for word := range int32(table.Source.Len()) {
		phrase := append(slices.Clip(prefix), word)
		longer, err := table.Lookup(phrase, &entries)
		for _, e := range entries.List {
			visit(phrase, e)
		}
		if err == nil && longer {
			err = eachPhrase(table, phrase, visit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func TestTableHoldsExactlyTheConsistentPairs(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		c := randomCorpus(t, rapid.Uint64().Draw(r, "seed"), rapid.IntRange(0, 40).Draw(r, "pairs"), 4)
		maxLength := rapid.IntRange(1, 5).Draw(r, "length")
		table, _ := build(t, c, Options{MaxLength: maxLength})
		got := map[[2]string]uint32{}
		err := eachPhrase(table, nil, func(f []int32, e Entry) { got[[2]string{fmt.Sprint(f), fmt.Sprint(e.Target)}] += e.Count })
		if want := consistentPairs(c, uint32(maxLength)); err != nil || !maps.Equal(got, want) {
			r.Fatalf("got %v, %v\nwant %v", got, err, want)
		}
	})
}

func TestScoresOfASmallCorpus(t *testing.T) {
	c := NewCorpus(text.NewVocab(), text.NewVocab())
	addPair(t, c, "a b", "x y", "0-0 1-1")
	addPair(t, c, "a b", "z x", "0-1 1-0")
	addPair(t, c, "a", "y", "0-0")
	table, _ := build(t, c, Options{MaxLength: 2, Reordering: []Reordering{WordMSD}})
	e := find(t, table, "a", "x")
	checkScores(t, "a x", e.Scores, "1 1 0.666667 0.666667", 1e-5)
	checkScores(t, "a x", e.Reordering, "0.428571 0.428571 0.142857 0.428571 0.142857 0.428571", 1e-5)
}

func TestThreadsMemoryAndBlocksDoNotChangeTheFile(t *testing.T) {
	o := Options{MaxLength: 4, GoodTuring: true, Reordering: []Reordering{HierMSLR}, Threads: 1}
	want, _ := tableBytes(t, randomCorpus(t, 1, 3000, 400), o)
	random, source, target := rand.New(rand.NewPCG(1, 0)), text.NewVocab(), text.NewVocab()
	var parts []*Corpus
	for range 30 {
		parts = append(parts, fillRandomly(t, NewCorpus(source, target), random, 100, 400))
	}
	for _, o.Memory = range []int{16 << 10, 1 << 20} {
		var got bytes.Buffer
		o.Threads = 3
		if _, err := Build(t.Context(), blocks(parts...), &got, o); err != nil || !bytes.Equal(got.Bytes(), want) {
			t.Errorf("three threads and %d bytes wrote another table: %v", o.Memory, err)
		}
	}
}

func TestPairsKnowTheirDomains(t *testing.T) {
	first := NewCorpus(text.NewVocab(), text.NewVocab())
	last := NewCorpus(first.Source, first.Target)
	last.Domain = MaxDomains - 1
	addPair(t, first, "a b", "x y", "0-0 1-1")
	addPair(t, last, "b c", "y z", "0-0 1-1")
	var file bytes.Buffer
	var table Table
	_, err := Build(t.Context(), blocks(first, last), &file, Options{MaxLength: 1, Domains: make([]string, MaxDomains)})
	if err != nil || table.readIndex(file.Bytes()) != nil {
		t.Fatal("no table:", err)
	}
	var got []uint64
	err = table.Each(func(_ []int32, entries []Entry) error {
		got = append(got, entries[0].Domains)
		return nil
	})
	if want := []uint64{1, 1 | 1<<63, 1 << 63}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %b, %v", got, err)
	}
}

func TestLinksOutsideThePairAreRefused(t *testing.T) {
	c := NewCorpus(text.NewVocab(), text.NewVocab())
	if err := c.Add([]int32{0}, []int32{0}, []Link{{0, 1}}); err == nil || c.Len() != 0 {
		t.Errorf("got %v and %d pairs", err, c.Len())
	}
}

func smallTable(t testing.TB) []byte {
	data, _ := tableBytes(t, randomCorpus(t, 2, 12, 3), Options{MaxLength: 3, Reordering: []Reordering{HierMSLR}})
	return data
}

func readAll(data []byte) error {
	var table Table
	if err := table.readIndex(data); err != nil {
		return err
	}
	return eachPhrase(&table, nil, func([]int32, Entry) {})
}

func TestAnyDamageIsAnError(t *testing.T) {
	data := smallTable(t)
	if err := readAll(data); err != nil {
		t.Fatal(err)
	}
	for i := range data {
		if readAll(data[:i]) == nil {
			t.Fatalf("a table cut at byte %d was read", i)
		}
		data[i] ^= 0x10
		if readAll(data) == nil {
			t.Fatalf("a change of byte %d went unnoticed", i)
		}
		data[i] ^= 0x10
	}
}

func TestOpenNamesTheFile(t *testing.T) {
	good := smallTable(t)
	newer := slices.Clone(good)
	newer[len(magic)]++
	for want, data := range map[string][]byte{"empty": nil, "not a phrase table": []byte("a ||| b"), "format 3": newer, "damaged": good[:len(good)-1]} {
		path := filepath.Join(t.TempDir(), "table")
		if err := os.WriteFile(path, data, 0o666); err != nil {
			t.Fatal(err)
		}
		if _, err := Open(path); err == nil || !strings.Contains(err.Error(), path) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// FuzzTable repairs the checksums, so that it reaches the code behind them.
func FuzzTable(f *testing.F) {
	f.Add(smallTable(f))
	f.Fuzz(func(_ *testing.T, data []byte) {
		data = slices.Clone(data)
		if end := len(data) - footerSize; end >= 0 {
			start := min(binary.LittleEndian.Uint64(data[end:]), uint64(end))
			binary.LittleEndian.PutUint32(data[end+8:], crc32.ChecksumIEEE(data[start:end]))
		}
		var table Table
		if table.readIndex(data) != nil {
			return
		}
		for i := range len(table.pages) - 1 {
			table.pages[i].sum = crc32.ChecksumIEEE(data[table.pages[i].start:table.pages[i+1].start])
			_, _ = table.Lookup(append(slices.Clip(table.first(i)), 1), new(Entries))
			_, _ = table.Lookup(table.first(i), new(Entries))
		}
		_ = table.Each(func([]int32, []Entry) error { return nil })
	})
}
