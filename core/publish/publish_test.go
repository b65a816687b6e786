package publish

import (
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

type tree map[string]string

func sync(t *testing.T, dir string, outputs tree) (notices int) {
	t.Helper()
	var files []File
	for path, text := range outputs {
		files = append(files, Bytes(path, []byte(text)))
	}
	if err := Sync(t.Context(), dir, files, func(string) { notices++ }); err != nil {
		t.Fatal(err)
	}
	return notices
}

func write(t *testing.T, dir, name, text string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

func expect(t *testing.T, dir string, want tree) {
	t.Helper()
	got := tree{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || path[0] == '.' {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, path))
		got[path] = string(data)
		return err
	})
	if err != nil || !maps.Equal(got, want) {
		t.Errorf("got %v, %v\nwant %v", got, err, want)
	}
}

func TestOwnFilesAreReplacedAndWithdrawn(t *testing.T) {
	dir := t.TempDir()
	sync(t, dir, tree{"a": "1", "old/model/b": "2"})
	sync(t, dir, tree{"a": "3"})
	expect(t, dir, tree{"a": "3"})
	if _, err := os.Stat(filepath.Join(dir, "old")); err == nil {
		t.Error("an empty folder is left")
	}
}

func TestOtherFilesAreNeverLost(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "foreign", "mine")
	sync(t, dir, tree{"edited": "1", "x/stale": "2", "foreign": "3"})
	write(t, dir, "edited", "4")
	write(t, dir, "x/stale", "5")
	write(t, dir, "x/notes", "6")
	if notices := sync(t, dir, tree{"edited": "1", "foreign": "3"}); notices != 2 {
		t.Errorf("%d notices", notices)
	}
	expect(t, dir, tree{"edited": "1", "foreign": "3", "x/notes": "6",
		"set-aside/1/foreign": "mine", "set-aside/2/edited": "4", "set-aside/2/x/stale": "5"})
}

func TestLargeFileIsNeitherRecopiedNorLost(t *testing.T) {
	dir := t.TempDir()
	path, large := filepath.Join(dir, "model"), strings.Repeat("a", smallFile+1)
	sync(t, dir, tree{"model": large})
	before, _ := os.Stat(path)
	sync(t, dir, tree{"model": large})
	if after, _ := os.Stat(path); !os.SameFile(before, after) || !after.ModTime().Equal(before.ModTime()) {
		t.Error("it was copied again")
	}
	write(t, dir, "model", strings.ToUpper(large))
	if err := os.Chtimes(path, before.ModTime(), before.ModTime()); err != nil {
		t.Fatal(err)
	}
	if sync(t, dir, nil) != 1 {
		t.Error("an edit that kept the size and the date was deleted")
	}
}

func TestEscapeIsSafeAndReversible(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.StringN(1, 9, -1), rapid.StringMatching(`[./\\ %a]{1,4}|(con|NUL)(\.x)?`)).Draw(t, "text")
		name := Escape(text)
		if back, _ := url.PathUnescape(name); back != text {
			t.Fatalf("%q reads back as %q", name, back)
		}
		if !filepath.IsLocal(name) || strings.ContainsAny(name, `/\`) || strings.Trim(name, ". ") != name || reserved.MatchString(name) {
			t.Fatalf("%q is not safe", name)
		}
	})
}

func TestNamesDifferOnEveryFileSystem(t *testing.T) {
	names, long := Names{}, strings.Repeat("ü", 200)
	for _, pair := range [][2]string{{"a", "A"}, {"\u00e9", "e\u0301"}, {long + "1", long + "2"}} {
		first, second := names.In("d", pair[0]), names.In("d", pair[1])
		if first == second || !strings.Contains(second, "~") || len(second) > 255 || names.In("d", pair[0]) != first {
			t.Errorf("got %q and %q", first, second)
		}
	}
}

func TestEqualFileOfTheUserStaysTheirs(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "a", "1")
	sync(t, dir, tree{"a": "1"})
	sync(t, dir, nil)
	expect(t, dir, tree{"a": "1"})
}

func TestFileInPlaceOfFolderIsSetAside(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "report", "mine")
	sync(t, dir, tree{"report/a": "1", "report/b": "2"})
	expect(t, dir, tree{"report/a": "1", "report/b": "2", "set-aside/1/report": "mine"})
}

func TestLinkedFolders(t *testing.T) {
	for _, next := range []tree{nil, {"systems/model/a": "2"}} {
		dir, disk, archive := t.TempDir(), t.TempDir(), filepath.Join(t.TempDir(), "best")
		if err := os.Symlink(disk, filepath.Join(dir, "systems")); err != nil {
			t.Skip(err)
		}
		sync(t, dir, tree{"systems/model/a": "1"})
		model := filepath.Join(disk, "model")
		if os.Rename(model, archive) != nil || os.Symlink(archive, model) != nil {
			t.Fatal("cannot archive the model")
		}
		sync(t, dir, next)
		expect(t, archive, tree{"a": "1"})
		if next != nil {
			expect(t, disk, tree{"model/a": "2"})
		}
	}
}
