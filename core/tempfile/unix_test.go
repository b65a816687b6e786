//go:build unix

package tempfile

import (
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestLinksAndPermissionsAreKept(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.WriteFile("f", nil, 0o600), os.Symlink("f", "link"), Save("link", strings.NewReader("new")))
	holds(t, ".", "f=new link=new")
	if info, err := os.Stat("f"); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestAPipeIsWrittenNotReplaced(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, syscall.Mkfifo("pipe", 0o600), Check("pipe")) // Check needs no reader
	pipe, err := os.OpenFile("pipe", os.O_RDONLY|syscall.O_NONBLOCK, 0)
	check(t, err)
	defer pipe.Close()
	check(t, Save("pipe", strings.NewReader("new")))
	got := make([]byte, 3)
	if _, err := io.ReadFull(pipe, got); err != nil || string(got) != "new" {
		t.Errorf("read %q, %v", got, err)
	}
}

func TestScratchHasNoNameWhileInUse(t *testing.T) {
	dir := t.TempDir()
	s, err := NewScratch(dir, "s")
	check(t, err)
	defer s.Close()
	holds(t, dir, "")
}
