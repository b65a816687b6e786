package align

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/core/corpus"
)

func TestSavedModelGivesTheSameAlignments(t *testing.T) {
	eachModel(t, func(t *testing.T, options Options) {
		options.Prefix, options.SourceStem, options.Symmetrize = 3, "de", Union
		pairs, _ := cipher(300, 6)
		pairs = append(pairs, corpus.Pair{Source: "a\u00a0b \u2028 <eps>", Target: "||| \x01 NULL"})
		m, want := mustTrain(t, pairs, options, Run{})
		path := filepath.Join(t.TempDir(), "model")
		if err := m.Save(path); err != nil {
			t.Fatal(err)
		}
		loaded, err := Load(path)
		if err != nil {
			t.Fatal(err)
		}
		var got []Alignment
		if err := loaded.Align(t.Context(), Pairs(pairs), Run{}, into(&got)); err != nil {
			t.Fatal(err)
		}
		if !reflect.DeepEqual(got, want) || loaded.Options() != options || !slices.Equal(loaded.Lexicon(true, 0), m.Lexicon(true, 0)) {
			t.Error("the loaded model differs")
		}
	})
}

func smallModel(t testing.TB, kind string) []byte {
	options := DefaultOptions()
	options.Model = kind
	m, _ := mustTrain(t, []corpus.Pair{{Source: "a b", Target: "x y"}, {Source: "a", Target: "x z"}}, options, Run{})
	var file bytes.Buffer
	if _, err := m.WriteTo(&file); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestDamagedModelsAreRefused(t *testing.T) {
	file := smallModel(t, HMM)
	for k := range file {
		changed := slices.Clone(file)
		changed[k] ^= 0x40
		for _, damaged := range [][]byte{file[:k], changed} {
			if _, err := Read(bytes.NewReader(damaged)); err == nil {
				t.Fatalf("damage at byte %d went unnoticed", k)
			}
		}
		readAndAlign(t, changed[:len(changed)-4])
	}
	file[len(magic)] = 2
	if _, err := Read(bytes.NewReader(file)); err == nil || !strings.Contains(err.Error(), "version 2") {
		t.Errorf("got %v", err)
	}
}

// readAndAlign gives body a valid checksum. If that makes it a model, the model must work.
func readAndAlign(t *testing.T, body []byte) {
	m, err := Read(bytes.NewReader(binary.LittleEndian.AppendUint32(slices.Clone(body), crc32.ChecksumIEEE(body))))
	if err != nil {
		return
	}
	m.Lexicon(true, 0)
	a := m.NewAligner(m.Options().Symmetrize).Align([]string{"a", "b", "c"}, []string{"x", "y", "z", "w"})
	if !(a.Forward < 10 && a.Reverse < 10) {
		t.Errorf("scores %v and %v", a.Forward, a.Reverse)
	}
}

func FuzzRead(f *testing.F) {
	for _, kind := range choices("Model") {
		file := smallModel(f, kind)
		f.Add(file[:len(file)-4])
	}
	f.Fuzz(readAndAlign)
}

func TestCompressedModelIsRead(t *testing.T) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if _, err := w.Write(smallModel(t, Fast)); errors.Join(err, w.Close()) != nil {
		t.Fatal("cannot compress the model")
	}
	if m, err := Read(&packed); err != nil || m.Options().Model != Fast {
		t.Errorf("got error %v", err)
	}
}
