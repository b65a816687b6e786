package scheduler

import (
	"testing"

	"pgregory.net/rapid"
)

func TestAdmittedStepsGetEveryUsableCore(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cores := rapid.IntRange(1, 64).Draw(t, "cores")
		var limits []int
		free, usable := cores, 0
		for _, limit := range rapid.SliceOf(rapid.IntRange(1, cores)).Draw(t, "limits") {
			if free -= claim(limit, cores); free >= 0 {
				limits, usable = append(limits, limit), usable+limit
			}
		}
		given := 0
		for i, share := range divide(cores, limits) {
			if given += share; share < claim(limits[i], cores) || share > limits[i] {
				t.Fatalf("a step that can use %d cores got %d", limits[i], share)
			}
		}
		if given != min(cores, usable) {
			t.Fatalf("%d of %d cores were given", given, cores)
		}
	})
}
