//go:build unix

package machine

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestGPUsComeFromTheEnvironmentOrTheDriver(t *testing.T) {
	dir := t.TempDir()
	driver := "#!/bin/sh\necho 'GPU-aa, Model A'\necho 'GPU-bb, Model B'\n"
	if err := os.WriteFile(filepath.Join(dir, "nvidia-smi"), []byte(driver), 0o777); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
	for visible, want := range map[string][]string{"unset": {"GPU-aa", "GPU-bb"}, "": nil, "-1": nil, "3, 1": {"3", "1"}, "0,-1,2": {"0"}} {
		if t.Setenv(VisibleGPUs, visible); visible == "unset" {
			os.Unsetenv(VisibleGPUs)
		}
		m := Describe(t.Context(), true)
		if !slices.Equal(m.Devices, want) || !slices.Equal(m.GPUs, []string{"Model A", "Model B"}) || m.Memory <= 0 {
			t.Errorf("with %q: got %+v, want the devices %q", visible, m, want)
		}
	}
}
