package tempfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// holds requires a folder's files to be those listed, as "name=content" with spaces between.
func holds(t *testing.T, dir, want string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	check(t, err)
	var got []string
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		check(t, err)
		got = append(got, entry.Name()+"="+string(content))
	}
	if strings.Join(got, " ") != want {
		t.Errorf("the folder holds %q, want %q", got, want)
	}
}

func TestOnlyAWholeFileReplacesTheOld(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "f")
	check(t, Save(path, strings.NewReader("old")), Check(path), Check(path+"2"))
	err := Replace(path, func(w io.Writer) error {
		_, err := io.WriteString(w, "half")
		return errors.Join(err, io.ErrUnexpectedEOF)
	})
	if !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
	holds(t, dir, "f=old")
	check(t, Save(path, strings.NewReader("new")))
	holds(t, dir, "f=new")
}

func TestAKilledWritersDraftIsRemoved(t *testing.T) {
	t.Chdir(t.TempDir())
	killed, err := Create("f")
	check(t, err)
	check(t, killed.file.Close(), os.WriteFile("f.tmp", []byte("mine"), 0o666), Save("f", strings.NewReader("new")))
	holds(t, ".", "f=new f.tmp=mine")
}

func TestCheckNamesWhatCannotBeWritten(t *testing.T) {
	dir := t.TempDir()
	for _, path := range []string{"", dir, filepath.Join(dir, "missing", "f")} {
		if err := Check(path); err == nil || !strings.HasPrefix(err.Error(), "create "+path+": ") || strings.Contains(err.Error(), marker) {
			t.Errorf("%q: got %v", path, err)
		}
	}
}

func TestScratchIsGoneAfterClose(t *testing.T) {
	dir := t.TempDir()
	s, err := NewScratch(dir, "s")
	check(t, err)
	check(t, s.Close())
	holds(t, dir, "")
}
