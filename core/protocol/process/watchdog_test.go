package process

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"
)

func TestStall(t *testing.T) {
	const tick, never = idleLimit / ticksPerLimit, 0
	for name, c := range map[string]struct {
		usage func(i int) usage
		wrote bool
		fails int // the tick
	}{
		"hung":            {usage: func(i int) usage { return usage{cpu: time.Duration(i) * 10 * time.Millisecond, runnable: i%5 == 0} }, fails: ticksPerLimit + 1},
		"stopped":         {usage: func(int) usage { return usage{stopped: true} }, fails: stoppedTicks},
		"slow":            {usage: func(i int) usage { return usage{cpu: time.Duration(i) * tick / 20} }, fails: never},
		"starved":         {usage: func(int) usage { return usage{runnable: true} }, fails: never},
		"downloading":     {usage: func(i int) usage { return usage{bytes: int64(i) * 100_000} }, fails: never},
		"talking":         {usage: func(int) usage { return usage{} }, wrote: true, fails: never},
		"working a spell": {usage: func(i int) usage { return usage{cpu: time.Duration(i/ticksPerLimit) * tick} }, fails: never},
	} {
		s, failed := stall{limit: idleLimit, tick: tick}, never
		for i := 1; i < 10*ticksPerLimit && failed == never; i++ {
			if s.observe(c.usage(i), c.wrote) != nil {
				failed = i
			}
		}
		if failed != c.fails {
			t.Errorf("%s: failed at tick %d, want %d", name, failed, c.fails)
		}
	}
}

func TestFirstNotFinite(t *testing.T) {
	for _, bad := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
		for at := -1; at < 21; at++ {
			values := make([]float32, 21)
			for i := range values {
				if values[i] = -math.MaxFloat32; i == at {
					values[i] = float32(bad)
				}
			}
			if got := firstNotFinite(values); got != at {
				t.Errorf("%v at %d was found at %d", bad, at, got)
			}
		}
	}
}

// A plugin that has not promised to be quiet, as those of earlier SDKs have not, may print.
func TestOutputIsAFaultOnlyAfterThePromise(t *testing.T) {
	for text, want := range map[string]bool{"tandem: quiet\n": false, "chatter\n": false, "tandem: quiet\nx": true, "x\ntandem: quiet\n": true} {
		var output tail
		killed := false
		s, err := newStdout(&output, func(error) { killed = true })
		if err != nil {
			t.Fatal(err)
		}
		s.first.Close()
		fmt.Fprint(s.writer, "1|1|unix|socket|grpc|\n", text)
		if s.flush(); killed != want || strings.Contains(output.excerpt(), "quiet") {
			t.Errorf("%q: killed is %v, with the output %q", text, killed, output.excerpt())
		}
		s.close()
	}
}
