package marian

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/core/subword"
)

// nativeFolder writes an imported model, whose last piece is <pad>, as Marian would. More settings
// are added to its config.
func nativeFolder(t *testing.T, c Checkpoint, more string) string {
	dir, member, size := exported(t, c), c.Members[0], c.Vocabularies.Target.Size()-1
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	add := func(name, kind, shape string, data any) {
		w, header := must(archive.Create(name+".npy")), fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }\n", kind, shape)
		for _, part := range []any{[]byte("\x93NUMPY\x01\x00"), uint16(len(header)), []byte(header), data} {
			check(binary.Write(w, binary.LittleEndian, part))
		}
	}
	addTable := func(name string, t table) { add(name, "<f4", fmt.Sprint(t.rows(), ", ", t.cols), t.data) }
	addTable("Wemb", table{member.Tensors["embeddings"].Data[:size*member.Width], member.Width})
	addTable("decoder_ff_logit_out_b", table{member.Tensors[biasName].Data[:size], size})
	for _, l := range nativeDialect().links(member.Architecture) {
		for i, name := range l.theirs {
			addTable(name, tableOf(member.Tensors[l.ours]).columns(i, len(l.theirs)))
		}
	}
	config := fmt.Sprintf(`type: transformer
dim-vocabs: [%d, %[1]d]
dim-emb: 16
enc-depth: 2
dec-depth: 2
transformer-heads: 2
transformer-dim-ffn: 24
tied-embeddings-all: true
enc-cell: gru
input-types: []
%s`+"\x00", size, more)
	add(nativeConfigName, "<i1", fmt.Sprint(len(config), ","), []byte(config))
	check(archive.Close())
	write(dir, "model.npz", file.String())

	pieces := piecesOf(c.Vocabularies.Target)[:size]
	var vocabulary strings.Builder
	for id, piece := range pieces {
		fmt.Fprintf(&vocabulary, "%q: %d\n", piece, id)
	}
	write(dir, "vocab.yml", vocabulary.String())
	write(dir, "vocab.txt", strings.Join(pieces, "\r\n"))
	remove(configFile)(dir)
	return dir
}

func TestNativeFolder(t *testing.T) {
	c := must(Import(exported(t, toyModels()["marian"])))
	c.Members[0].NormEpsilon = 1e-6
	dir := nativeFolder(t, c, "")
	sameOutput(t, must(Import(dir)), c)
	write(dir, decoderFile, "models: [/elsewhere/model.npz]\nvocabs: [vocab.txt, vocab.txt]\nbeam-size: 6\n")
	sameOutput(t, must(Import(dir)), c)

	for decoder, want := range map[string]string{
		"models: [a.npz, b.npz]\nvocabs: [a, b]":                "one file under models",
		"models: [model.bin]\nvocabs: [a, b]":                   "only Marian's .npz",
		"models: [model.npz]\nvocabs: [source.spm, source.spm]": "special pieces must be Marian's",
		"models: [model.npz]\nvocabs: [a.txt, a.txt]":           "a.txt",
	} {
		write(dir, decoderFile, decoder)
		_, err := Import(dir)
		wantError(t, err, want)
	}
	for setting, want := range map[string]string{
		"transformer-preprocess: n":        `transformer-preprocess is "n"`,
		"transformer-decoder-autoreg: rnn": `transformer-decoder-autoreg is "rnn"`,
		"right-left: true":                 "right-left is true",
		"transformer-rotary: true":         "transformer-rotary is unknown",
	} {
		_, err := Import(nativeFolder(t, c, setting))
		wantError(t, err, want)
	}
}

const oddVocabulary = `</s>: 0
<unk>: 1
null: 2
1.0: 3
<<: 4
"\"": 5
'it''s': 6
? "\x85"
: 7
~: 8
beyond: 9
`

func TestYAMLVocabularyKeepsItsSpelling(t *testing.T) {
	dir := t.TempDir()
	path, want := filepath.Join(dir, "vocab.yml"), []string{"</s>", "<unk>", "null", "1.0", "<<", `"`, "it's", "\u0085", "~"}
	for _, content := range []string{oddVocabulary, "\uFEFF" + strings.ReplaceAll(oddVocabulary, "\n", "\r\n\r\n")} {
		write(dir, "vocab.yml", content)
		if got, err := readYAMLVocabulary(path, len(want)); !slices.Equal(got, want) {
			t.Errorf("%q, %v", got, err)
		}
	}
	write(dir, "vocab.yml", "a: 0\nb:\n")
	_, err := readYAMLVocabulary(path, 2)
	wantError(t, err, `vocab.yml:2: want "PIECE: ID"`)
}

func FuzzConfig(f *testing.F) {
	dir := f.TempDir()
	check(Export(toyModel(toyArchitecture(), subword.BPE), dir))
	f.Add(string(must(os.ReadFile(filepath.Join(dir, configFile)))))
	f.Fuzz(func(t *testing.T, config string) {
		write(dir, configFile, config)
		if c, err := Import(dir); err == nil && len(logProbs(c)) == 0 {
			t.Error("an imported model scores nothing")
		}
	})
}
