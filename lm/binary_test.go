package lm

import (
	"bytes"
	"compress/gzip"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func sampleFiles(t tester) [][]byte {
	m := trained(t, 3, zipfText(5, 8, 6))
	return [][]byte{binaryOf(m), binaryOf(must(m.Compact(t.Context())))}
}

// exercise scores some text with every method.
func exercise(m *Model) []Result {
	words := m.AppendSentence(nil, strings.Join(zipfText(5, 8, 6), " ")+" new")
	state := m.BeginState()
	for _, w := range words {
		_, state = m.Score(state, w)
		m.Token(w)
	}
	return m.ScoreSentences(nil, words, m.BeginState())
}

func TestSaveAndOpen(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "model")
	for _, m := range variants(t, trained(t, 3, zipfText(5, 8, 6))) {
		if err := m.Save(path); err != nil {
			t.Fatal(err)
		}
		opened := must(Open(t.Context(), path))
		if opened.Layout() != m.Layout() || opened.Verify() != nil || !slices.Equal(exercise(opened), exercise(m)) {
			t.Errorf("layout %d changed on disk", m.Layout())
		}
		if err := opened.Close(); err != nil {
			t.Fatal(err)
		}
	}
	if files := must(os.ReadDir(dir)); len(files) != 1 {
		t.Errorf("the folder holds %v", files)
	}
}

func TestBinaryModelsAreReadFromCompressedStreams(t *testing.T) {
	for _, file := range sampleFiles(t) {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		if must(w.Write(file)); w.Close() != nil {
			t.Fatal("cannot compress the model")
		}
		if _, err := read(t.Context(), bytes.NewReader(packed.Bytes()[:packed.Len()-1]), "cut"); err == nil {
			t.Error("accepted a truncated stream")
		}
		if m := must(read(t.Context(), &packed, "whole")); m.Verify() != nil || !slices.Equal(exercise(m), exercise(must(decode(file)))) {
			t.Errorf("layout %d changed", m.Layout())
		}
	}
}

func TestForeignFilesAreRefused(t *testing.T) {
	good := sampleFiles(t)[0]
	newer := slices.Clone(good)
	newer[len(magic)]++
	for want, content := range map[string][]byte{
		"is not a language model": nil,
		"KenLM's binary format":   []byte("mmap lm http://kheafield.com/code format version 5\n\x00"),
		"format version 2":        newer,
		"truncated":               good[:len(good)-1],
		"should have":             append(good, 0),
	} {
		path := filepath.Join(t.TempDir(), "model")
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Open(t.Context(), path); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
}

func TestDamageIsDetectedAndNeverCrashes(t *testing.T) {
	for _, file := range sampleFiles(t) {
		want := exercise(must(decode(file)))
		for at := range file {
			if _, err := decode(file[:at]); err == nil {
				t.Fatalf("accepted %d of %d bytes", at, len(file))
			}
			damaged := slices.Clone(file)
			damaged[at] ^= 0xff
			if m, err := decode(damaged); err == nil && !slices.Equal(exercise(m), want) && m.Verify() == nil {
				t.Fatalf("damage at byte %d changed the scores unnoticed", at)
			}
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, file := range sampleFiles(f) {
		f.Add(file)
	}
	const headSize = 28 + 3*36 // of a trigram model
	f.Fuzz(func(_ *testing.T, file []byte) {
		if file = slices.Clone(file); len(file) >= headSize+4 { // let changed headers past their checksum
			le.PutUint32(file[headSize:], crc32.ChecksumIEEE(file[:headSize]))
		}
		if m, err := decode(file); err == nil {
			exercise(m)
		}
	})
}
