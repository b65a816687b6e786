package store

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func must(t *testing.T, err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T) *Store {
	s, err := Open(t.TempDir())
	must(t, err)
	t.Cleanup(s.Close)
	return s
}

// begin starts a step that has a file, a checkpoint, and the draft of a killed writer.
func begin(t *testing.T, s *Store, key string) *Work {
	work, result, err := s.Begin(key)
	if must(t, err); result != nil {
		t.Fatal("the step is done already")
	}
	must(t, os.MkdirAll(work.Folder.Scratch(), 0o777))
	for _, name := range []string{"model", "scratch/checkpoint", "other.tandem-tmp-ABCDEFGH"} {
		must(t, os.WriteFile(filepath.Join(work.Dir, name), []byte("text"), 0o666))
	}
	return work
}

func TestCommitThatWasCutShortIsFinished(t *testing.T) {
	s, key := open(t), Hash(1)
	work := begin(t, s, key)
	_, err := work.Commit("a")
	must(t, err)
	work.Close()
	// A reboot may undo the rename, and the removal of the checkpoints.
	must(t, os.Rename(s.done(key), string(s.Folder(key))))
	must(t, os.Mkdir(s.Folder(key).Scratch(), 0o777))

	work, result, err := s.Begin(key)
	if must(t, err); work != nil || len(result.Files) != 1 || s.Lookup(key) == nil || exists(filepath.Join(result.Dir, "scratch")) {
		t.Errorf("got %v and %+v, want a result with one file", work, result)
	}
}

func TestTornRecordLeavesTheCheckpoint(t *testing.T) {
	for _, record := range []string{"", "{}", `{"files": {"mod`, "\x00\x00\x00", `{"files": {"model": {"size": 9}}}`} {
		s, key := open(t), Hash(1)
		begin(t, s, key).Close()
		must(t, os.WriteFile(s.Folder(key).path(recordFile), []byte(record), 0o666))
		work, _, err := s.Begin(key)
		if must(t, err); work == nil || !exists(filepath.Join(work.Folder.Scratch(), "checkpoint")) {
			t.Fatalf("with the record %q the step cannot resume", record)
		}
		work.Close()
	}
}

func TestTornKeySpoilsNoOther(t *testing.T) {
	s := open(t)
	run, err := s.Enter(t.Context(), Experiment{ID: "e"})
	must(t, err)
	uses := []Use{{Hash(1), -1}, {Hash(2), 12}, {Hash(3), 3}}
	_, err = run.Keep(t.Context(), uses[:2]...)
	must(t, err)
	info, err := os.Stat(s.runFile(run.ID, keysExtension))
	must(t, err)
	must(t, os.Truncate(s.runFile(run.ID, keysExtension), info.Size()-2)) // the disk was full
	_, err = run.Keep(t.Context(), uses[2])
	must(t, err)
	if got, _ := s.Uses(run.ID); !slices.Equal(got, []Use{uses[0], uses[2]}) {
		t.Errorf("got %v", got)
	}
}
