package corpus

import (
	"bytes"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

func readAll(in io.Reader) ([]string, error) {
	r, err := NewReader(in, "f")
	if err != nil {
		return nil, err
	}
	defer r.Close()
	var lines []string
	for r.Scan() {
		lines = append(lines, r.Text())
	}
	return lines, r.Err()
}

func TestLines(t *testing.T) {
	long := strings.Repeat("ä ", 200_000)
	for input, want := range map[string][]string{
		"":                                     nil,
		"\n":                                   {""},
		"a\n\nb":                               {"a", "", "b"},
		"\ufeffa\r\nb\r\r\nc\r":                {"a", "b", "c"},
		"a\rb\u2028c\u0085d\fe\nf\x00g\n":      {"a\rb\u2028c\u0085d\fe", "f\x00g"},
		"\xff\xfe\xe4\x00\r\x00\n\x00b\x00":    {"ä", "b"},
		"\xfe\xff\x00\xe4\x00\n\x00b\x00\n":    {"ä", "b"},
		"BZh9 is how bzip2 files start\nP*M\n": {"BZh9 is how bzip2 files start", "P*M"},
		"a\n" + long + "\nb\n":                 {"a", long, "b"},
	} {
		for _, in := range []io.Reader{strings.NewReader(input), iotest.OneByteReader(strings.NewReader(input))} {
			if got, err := readAll(in); err != nil || !slices.Equal(got, want) {
				t.Errorf("%.40q: got %.40q, %v", input, got, err)
			}
		}
	}
}

func TestErrorsNameLineAndCause(t *testing.T) {
	for input, want := range map[string]string{
		"a\nb\nM\xe4dchen\n":                   "f:3: invalid UTF-8",
		"\ufeffa\n\xe4\n":                      "f:2: invalid UTF-8",
		"a\x00\n\x00":                          "f:1: the text looks like UTF-16",
		"\x00a\x00\n":                          "f:1: the text looks like UTF-16",
		"\x34\x04\x30\x04\n\x00":               "f:1: the text looks like UTF-16",
		"\xff\xfe\x00\x00a\x00\x00\x00":        "f:1: the text looks like UTF-16",
		"a\rb\r":                               "f:1: lines end in a carriage return",
		strings.Repeat("a\n", 70_000) + "\xff": "f:70001: invalid UTF-8",
	} {
		if _, err := readAll(strings.NewReader(input)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", input, err, want)
		}
	}
}

func TestArchives(t *testing.T) {
	pack := func(w io.WriteCloser, err error) {
		_, writeErr := io.WriteString(w, "eins\nzwei\n")
		if err := errors.Join(err, writeErr, w.Close()); err != nil {
			t.Fatal(err)
		}
	}
	var gz, zst, lzma bytes.Buffer
	pack(gzip.NewWriter(&gz), nil)
	pack(zstd.NewWriter(&zst))
	pack(xz.NewWriter(&lzma))
	bz2, _ := hex.DecodeString("425a68393141592653599ee26b24000001c1800010022108902000310c010d3693711984f28bb9229c28484f71359200")
	for name, archive := range map[string][]byte{"gz": gz.Bytes(), "zst": zst.Bytes(), "xz": lzma.Bytes(), "bz2": bz2} {
		got, err := readAll(bytes.NewReader(slices.Concat(archive, archive)))
		if err != nil || !slices.Equal(got, []string{"eins", "zwei", "eins", "zwei"}) {
			t.Errorf("two %s archives in a row: got %q, %v", name, got, err)
		}
		for size := 10; size < len(archive); size++ {
			if got, err := readAll(bytes.NewReader(archive[:size])); err == nil {
				t.Errorf("%s cut to %d of %d bytes: got %q and no error", name, size, len(archive), got)
			}
		}
	}
}

func TestBatchesDoNotWaitOnAPipe(t *testing.T) {
	in, out := io.Pipe()
	go io.WriteString(out, "B\n") //nolint:errcheck // the test hangs if this fails
	r, err := NewReader(in, "pipe")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for batch, err := range r.Batches(100) {
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, batch...)
		out.Close()
	}
	if !slices.Equal(got, []string{"B"}) {
		t.Errorf("got %q", got)
	}
}

func TestParallel(t *testing.T) {
	prefix := filepath.Join(t.TempDir(), "c")
	if err := errors.Join(WriteLines(prefix+".de", []string{"a", "", "c"}), WriteLines(prefix+".en.gz", []string{"x", "y", "z"}),
		WriteLines(prefix+".fr", []string{"u"})); err != nil {
		t.Fatal(err)
	}
	both, err := FindParallel(prefix, "de", "en")
	if err != nil {
		t.Fatal(err)
	}
	var got [][]Pair
	for batch, err := range both.Batches(2) {
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, batch)
	}
	if want := [][]Pair{{{"a", "x"}, {"", "y"}}, {{"c", "z"}}}; !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got %q", got)
	}
	for uneven, want := range map[Parallel]string{
		{prefix + ".de", prefix + ".fr"}: "c.de has 3 lines but " + prefix + ".fr has 1",
		{prefix + ".fr", prefix + ".de"}: "c.fr has 1 lines but " + prefix + ".de has 3",
	} {
		var last error
		for _, last = range uneven.Pairs() {
			continue
		}
		if last == nil || !strings.Contains(last.Error(), want) {
			t.Errorf("got %v, want %s", last, want)
		}
	}
	if _, err := Find(prefix, "cs"); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing side: %v", err)
	}
}

func TestFailedWriteLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	err := WriteLines(filepath.Join(dir, "f"), []string{"a", "b\nc"})
	if left, _ := os.ReadDir(dir); err == nil || !strings.Contains(err.Error(), "f:2:") || len(left) > 0 {
		t.Errorf("got %v and files %v", err, left)
	}
}

func FuzzReader(f *testing.F) {
	f.Add("a\r\nb\rc\n\nd")
	f.Add("\xff\xfea\x00\n\x00")
	f.Add("\x1f\x8b\x08")
	f.Fuzz(func(t *testing.T, input string) {
		lines, err := readAll(strings.NewReader(input))
		for _, line := range lines {
			if !utf8.ValidString(line) || strings.Contains(line, "\n") {
				t.Fatalf("line %q", line)
			}
		}
		if err == nil && utf8.ValidString(input) && strings.HasSuffix(input, "\n") && len(lines) != strings.Count(input, "\n") {
			t.Fatalf("%d lines", len(lines))
		}
	})
}

func TestBatchesOfLongLinesAreShort(t *testing.T) {
	path := filepath.Join(t.TempDir(), "long")
	if err := WriteLines(path, slices.Repeat([]string{strings.Repeat("x", batchBytes/2)}, 5)); err != nil {
		t.Fatal(err)
	}
	r, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	var sizes []int
	for lines, err := range r.Batches(100) {
		if err != nil {
			t.Fatal(err)
		}
		sizes = append(sizes, len(lines))
	}
	for pairs, err := range (Parallel{path, path}).Batches(100) {
		if err != nil {
			t.Fatal(err)
		}
		sizes = append(sizes, len(pairs))
	}
	if want := []int{2, 2, 1, 1, 1, 1, 1, 1}; !slices.Equal(sizes, want) {
		t.Errorf("got batches of %v, want %v", sizes, want)
	}
}
