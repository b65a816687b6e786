package display

import (
	"testing"
	"time"
)

func TestTimeLeftFollowsTheRecentSpeed(t *testing.T) {
	start := time.Unix(1000, 0)
	task := &task{started: start}
	done := int64(0)
	for second := range 201 { // one unit a second, and then two
		task.advance("epoch", mark{start.Add(time.Duration(second) * time.Second), done}, 500)
		done += 1 + int64(second/100)
	}
	now := start.Add(200 * time.Second)
	if got, want := task.status(now), "epoch 60%, 1m40s left"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	task.advance("validate", mark{now, 7}, 0)
	if got, want := task.status(now), "validate 7, 3m20s so far"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
