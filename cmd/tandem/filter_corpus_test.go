package main

import (
	"os"
	"path/filepath"
	"testing"
)

// A plugin runs in a folder of its own, and is promised plain text.
func TestAPluginGetsAPlainFileUncopied(t *testing.T) {
	t.Chdir(t.TempDir())
	for content, copied := range map[string]bool{"a\nb\n": false, "a\r\nb": true} {
		if err := os.WriteFile("text", []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
		spare := filepath.Join(t.TempDir(), "copy")
		path, lines, err := plainFile(t.Context(), "text", spare)
		if got, _ := os.ReadFile(path); err != nil || string(got) != "a\nb\n" || lines != 2 || !filepath.IsAbs(path) || (path == spare) != copied {
			t.Errorf("%q: got %q in %s, %d lines, %v", content, got, path, lines, err)
		}
	}
}
