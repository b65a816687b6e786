package main

import (
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/protocol"
)

// keptScores names a scores file, and one beside it with hashes of what made it and of itself.
type keptScores struct{ scores, key string }

func (k keptScores) record(key uint64) (string, error) {
	sum := xxhash.New()
	err := hashFiles(sum, k.scores)
	return fmt.Sprintf("tandem scores 1 %016x %016x", key, sum.Sum64()), err
}

func (k keptScores) madeBy(key uint64) bool {
	lines, _ := corpus.ReadLines(k.key)
	if len(lines) != 1 {
		return false
	}
	record, err := k.record(key)
	return err == nil && lines[0] == record
}

func (k keptScores) replace(with string, key uint64) error {
	if err := publishFiles(filepath.Dir(with), map[string]string{filepath.Base(with): k.scores}); err != nil {
		return err
	}
	record, err := k.record(key)
	if err != nil {
		return err
	}
	return corpus.WriteLines(k.key, []string{record})
}

// taskKey hashes all that a step's result depends on: its options, its inputs' contents and its program.
func taskKey(task protocol.Task, plugin string) (uint64, error) {
	path, err := os.Executable()
	if err != nil {
		return 0, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return 0, err
	}
	sum := xxhash.New()
	if err := json.NewEncoder(sum).Encode([]any{protocol.NewStamp(info), plugin, task.Component, task.Languages, task.Options}); err != nil {
		return 0, err
	}
	for _, name := range slices.Sorted(maps.Keys(task.Inputs)) {
		in := task.Inputs[name]
		fmt.Fprintln(sum, name, in.Languages)
		for _, path := range []string{in.Path, in.Source, in.Target} {
			if err := hashFiles(sum, path); path != "" && err != nil {
				return 0, err
			}
		}
	}
	return sum.Sum64(), nil
}

// hashFiles writes a file, or all those of a folder, each with its length.
func hashFiles(sum io.Writer, path string) error {
	if info, err := os.Stat(path); err != nil {
		return err
	} else if info.IsDir() {
		return fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			return hashFiles(sum, filepath.Join(path, name))
		})
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	size, err := io.Copy(sum, file)
	fmt.Fprintln(sum, size)
	return err
}
