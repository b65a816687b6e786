package slurm

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tandem-mt/tandem/core/protocol"
)

const (
	levelProgress = slog.LevelDebug - 4
	progressGap   = 5 * time.Second
)

// reportTo returns a job's end of a monitor, which writes lines of JSON.
func reportTo(output io.Writer) protocol.Monitor {
	log := slog.New(slog.NewJSONHandler(output, &slog.HandlerOptions{Level: levelProgress}))
	var mutex sync.Mutex
	var last time.Time
	return protocol.Monitor{Log: log, Progress: func(stage string, done, total int64) {
		mutex.Lock()
		defer mutex.Unlock()
		if time.Since(last) > progressGap {
			last = time.Now()
			log.Log(context.Background(), levelProgress, stage, "done", done, "total", total)
		}
	}}
}

// relay passes what a job has written on to the host's monitor.
type relay struct {
	path    string
	monitor protocol.Monitor
	offset  int64
	said    string // the last line that was no record, as from the shell or a failing tandem
}

func (r *relay) pass(ctx context.Context) {
	file, err := os.Open(r.path)
	if err != nil {
		return
	}
	defer file.Close()
	lines := bufio.NewReader(io.NewSectionReader(file, r.offset, 1<<60))
	for {
		line, err := lines.ReadString('\n')
		if err != nil { // the rest of it is yet to come
			return
		}
		r.offset += int64(len(line))
		var level slog.Level
		var record map[string]any
		decoder := json.NewDecoder(strings.NewReader(line))
		decoder.UseNumber()
		_ = decoder.Decode(&record)
		if name, _ := record[slog.LevelKey].(string); level.UnmarshalText([]byte(name)) != nil {
			r.said = strings.TrimSpace(line)
			r.monitor.Log.Debug("the job wrote", "line", r.said)
		} else {
			r.deliver(ctx, level, record)
		}
	}
}

func (r *relay) deliver(ctx context.Context, level slog.Level, record map[string]any) {
	message, _ := record[slog.MessageKey].(string)
	if level == levelProgress {
		count := func(key string) int64 {
			number, _ := record[key].(json.Number)
			n, _ := number.Int64()
			return n
		}
		r.monitor.Progress(message, count("done"), count("total"))
		return
	}
	var attrs []slog.Attr
	for _, key := range slices.Sorted(maps.Keys(record)) {
		if key != slog.MessageKey && key != slog.LevelKey && key != slog.TimeKey {
			attrs = append(attrs, slog.Any(key, record[key]))
		}
	}
	r.monitor.Log.LogAttrs(ctx, level, message, attrs...)
}
