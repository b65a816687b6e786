//go:build unix

package process

import (
	"os"
	"path/filepath"
	"testing"
)

func TestSocketFoldersArePrivateAndThoseOfTheDeadAreRemoved(t *testing.T) {
	root, err := os.MkdirTemp("/tmp", "t") // short enough for a socket
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(root)
	t.Setenv("TMPDIR", root)
	create := func() string {
		dir, remove, err := newSocketFolder()
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(remove)
		return dir
	}
	live := create()
	if info, err := os.Stat(live); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("got %v, %v", info, err)
	}
	stays := map[string]bool{live: true, filepath.Join(root, socketPrefix+"1"): false, filepath.Join(root, "another-program"): true}
	for dir := range stays {
		if err := os.MkdirAll(filepath.Join(dir, "plugin-dir1"), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	create()
	for dir, want := range stays {
		if _, err := os.Stat(dir); (err == nil) != want {
			t.Errorf("%s: got %v", dir, err)
		}
	}
}
