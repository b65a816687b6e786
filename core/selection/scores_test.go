package selection

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestScoresAsASpreadsheetSavesThem(t *testing.T) {
	path := filepath.Join(t.TempDir(), "scores.tsv")
	if err := os.WriteFile(path, []byte("\"score\"\t\"reason\"\n\"0.75\"\t\"\"\n1\t\"ratio\"\n\t\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	var rows []Row
	for row, err := range Rows(path) {
		if rows = append(rows, row); err != nil {
			t.Fatal(err)
		}
	}
	if want := []Row{{Score: 0.75}, {Score: 1, Reason: "ratio"}}; !slices.Equal(rows, want) {
		t.Errorf("got %v, want %v", rows, want)
	}
}
