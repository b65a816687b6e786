package parallel

import (
	"errors"
	"slices"
	"testing"
)

func naturals(yield func(int, error) bool) {
	for i := 0; yield(i, nil); {
		i++
	}
}

func TestForVisitsEachIndexOnce(t *testing.T) {
	visits := make([]int, 1000)
	err := For(t.Context(), 4, len(visits), func(_, i int) error { visits[i]++; return nil })
	if err != nil || slices.Min(visits) != 1 || slices.Max(visits) != 1 {
		t.Fatal(err, visits)
	}
}

func TestMapKeepsOrderAndStopsAnEndlessStream(t *testing.T) {
	enough := errors.New("enough")
	next := 0
	err := Map(t.Context(), 4, naturals, func(_, i int) (int, error) { return 2 * i, nil }, func(got int) error {
		if got != 2*next {
			t.Errorf("result %d is %d", next, got)
		}
		if next++; next == 500 {
			return enough
		}
		return nil
	})
	if !errors.Is(err, enough) {
		t.Fatal(err)
	}
}

func TestMapReturnsAWorkersError(t *testing.T) {
	broken := errors.New("broken")
	err := Map(t.Context(), 2, naturals, func(_, i int) (int, error) {
		if i == 37 {
			return 0, broken
		}
		return i, nil
	}, func(int) error { return nil })
	if !errors.Is(err, broken) {
		t.Fatal(err)
	}
}
