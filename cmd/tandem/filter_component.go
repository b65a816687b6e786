package main

import (
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/tandem-mt/tandem/core/corpus/format"
	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/tempfile"
)

// corpusTask readies the step of a filter or a noise, which reads a corpus under the name input.
// find returns the corpora that its options name.
func (w *workspace) corpusTask(cmd *cobra.Command, c *openComponent, job pluginJob, input string, from *corpusFlags,
	find func(name string) (format.Corpus, error),
) (protocol.Task, error) {
	w.strict, c.scratch = c.identity != "", w.dir
	job.Languages, job.Inputs = from.languages(), map[string]protocol.Input{input: {}}
	job.Corpus = func(name string) (protocol.Input, error) {
		found, err := find(name)
		if err != nil {
			return protocol.Input{}, err
		}
		return w.stage(cmd.Context(), found)
	}
	task, err := c.task(cmd, job)
	if err == nil { // after the options are checked, since it may take long
		task.Inputs[input], err = w.stage(cmd.Context(), from.Corpus)
	}
	return task, err
}

func (w *workspace) monitor() protocol.Monitor {
	return protocol.Monitor{Log: w.log, Progress: logProgress(w.log)}
}

// publishFiles copies the files of a step's folder to their places, where they appear once all are whole.
func publishFiles(dir string, places map[string]string) error {
	var files []*tempfile.Replacement
	for name, place := range places {
		in, err := os.Open(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		defer in.Close()
		out, err := tempfile.Create(place)
		if err != nil {
			return err
		}
		defer out.Close()
		if _, err := io.Copy(out, in); err != nil {
			return err
		}
		files = append(files, out)
	}
	for _, file := range files {
		if err := file.Commit(); err != nil {
			return err
		}
	}
	return nil
}

// logProgress reports on a long stage every ten seconds.
func logProgress(log *slog.Logger) func(stage string, done, total int64) {
	var last atomic.Int64
	last.Store(time.Now().Unix())
	return func(stage string, done, _ int64) {
		if before, now := last.Load(), time.Now().Unix(); now-before >= 10 && last.CompareAndSwap(before, now) {
			log.Info(stage, "done", done)
		}
	}
}
