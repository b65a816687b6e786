package corpus

import (
	"os"
	"path/filepath"
	"testing"
)

func TestDistinctSeesTheFileBehindStandardInput(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "text"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	inputs, outputs := []string{Stdin}, []string{file.Name()}
	if err := Distinct(inputs, outputs); err != nil {
		t.Error(err)
	}
	defer func(stdin *os.File) { os.Stdin = stdin }(os.Stdin)
	if os.Stdin = file; Distinct(inputs, outputs) == nil {
		t.Error("the input would be replaced")
	}
}
