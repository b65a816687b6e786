package process

import (
	"context"
	"fmt"
	"math"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/protocol/rpc"
)

func TestStall(t *testing.T) {
	const tick, never = longestTick, 0
	hung := func(i int) usage {
		return usage{cpu: time.Duration(i) * 10 * time.Millisecond, runnable: i%5 == 0, offline: true}
	}
	busy := func(i int) usage { return usage{cpu: time.Duration(i) * 8 * tick, runnable: true, offline: true} }
	first, quick := pace{inBatch: true}, pace{true, time.Millisecond}
	for name, c := range map[string]struct {
		usage func(i int) usage
		wrote bool
		pace  pace
		fails time.Duration
	}{
		"hung":                       {usage: hung, fails: 10*time.Minute + tick},
		"hung in the first batch":    {usage: hung, pace: first, fails: time.Minute + tick},
		"hung after slow batches":    {usage: hung, pace: pace{true, 3 * time.Second}, fails: 5*time.Minute + tick},
		"waiting for a server":       {usage: func(i int) usage { return usage{offline: i != 2} }, pace: quick, fails: 10*time.Minute + tick},
		"looping":                    {usage: busy, pace: quick, fails: 10*time.Minute + tick},
		"looping after slow batches": {usage: busy, pace: pace{true, 3 * time.Second}, fails: 50*time.Minute + tick},
		"computing the first batch":  {usage: busy, pace: first, fails: never},
		"computing between batches":  {usage: busy, pace: pace{false, time.Millisecond}, fails: never},
		"computing aloud in a batch": {usage: busy, pace: quick, wrote: true, fails: never},
		"stopped":                    {usage: func(int) usage { return usage{stopped: true} }, fails: time.Minute},
		"slow":                       {usage: func(i int) usage { return usage{cpu: time.Duration(i) * tick / 20} }, fails: never},
		"starved":                    {usage: func(int) usage { return usage{runnable: true, offline: true} }, pace: quick, fails: never},
		"downloading":                {usage: func(i int) usage { return usage{bytes: int64(i) * 100_000} }, pace: quick, fails: never},
		"talking":                    {usage: func(int) usage { return usage{} }, wrote: true, fails: never},
		"working a spell":            {usage: func(i int) usage { return usage{cpu: time.Duration(i/20) * tick} }, fails: never},
	} {
		s, failed := stall{limit: idleLimit, tick: tick}, time.Duration(never)
		for i := 1; i < 1000 && failed == never; i++ {
			if s.observe(c.usage(i), c.wrote, c.pace) != nil {
				failed = time.Duration(i) * tick
			}
		}
		if failed != c.fails {
			t.Errorf("%s: failed after %v, want %v", name, failed, c.fails)
		}
	}
}

// reporter is a plugin whose step is a function.
type reporter struct {
	rpc.Client
	run func(protocol.Monitor)
}

func (r reporter) Run(_ context.Context, _ protocol.Task, monitor protocol.Monitor) error {
	r.run(monitor)
	return nil
}

func TestAFiltersProgressMarksItsBatches(t *testing.T) {
	for operation, want := range map[string]string{"filter": "[false false true false true true]", protocol.WholeCorpus: "[false false false false false false]"} {
		p, seen := &Process{watchdog: &watchdog{}}, []bool{}
		p.Client = reporter{run: func(monitor protocol.Monitor) {
			for _, stage := range []string{"loading", protocol.FilterStage, protocol.FilterStage} {
				monitor.Progress(stage, 0, 0)
				seen = append(seen, p.watchdog.batches.now().inBatch, p.watchdog.batches.now().slowest > 0)
			}
		}}
		err := p.Run(t.Context(), protocol.Task{Kind: protocol.Filter, Operation: operation}, protocol.Monitor{Progress: func(string, int64, int64) {}})
		if err != nil || fmt.Sprint(seen) != want || p.watchdog.batches.now().inBatch {
			t.Errorf("%s: got %v, %v", operation, seen, err)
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

// Python without buffering writes a line's end apart.
func TestThePromiseMayComeInPieces(t *testing.T) {
	for text, want := range map[string]bool{rpc.QuietLine: false, rpc.QuietLine + "x": true} {
		var output tail
		killed := false
		(&stdout{}).watch(iotest.OneByteReader(strings.NewReader(text)), &output, func(error) { killed = true })
		if killed != want || strings.Contains(output.excerpt(), "quiet") {
			t.Errorf("%q: killed is %v, with the output %q", text, killed, output.excerpt())
		}
	}
}
