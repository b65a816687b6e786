package corpus

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestCountPlain(t *testing.T) {
	long := strings.Repeat("grüße\n", 20_000)
	const gzipped = "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x03\x4b\xe4\x02\x00\x07\xa1\xea\xdd\x02\x00\x00\x00"
	for content, want := range map[string]int{"": 0, "a\n\nb\rc\n": 3, long: 20_000,
		"a": -1, long + "a": -1, long + "a\r\n": -1, long + "\xff\n": -1, "\ufeffa\n": -1, "\xff\xfea\x00\n\x00": -1, gzipped: -1,
	} {
		path := filepath.Join(t.TempDir(), "text")
		if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
		if lines, plain := CountPlain(t.Context(), path); plain != (want >= 0) || plain && lines != want {
			t.Errorf("%.20q of %d bytes: got %d, %v", content, len(content), lines, plain)
		}
	}
}
