package main

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

func TestFindsWhatOnePlatformLacks(t *testing.T) {
	t.Chdir(t.TempDir())
	err := os.CopyFS(".", fstest.MapFS{
		"go.mod":  {Data: []byte("module example\n")},
		"stop.go": {Data: []byte("package example\n\nimport \"syscall\"\n\nfunc Stop(pid int) error { return syscall.Kill(pid, 9) }\n")},
	})
	if err != nil {
		t.Fatal(err)
	}
	if err := check("darwin/arm64", []string{"."}); err != nil {
		t.Errorf("darwin: %v", err)
	}
	if err := check("windows/amd64", []string{"."}); err == nil || !strings.Contains(err.Error(), "undefined: syscall.Kill") {
		t.Errorf("windows: got %v, want a fault in syscall.Kill", err)
	}
}
