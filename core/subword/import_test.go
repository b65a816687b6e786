package subword

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func load(t fataler, path string) *Model {
	model, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func mustParse(t fataler, content string) *Model {
	model, err := parse(content)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

// reload passes a model through its file.
func reload(t fataler, model *Model) *Model {
	loaded := mustParse(t, strings.Join(model.fileLines(), "\n"))
	if !slices.Equal(loaded.fileLines(), model.fileLines()) || !slices.Equal(loaded.surfaces, model.surfaces) {
		t.Fatal("the model changed in its file")
	}
	return loaded
}

func exported(t *testing.T, model *Model) []byte {
	path := filepath.Join(t.TempDir(), "spm.model")
	if err := model.WriteSentencePiece(path); err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// smallModel is a SentencePiece file whose one rule turns a tab into a space.
func smallModel(algorithm int) string {
	file := message{}.piece("<unk>", 0, unknownPiece).piece("<s>", 0, controlPiece).piece("</s>", 0, controlPiece).
		piece("<b>", 0, userDefinedPiece)
	for i, name := range []string{"ab", "▁ab", "▁", "a", "b", "c"} {
		file = file.piece(name, float32(-1-i), normalPiece)
	}
	units := make([]uint32, 32)
	units[0], units[16^'\t'], units[1] = 16<<10, (16^'\t'^1)<<10|1<<8|'\t', valueBit
	rules, _ := binary.Append(nil, binary.LittleEndian, append([]uint32{4 * 32}, units...))
	return string(file.bytes(modelTrainer, message{}.integer(trainerType, algorithm)).
		bytes(modelNormalizer, message{}.bytes(normalizerRules, append(rules, " \x00"...))))
}

func TestImportedModels(t *testing.T) {
	for _, c := range []struct{ name, file, line, pieces, decoded string }{
		{"unigram", smallModel(typeUnigram), " ab\t\tcab<b>xy ", "▁ab ▁ c ab <b> xy", "ab cab<b> ⁇ "},
		{"BPE", smallModel(typeBPE), " ab\t\tcab<b>xy ", "▁ab ▁ c ab <b> xy", "ab cab<b> ⁇ "},
		{"codes 0.1", "a b\nab </w>\n", "ab  abß cab", "ab ab@@ ß c@@ ab", "ab abß cab"},
		{"codes 0.2", "\ufeff#version: 0.2\r\na b\r\n\r\nab a</w>", "ab aba </s>", "a@@ b aba <@@ /@@ s@@ >", "ab aba </s>"},
		{"codes merge in rounds", "#version: 0.2\nab a\na b\n", "ababc", "ab@@ ab@@ c", "ababc"},
		{"fastBPE", "a b 9\nab a</w> 5\n", "ab aba", "a@@ b aba", "ab aba"},
	} {
		model := reload(t, mustParse(t, c.file))
		encoder := model.NewEncoder()
		if got := strings.Join(encoder.EncodePieces(nil, c.line), " "); got != c.pieces {
			t.Errorf("%s: pieces %q, want %q", c.name, got, c.pieces)
		}
		if got := model.Decode(encoder.Encode(nil, c.line)); got != c.decoded || model.Piece(EOS) != "</s>" {
			t.Errorf("%s: decoded %q, want %q", c.name, got, c.decoded)
		}
	}
}

func TestCutModelIsRefused(t *testing.T) {
	file := smallModel(typeUnigram)
	for length := range len(file) {
		if _, err := parse(file[:length]); err == nil {
			t.Errorf("read the first %d bytes", length)
		}
	}
}

// TestCacheKeepsNearTies compares with a search of the whole line, in which rounding decides between "0 00" and "00 0".
func TestCacheKeepsNearTies(t *testing.T) {
	file := message{}.piece("?", 0, unknownPiece).piece("▁", -1.3, normalPiece).piece("0", -5.123, normalPiece).piece("00", -7.77, normalPiece)
	model := mustParse(t, string(file.bytes(modelNormalizer, nil)))
	encoder := model.NewEncoder()
	rapid.Check(t, func(t *rapid.T) {
		line := rapid.StringMatching("(0{1,7}x? ){1,40}0").Draw(t, "line")
		want, _ := model.segmenter.(*sentencePiece).best(encoder, nil, nameOf(" "+line), 0)
		if got := encoder.segment(line); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func ExampleModel_Renumber() {
	segmenter, err := parse(smallModel(typeUnigram)) // or Load("source.spm")
	if err != nil {
		panic(err)
	}
	model, err := segmenter.Renumber([]string{"</s>", "<unk>", "▁ab", ">>fr<<", "é", "▁maison", "<pad>"}, "<unk>")
	if err != nil {
		panic(err)
	}
	fmt.Println(model.NewEncoder().Encode(nil, ">>fr<< abé abc"))
	fmt.Println(model.Decode([]int32{6, 5, 1, 2, 4, EOS}))
	// Output:
	// [3 2 4 2 1]
	// maison abé
}

func TestRenumber(t *testing.T) {
	base := mustParse(t, smallModel(typeUnigram))
	model, err := base.Renumber([]string{"x", "<unk>", "▁", "\"\n ", "\xff", ">>fr<<", "y"}, "<unk>")
	if err != nil {
		t.Fatal(err)
	}
	model = reload(t, model)
	for line, want := range map[string][]int32{">>fr<<": {5}, "x y": {2, 1, 2, 6}, ">>es<<": {2, 1}, "ab": {1}} {
		if got := model.NewEncoder().Encode(nil, line); !slices.Equal(got, want) {
			t.Errorf("%q became %v, want %v", line, got, want)
		}
	}
	if string(exported(t, model)) != smallModel(typeUnigram) {
		t.Error("the SentencePiece file is not written as it came")
	}
	for _, pieces := range [][]string{nil, {"</s>", "a"}, {"<unk>", "a"}, {"</s>", "<unk>", "a", "a"}} {
		if _, err := base.Renumber(pieces, "<unk>"); err == nil {
			t.Errorf("accepted %q", pieces)
		}
	}
}

func TestExportKeepsIDs(t *testing.T) {
	for _, kind := range []string{BPE, Unigram} {
		model := learnKind(t, kind, 400, sample(300)...)
		ours, theirs := model.NewEncoder(), mustParse(t, string(exported(t, model))).NewEncoder()
		for _, line := range append(sample(400), " two  spaces\t語 ") {
			if got, want := theirs.Encode(nil, line), ours.Encode(nil, line); !slices.Equal(got, want) {
				t.Fatalf("%s: %q became %v, want %v", kind, line, got, want)
			}
		}
	}
}

func FuzzAnyModelEncodes(f *testing.F) {
	for _, file := range []string{
		smallModel(typeUnigram), smallModel(typeBPE), "a b\nab </w>\n", "tandem-subword 1 unigram 258\nab -1\n",
		"tandem-subword 1 renumbered 3\n\"?\"\n\"</s>\"\n\"?\"\n\"ab\"\n#version: 0.2\na b</w>\n",
	} {
		f.Add(file, " ab\tc<b>é")
	}
	f.Fuzz(func(t *testing.T, content, line string) {
		model, err := parse(content)
		if err != nil {
			return
		}
		ids := model.NewEncoder().Encode(nil, line)
		if slices.ContainsFunc(ids, func(id int32) bool { return id <= EOS || int(id) >= model.Size() }) || !utf8.ValidString(model.Decode(ids)) {
			t.Errorf("%q became %v", line, ids)
		}
	})
}
