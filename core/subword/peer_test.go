package subword

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/internal/fixture"
)

// python runs a script in dir, and decodes the JSON that it prints. The script finds lines in "lines".
func python(t *testing.T, module, dir, script string, lines []string, result any) {
	t.Helper()
	interpreter := fixture.Python(t, module)
	input, err := json.Marshal(lines)
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(interpreter, "-c", "import json, sys, "+module+"\nlines = json.load(sys.stdin.buffer)\n"+script)
	var log bytes.Buffer
	cmd.Dir, cmd.Stdin, cmd.Stderr = dir, bytes.NewReader(input), &log
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err, log.String())
	}
	if err := json.Unmarshal(out, result); err != nil {
		t.Fatal(err)
	}
}

// peerLines returns real text, and then lines of spaces, compatibility characters and ties.
func peerLines(t *testing.T) []string {
	lines, err := corpus.ReadLines(fixture.Shared(t, "data/general/dev.de.gz"))
	if err != nil {
		t.Fatal(err)
	}
	lines = append(lines[:600], strings.Repeat(strings.Join(lines[:600], " 1000 "), 2))
	bits := []string{
		"a", "e", "en", "der", "0", "00", ".", "..", " ", " ", "  ", "▁", "\t", "\r", "\x00", "\x01", "\u00a0", "\u200b", "\ufffd",
		"\u0308", "\u0301", "¨", "ﬁ", "Ａ", "½", "ｶﾞ", "語", "😀", "<sep>", "<cls>", "</s>", "<unk>", "<0x41>", "@@", "</w>",
	}
	random := rand.New(rand.NewPCG(1, 1))
	for range 1500 {
		var line string
		for range random.IntN(12) {
			line += bits[random.IntN(len(bits))]
		}
		lines = append(lines, line)
	}
	return lines
}

type peerResult struct {
	Pieces [][]string
	IDs    [][]int32
	Text   []string
}

const sentencePieceResult = `
def result(name):
    model = sentencepiece.SentencePieceProcessor(model_file=name + ".model")
    pieces = [model.encode(line, out_type=str) for line in lines]
    return dict(Pieces=pieces, IDs=[model.encode(line) for line in lines], Text=[model.decode(p) for p in pieces])
`

func TestAgreesWithSentencePiece(t *testing.T) {
	t.Parallel()
	dir, lines := t.TempDir(), peerLines(t)
	var results map[string]peerResult
	python(t, "sentencepiece", dir, sentencePieceResult+`
settings = dict(
    usual={},
    bytes=dict(byte_fallback=True, remove_extra_whitespaces=False, allow_whitespace_only_pieces=True, normalization_rule_name="identity"),
    symbols=dict(user_defined_symbols=["<sep>", "ﬁ", "er", ".."], control_symbols=["<cls>"], eos_id=-1, add_dummy_prefix=False),
    phrases=dict(split_by_whitespace=False, normalization_rule_name="nfkc_cf"),
    suffix=dict(treat_whitespace_as_suffix=True),
)
results = {}
for kind in "unigram", "bpe":
    for name, options in settings.items():
        name = kind + "-" + name
        sentencepiece.SentencePieceTrainer.train(sentence_iterator=iter(lines[:200] + ["1000 00 0"]), model_prefix=name,
            model_type=kind, vocab_size=700, num_threads=1, **options)
        results[name] = result(name)
json.dump(results, sys.stdout)`, lines, &results)
	for name, want := range results {
		path := filepath.Join(dir, name+".model")
		model := reload(t, load(t, path))
		encoder := model.NewEncoder()
		for i, line := range lines {
			got := encoder.EncodePieces(nil, line)
			if !slices.Equal(got, want.Pieces[i]) {
				t.Fatalf("%s: %.200q became %.40q, want %.40q", name, line, got[:min(len(got), 50)], want.Pieces[i][:min(len(want.Pieces[i]), 50)])
			}
			if strings.HasSuffix(name, "suffix") { // SentencePiece leaves the dummy space there
				want.Text[i] = strings.TrimSuffix(want.Text[i], " ")
			}
			if text, _ := model.DecodePieces(got); text != want.Text[i] {
				t.Fatalf("%s: %.200q came back as %.200q, want %.200q", name, line, text, want.Text[i])
			}
		}
		original, _ := os.ReadFile(path)
		if !bytes.Equal(exported(t, model), original) {
			t.Errorf("%s is not written as it came", name)
		}
	}
}

func TestSentencePieceReadsOurModels(t *testing.T) {
	t.Parallel()
	lines := slices.DeleteFunc(peerLines(t), func(line string) bool { return strings.ContainsRune(line, marker) })
	for _, kind := range []string{BPE, Unigram} {
		dir, model := t.TempDir(), learnKind(t, kind, 2000, lines...)
		if err := model.WriteSentencePiece(filepath.Join(dir, "ours.model")); err != nil {
			t.Fatal(err)
		}
		var want peerResult
		python(t, "sentencepiece", dir, sentencePieceResult+`json.dump(result("ours"), sys.stdout)`, lines, &want)
		encoder := model.NewEncoder()
		for i, line := range lines {
			if !slices.Equal(encoder.Encode(nil, line), want.IDs[i]) || want.Text[i] != line {
				t.Fatalf("%s: SentencePiece treats %.200q differently", kind, line)
			}
		}
	}
}

func TestAgreesWithSubwordNMT(t *testing.T) {
	t.Parallel()
	dir, lines := t.TempDir(), peerLines(t)
	var results map[string][]string
	python(t, "subword_nmt", dir, `
import io
from subword_nmt import apply_bpe, learn_bpe
out = io.StringIO()
learn_bpe.learn_bpe(lines[:200], out, 500)
new = out.getvalue()
old = "e </w>\nn </w>\ne n</w>\n" + new.split("\n", 1)[1]
results = {}
for name, codes in dict(new=new, old=old).items():
    open(name, "w", encoding="utf-8").write(codes)
    results[name] = list(map(apply_bpe.BPE(io.StringIO(codes)).segment, lines))
json.dump(results, sys.stdout)`, lines, &results)
	for name, want := range results {
		encoder := reload(t, load(t, filepath.Join(dir, name))).NewEncoder()
		for i, line := range lines {
			if got := strings.Join(encoder.EncodePieces(nil, line), " "); got != want[i] {
				t.Fatalf("%s: %.200q became %.200q, want %.200q", name, line, got, want[i])
			}
		}
	}
}
