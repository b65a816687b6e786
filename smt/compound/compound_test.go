package compound

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/core/tempfile"
	"github.com/tandem-mt/tandem/core/text"
)

func example() *Splitter {
	var t Trainer
	for word, count := range map[string]int{
		"Aktion": 960, "Aktions": 5, "Plan": 710, "plan": 9, "Akt": 2240, "Ion": 900, "Freitag": 5, "frei": 885, "Tage": 1864, "Straße": 50,
		"Bahn": 50, "Aktionsplan": 4, "Jahr": 70, "selten": 4,
	} {
		t.Add(text.Fields(strings.Repeat(word+" ", count)))
	}
	return t.Splitter()
}

func TestSplit(t *testing.T) {
	s := example()
	for word, want := range map[string]string{
		"Aktionsplan": "Aktion Plan", "Straßenbahn": "Straße Bahn", "JAHRESPLAN": "Jahr Plan", "Bahn-Aktionsplan": "Bahn Aktion Plan",
		"Freitag": "Freitag", "Bahnplans": "Bahnplans", "Seltenplan": "Seltenplan", "Aktion": "Aktion", "Bahn-": "Bahn-",
		strings.Repeat("plan", 6): strings.Repeat("plan", 6),
	} {
		if got := strings.Join(s.Split([]string{word}), " "); got != want {
			t.Errorf("%s: got %q, want %q", word, got, want)
		}
	}
}

func TestFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "compounds")
	if err := tempfile.Replace(path, example().Write); err != nil {
		t.Fatal(err)
	}
	if got, err := Load(path); err != nil || !reflect.DeepEqual(got, example()) {
		t.Errorf("got %v, %v", got, err)
	}
	for content, want := range map[string]string{"tandem-compounds 2 0": ":1:", header + " 2\nHaus 5": "says 2", header + " 1\n\nHaus 0": ":3:"} {
		if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", content, err)
		}
	}
}

func FuzzSplit(f *testing.F) {
	f.Add("İAktionsplan\xffbahn")
	s := example()
	f.Fuzz(func(t *testing.T, word string) {
		if parts := s.Split([]string{word}); len(parts) == 0 || len(parts) > maxParts || len(parts) == 1 && parts[0] != word {
			t.Errorf("got %q", parts)
		}
	})
}
