package tempfile

import (
	"path/filepath"
	"testing"
)

func TestScratchAvoidsMemory(t *testing.T) {
	if !InMemory("/dev/shm") || InMemory("/var/tmp") {
		t.Skip("needs /dev/shm in memory and /var/tmp on a disk")
	}
	t.Setenv("TMPDIR", "/dev/shm")
	for asked, want := range map[string]string{"": "/var/tmp", "/dev/shm": "/dev/shm"} {
		file, err := NewScratch(asked, "tandem-test-")
		if err != nil {
			t.Fatal(err)
		}
		if file.Close(); filepath.Dir(file.Name()) != want {
			t.Errorf("asked for %q and got %s, want a file in %s", asked, file.Name(), want)
		}
	}
}
