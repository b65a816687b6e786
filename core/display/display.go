// Package display shows how a run is going: as progress bars on a terminal, and as plain lines elsewhere.
package display

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/mattn/go-runewidth"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/tandem-mt/tandem/core/plan"
	"github.com/tandem-mt/tandem/core/protocol"
)

// Without a terminal, a running step reports after pauses that double from firstReport to longestSilent.
const (
	firstReport   = 5 * time.Second
	longestSilent = 2 * time.Minute
)

// Display is a scheduler's observer.
type Display struct {
	mutex sync.Mutex // for out
	out   io.Writer
	bars  *mpb.Progress // nil without a terminal
	width func() int

	total, ended int
	running      map[*plan.Step]*task
}

// New starts a display of the given number of steps.
func New(out io.Writer, total int) *Display {
	d := &Display{out: out, total: total, running: map[*plan.Step]*task{}}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		d.bars = mpb.New(mpb.WithOutput(out))
		d.out, d.width = d.bars, func() int {
			width, _, _ := term.GetSize(int(file.Fd()))
			return max(width, 40)
		}
	}
	return d
}

// Close waits until the last line is shown.
func (d *Display) Close() {
	if d.bars != nil {
		d.bars.Wait()
	}
}

// Printf shows a line. It is safe for concurrent use.
func (d *Display) Printf(format string, args ...any) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.bars != nil {
		format = "\r" + format // the echo of Ctrl-C moves the cursor
	}
	fmt.Fprintf(d.out, format+"\n", args...)
}

// Started shows a step from now until it has ended.
func (d *Display) Started(step *plan.Step) protocol.Monitor {
	t := &task{name: step.Name, started: time.Now(), stop: make(chan struct{})}
	d.running[step] = t
	if d.bars != nil {
		t.bar = d.bars.New(0, mpb.BarStyle(), mpb.BarRemoveOnComplete(), mpb.BarWidth(24),
			mpb.PrependDecorators(decor.Any(func(decor.Statistics) string {
				width := min(64, d.width()/3)
				return runewidth.FillRight(shorten(t.name, width), width)
			})),
			mpb.BarFillerMiddleware(t.fill),
			mpb.AppendDecorators(decor.Any(func(decor.Statistics) string {
				width := d.width()
				width -= min(64, width/3) + min(24, width/5) + 2
				return runewidth.FillRight(shorten(t.status(time.Now()), width), width)
			})))
	} else {
		t.reporter.Go(func() { d.reportOn(t) })
	}
	return protocol.Monitor{Progress: t.progress, Log: slog.New(&notices{task: t, display: d})}
}

// shorten cuts the middle out of text that is wider than width.
func shorten(text string, width int) string {
	excess := runewidth.StringWidth(text) - width
	if excess <= 0 {
		return text
	}
	return runewidth.Truncate(text, width/3, "") + runewidth.TruncateLeft(text, width/3+excess+1, "…")
}

func (d *Display) reportOn(t *task) {
	for pause := firstReport; ; pause = min(2*pause, longestSilent) {
		select {
		case now := <-time.After(pause):
			d.Printf("%s: %s", t.name, t.status(now))
		case <-t.stop:
			return
		}
	}
}

// Waiting says that another run has the step.
func (d *Display) Waiting(step *plan.Step) {
	d.Printf("%s: waiting for another run, which is working on it", step.Name)
}

// Ended replaces a step's bar by a line.
func (d *Display) Ended(step *plan.Step, err error) {
	if !errors.Is(err, context.Canceled) { // it may start again
		d.ended++
	}
	var took time.Duration
	t := d.running[step]
	if t != nil {
		delete(d.running, step)
		close(t.stop)
		t.reporter.Wait()
		if t.bar != nil {
			t.bar.Abort(true)
		}
		took = time.Since(t.started)
	}
	switch {
	case errors.Is(err, context.Canceled):
		d.Printf("%s: stopped", step.Name)
	case err != nil:
		cause, _, _ := strings.Cut(err.Error(), "\n")
		d.Printf("[%d/%d] %s: FAILED: %s", d.ended, d.total, step.Name, cause)
	case t == nil: // it was in the store after all
	case !step.Scores() || took > firstReport: // a line for every quick score would bury the rest
		d.Printf("[%d/%d] %s: done in %s", d.ended, d.total, step.Name, duration(took))
	}
}

// duration writes a time span to the precision that people care about.
func duration(d time.Duration) string {
	if d < 10*time.Second {
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return d.Round(time.Second).String()
}
