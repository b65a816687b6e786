package input

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/eval"
)

// systemsOf reads stdin against a reference of the given length.
func systemsOf(t *testing.T, stdin string, lines int) ([][]string, error) {
	reference := filepath.Join(t.TempDir(), "ref")
	if err := os.WriteFile(reference, []byte(strings.Repeat("r\n", lines)), 0o600); err != nil {
		t.Fatal(err)
	}
	reader, err := Open(Files{References: []string{reference}, Stdin: strings.NewReader(stdin)})
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	systems := make([][]string, reader.Systems())
	for piece, err := range reader.Pieces() {
		if err != nil {
			return nil, err
		}
		for s, lines := range piece.Systems {
			for _, line := range lines {
				systems[s] = append(systems[s], eval.TrimEnd(line))
			}
		}
	}
	return systems, nil
}

func TestTabsOnStandardInput(t *testing.T) {
	for stdin, want := range map[string][][]string{
		"a\tb\nc\td\n":   {{"a", "c"}, {"b", "d"}},
		"a\t\n\td\n":     {{"a", ""}, {"", "d"}},
		"a\tb\t\nc\td\n": {{"a", "c"}, {"b", "d"}},
		"a\t\nc\t\n":     {{"a", "c"}},
		"a\tb\nc\n":      {{"a\tb", "c"}},
		"a\nc\td\n":      {{"a", "c\td"}},
	} {
		if got, err := systemsOf(t, stdin, 2); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %q, %v; want %q", stdin, got, err, want)
		}
	}
}

func TestLineCountsAroundABatch(t *testing.T) {
	for _, line := range []string{"a\n", "a\tb\n"} {
		for lines := eval.BatchSize - 1; lines <= eval.BatchSize+1; lines++ {
			for extra := -1; extra <= 1; extra++ {
				systems, err := systemsOf(t, strings.Repeat(line, lines+extra), lines)
				if (err == nil) != (extra == 0) || err == nil && len(systems[0]) != lines {
					t.Errorf("%d lines of %q against %d: %v", lines+extra, line, lines, err)
				}
			}
		}
	}
}

func TestOverlongLineIsRefused(t *testing.T) {
	_, err := systemsOf(t, "a\n"+strings.Repeat("a", eval.MaxSegmentBytes+1), 2)
	if err == nil || !strings.Contains(err.Error(), "standard input:2: the line is longer") {
		t.Errorf("got %v", err)
	}
}
