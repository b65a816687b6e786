package display

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
)

const (
	// rateWindow is about how far back the speed is measured, since it changes with the share of the cores.
	rateWindow = 30 * time.Second
	// noticeGap is the least time between two of a step's notices that are not warnings. Its log has them all.
	noticeGap = 15 * time.Second
)

// task is a running step.
type task struct {
	name     string
	started  time.Time
	bar      *mpb.Bar
	stop     chan struct{}
	reporter sync.WaitGroup

	mutex        sync.Mutex
	stage        string
	total        int64
	older, newer mark // the speed is measured from older, which newer replaces in time
	latest       mark
	lastNotice   time.Time
}

type mark struct {
	at   time.Time
	done int64
}

func (t *task) progress(stage string, done, total int64) {
	t.advance(stage, mark{time.Now(), done}, total)
}

func (t *task) advance(stage string, now mark, total int64) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if stage != t.stage || total != t.total || now.done < t.older.done || t.older.at.IsZero() {
		t.older, t.newer = now, now
	} else if now.at.Sub(t.newer.at) > rateWindow {
		t.older, t.newer = t.newer, now
	}
	t.stage, t.total, t.latest = stage, total, now
}

// status says how far the step is, and how long its current stage will take.
func (t *task) status(now time.Time) string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	running := now.Sub(t.started).Round(time.Second).String() + " so far"
	switch {
	case t.latest.at.IsZero():
		return running
	case t.total <= 0 && t.latest.done == 0:
		return t.stage + ", " + running
	case t.total <= 0:
		return fmt.Sprintf("%s %d, %s", t.stage, t.latest.done, running)
	}
	done := min(t.latest.done, t.total)
	if span, gained := t.latest.at.Sub(t.older.at), done-t.older.done; span >= time.Second && gained > 0 {
		left := time.Duration(float64(span) * float64(t.total-done) / float64(gained))
		running = max(left-now.Sub(t.latest.at), time.Second).Round(time.Second).String() + " left"
	}
	return fmt.Sprintf("%s %d%%, %s", t.stage, 100*done/t.total, running)
}

// fill draws the bar of the current stage.
func (t *task) fill(bar mpb.BarFiller) mpb.BarFiller {
	return mpb.BarFillerFunc(func(w io.Writer, stats decor.Statistics) error {
		t.mutex.Lock()
		stats.Current, stats.Total = max(0, min(t.latest.done, t.total)), max(t.total, 1)
		t.mutex.Unlock()
		return bar.Fill(w, stats)
	})
}

// notices shows a step's log records as lines.
type notices struct {
	task    *task
	display *Display
	attrs   []slog.Attr
}

func (n *notices) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }
func (n *notices) WithGroup(string) slog.Handler                    { return n }

func (n *notices) WithAttrs(attrs []slog.Attr) slog.Handler {
	return &notices{n.task, n.display, slices.Concat(n.attrs, attrs)}
}

func (n *notices) Handle(_ context.Context, record slog.Record) error {
	var line strings.Builder
	if record.Level >= slog.LevelWarn {
		line.WriteString("warning: ")
	} else if !n.task.noticeDue() {
		return nil
	}
	line.WriteString(record.Message)
	record.AddAttrs(n.attrs...)
	for attr := range record.Attrs {
		if attr.Value.Kind() == slog.KindFloat64 {
			fmt.Fprintf(&line, " %s=%.6g", attr.Key, attr.Value.Float64())
		} else {
			fmt.Fprint(&line, " ", attr)
		}
	}
	n.display.Printf("%s: %s", n.task.name, &line)
	return nil
}

func (t *task) noticeDue() bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if time.Since(t.lastNotice) < noticeGap || time.Since(t.started) < noticeGap {
		return false
	}
	t.lastNotice = time.Now()
	return true
}
