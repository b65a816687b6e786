package manifest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRoundTrip(t *testing.T) {
	dir := t.TempDir()
	if err := Write(dir, Manifest{Engine: "smt", Source: "de", Target: "en"}); err != nil {
		t.Fatal(err)
	}
	if got, err := Read(dir); err != nil || got != (Manifest{Format, "smt", "de", "en"}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestRead(t *testing.T) {
	for content, want := range map[string]string{
		"\uFEFF{\"format\": 1,\r\n\"engine\": \"a\", \"source\": \"b\", \"target\": \"c\", \"more\": 0}": "",

		`{"engine": {"name": "smt"}, "format": 2}`: "format 2 and this Tandem reads up to format 1",
		`{"format": "layers-model"}`:               "not a model manifest",
		`{"format": 1, "engine": "smt"}`:           "it needs format, engine, source and target",
		``:                                         "not a model manifest",
		strings.Repeat(" ", maxSize+1):             "larger than 1 MiB",
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, File), []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
		if _, err := Read(dir); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%.50q: got %v, want %q", content, err, want)
		}
	}
}

func TestReadOfNoModel(t *testing.T) {
	for path, want := range map[string]string{t.TempDir(): "not a model folder", "manifest.go": "is a file", "missing": "missing"} {
		if _, err := Read(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
}
