//go:build unix

package launcher

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// install writes a plugin that notes its start in the working directory of the test, and then acts a role.
func install(t *testing.T, dir, name, role string) {
	t.Helper()
	home, err := os.Getwd()
	must(t, err)
	script := fmt.Sprintf("#!/bin/sh\n: > '%s/%s.started'\nexec '%s' act %s\n", home, name, actor("").Command[0], role)
	must(t, os.WriteFile(filepath.Join(dir, Prefix+name), []byte(script), 0o777))
}

func TestInstalledIgnoresTheWorkingDirectory(t *testing.T) {
	folder, path := t.TempDir(), t.TempDir()
	t.Chdir(t.TempDir())
	install(t, ".", "here", "good")
	install(t, folder, "both", "good")
	install(t, path, "both", "good")
	install(t, path, "script.py", "good")
	must(t, os.WriteFile(filepath.Join(path, Prefix+"notes"), nil, 0o666))
	t.Setenv(FolderVariable, ":"+folder)
	t.Setenv("PATH", ".::./:"+path+":")
	specs := Installed()
	if len(specs) != 2 || specs[0].Name != "both" || specs[0].Dir != folder || specs[1].Name != "script" {
		t.Errorf("got %+v", specs)
	}
	_, err := Open(Spec{Name: "p", Command: []string{Prefix + "here"}})
	wantError(t, err, "relative to current directory")
}

func TestProvider(t *testing.T) {
	folder := t.TempDir()
	t.Chdir(t.TempDir())
	t.Setenv(FolderVariable, folder)
	t.Setenv("PATH", "")
	install(t, folder, "broken", "broken")
	install(t, folder, "other", "good")
	if plugin, err := Provider(t.Context(), "", "missing"); plugin != nil || !strings.Contains(fmt.Sprint(err), "plugin broken did not start") {
		t.Errorf("got %v, %v", plugin, err)
	}

	install(t, folder, "a-stuck", "stuck")
	if plugin, err := Provider(t.Context(), "", "fake"); err != nil || plugin.Name != "other" {
		t.Errorf("among plugins that fail: got %v, %v", plugin, err)
	}

	install(t, folder, "fake", "good")
	must(t, os.Remove("broken.started"))
	if plugin, err := Provider(t.Context(), "", "fake"); err != nil || plugin.Name != "fake" {
		t.Errorf("by its name: got %v, %v", plugin, err)
	} else if _, err := os.Stat("broken.started"); err == nil {
		t.Error("an unrelated plugin was started")
	}
}

func TestChecksum(t *testing.T) {
	spec := Spec{Name: "p", Command: []string{"/bin/sh", "script"}, Dir: t.TempDir()}
	must(t, os.WriteFile(filepath.Join(spec.Dir, "script"), []byte("old"), 0o666))
	identity := open(t, spec).Identity
	if spec.SHA256 = fmt.Sprintf("%X", sha256.Sum256([]byte("old"))); open(t, spec).Identity != identity {
		t.Error("the checksum changed the identity")
	}
	must(t, os.WriteFile(filepath.Join(spec.Dir, "script"), []byte("new"), 0o666))
	_, err := Open(spec)
	if wantError(t, err, fmt.Sprintf("%x", sha256.Sum256([]byte("new")))); !errors.Is(err, ErrChecksum) {
		t.Errorf("got %v", err)
	}
}
