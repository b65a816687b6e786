package disksort

import (
	"bytes"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestRecordsComeBackInOrderAndInWholeGroups(t *testing.T) {
	group := func(record []byte) []byte { return record[:min(len(record), 2)] }
	for _, memory := range []int{20 << 10, 1 << 20, 8 << 20} { // the first merges in several passes
		random, dir := rand.New(rand.NewPCG(1, uint64(memory))), t.TempDir()
		s := New(dir, memory, 3)
		var want, got [][]byte
		for i := range 30000 {
			record := make([]byte, random.IntN(30)) // mostly zeros, which padding looks like
			for j := range record {
				record[j] = byte(random.IntN(4) / 3 * random.IntN(256))
			}
			if want = append(want, record); s.Add(i%3, record) != nil {
				t.Fatal("adding failed")
			}
		}
		for batch, err := range s.Sorted(t.Context(), group) {
			if err != nil {
				t.Fatal(err)
			}
			if first, _, _ := batch.Next(); len(got) > 0 && bytes.Equal(group(first), group(got[len(got)-1])) {
				t.Fatalf("two batches share the group of %v", first)
			}
			for len(batch) > 0 {
				record, repeats, rest := batch.Next()
				got, batch = append(got, slices.Repeat([][]byte{record}, repeats)...), rest
			}
		}
		if slices.SortFunc(want, bytes.Compare); !slices.EqualFunc(got, want, bytes.Equal) {
			t.Errorf("with %d bytes the records are not the sorted ones", memory)
		}
		err := s.Close()
		if left, _ := os.ReadDir(dir); err != nil || len(left) > 0 {
			t.Errorf("closing gave %v and left %v", err, left)
		}
	}
}

func TestKeysSortAsTheirIDs(t *testing.T) {
	id := rapid.OneOf(rapid.Int32Range(0, math.MaxInt32), rapid.SampledFrom([]int32{126, 127, 1<<14 - 2, 1<<14 - 1, 1<<21 - 2, 1<<21 - 1}))
	rapid.Check(t, func(r *rapid.T) {
		a, b := rapid.SliceOfN(id, 0, 3).Draw(r, "a"), rapid.SliceOfN(id, 0, 3).Draw(r, "b")
		x, y := append(AppendKey(nil, a), 0xFF), append(AppendKey(nil, b), 0xFF)
		if bytes.Compare(x, y) != slices.Compare(a, b) || !slices.Equal(AppendIDs(nil, Key(x)), a) || len(Key(x)) != len(x)-1 {
			r.Fatalf("got %v and %v", x, y)
		}
	})
}
