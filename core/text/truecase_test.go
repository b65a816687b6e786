package text

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTruecase(t *testing.T) {
	var trainer TruecaseTrainer
	for _, line := range []string{"The cat saw the Bill in Paris .", "The bill , the bill . The iPhone", "The end"} {
		trainer.Add(Fields(line))
	}
	path := filepath.Join(t.TempDir(), "model")
	if err := trainer.Model().Save(path); err != nil {
		t.Fatal(err)
	}
	model, err := LoadTruecaser(path)
	if err != nil {
		t.Fatal(err)
	}
	for line, want := range map[string]string{
		`" The Bill . Bill saw PARIS`: `" the Bill . bill saw Paris`,
		"Unknown Words IPHONE":        "Unknown Words iPhone",
		"Paris : The end":             "Paris : the end",
	} {
		if got := strings.Join(model.Truecase(Fields(line)), " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestLoadTruecaserRefuses(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model")
	for content, want := range map[string]string{"": "not a truecaser", "tandem-truecaser 2 0\n": "not a truecaser", "tandem-truecaser 1 2\na A\n": "promises 2 words"} {
		if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
		if _, err := LoadTruecaser(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", content, err)
		}
	}
}

func TestDetruecase(t *testing.T) {
	for line, want := range map[string]string{
		`über uns . ( see it ) ok`:      `Über uns . ( See it ) ok`,
		`" why ? " he asked : " so . "`: `" Why ? " he asked : " So . "`,
		"iPhone sales : up . www.x.org": "iPhone sales : up . www.x.org",
		"3 men . anti-EU":               "3 men . Anti-EU",
	} {
		if got := strings.Join(Detruecase(Fields(line)), " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
