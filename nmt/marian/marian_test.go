package marian

import (
	"maps"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/tandem-mt/tandem/core/subword"
	"github.com/tandem-mt/tandem/nmt"
	"github.com/tandem-mt/tandem/nmt/internal/safetensors"
	"github.com/tandem-mt/tandem/nmt/network"
)

func sameOutput(t *testing.T, got, want Checkpoint) {
	t.Helper()
	if got, want := logProbs(got), logProbs(want); !slices.EqualFunc(got, want, near) {
		t.Errorf("log-probabilities %v, want %v", got, want)
	}
	if got, want := greedy(got), greedy(want); !slices.Equal(got, want) {
		t.Errorf("translations %q, want %q", got, want)
	}
}

func TestExportThenImport(t *testing.T) {
	for name, original := range toyModels() {
		t.Run(name, func(t *testing.T) {
			first := must(Import(exported(t, original)))
			if first.SourceLanguage != "de" || first.TargetLanguage != "en" || first.LongestSource != longestSource {
				t.Error(first.SourceLanguage, first.TargetLanguage, first.LongestSource)
			}
			dir := t.TempDir()
			check(first.Save(dir))
			first.Model = must(nmt.Open(dir))
			sameOutput(t, first, original)

			second := must(Import(exported(t, first)))
			if !reflect.DeepEqual(second.Members[0].Tensors, first.Members[0].Tensors) {
				t.Error("exporting an imported model changed its weights")
			}
		})
	}
}

// Fine-tuning moves the embedding of <pad>, which CTranslate2 takes to be zero.
func TestExportStartsFromZeroAfterFineTuning(t *testing.T) {
	tuned := must(Import(exported(t, toyModel(toyArchitecture(), subword.BPE))))
	member := tuned.Members[0]
	tableOf(member.Tensors["embeddings"]).row(int(member.Start))[3] = 0.5
	again := must(Import(exported(t, tuned)))
	sameOutput(t, again, tuned)
	if start := tableOf(again.Members[0].Tensors["embeddings"]).row(int(member.Start)); slices.Max(start) != 0 || slices.Min(start) != 0 {
		t.Error(start)
	}
}

func TestExportRefusals(t *testing.T) {
	pre, rnn := toyArchitecture(), toyArchitecture()
	pre.Norm, rnn.Kind = "pre", network.RNN
	wantError(t, Export(toyModel(pre, subword.BPE), t.TempDir()), `norm = "post"`)
	wantError(t, Export(toyModel(rnn, subword.BPE), t.TempDir()), `architecture = "transformer"`)
	c := toyModel(toyArchitecture(), subword.BPE)
	c.Model = must(nmt.Ensemble(c.Model, c.Model))
	wantError(t, Export(c, t.TempDir()), "ensemble of 2")
}

// edit changes a folder in transformers' format.
type edit func(dir string)

func setKey(file, key string, value any) edit {
	return func(dir string) {
		var values map[string]any
		check(readJSON(filepath.Join(dir, file), &values))
		values[key] = value
		check(writeJSON(dir, file, values))
	}
}

func setTensors(change map[string]network.Tensor) edit {
	return func(dir string) {
		path := filepath.Join(dir, safetensorsFile)
		file := must(safetensors.Read(path))
		maps.Copy(file.Tensors, change)
		maps.DeleteFunc(file.Tensors, func(_ string, t network.Tensor) bool { return t.Shape == nil })
		check(safetensors.Write(path, file))
	}
}

func remove(file string) edit {
	return func(dir string) { check(os.Remove(filepath.Join(dir, file))) }
}

func filled(value float32, rows, cols int) network.Tensor {
	return table{slices.Repeat([]float32{value}, rows*cols), cols}.tensor()
}

func TestImportRefusals(t *testing.T) {
	c := toyModel(toyArchitecture(), subword.BPE)
	size, fc1 := c.Vocabularies.Target.Size()+2, "model.decoder.layers.1.fc1.bias"
	for want, change := range map[string]edit{
		"the setting rotary is unknown":                   setKey(configFile, "rotary", true),
		`model_type is "t5", and only "marian"`:           setKey(configFile, "model_type", "t5"),
		"normalize_before is true":                        setKey(configFile, "normalize_before", true),
		"activation_function is not supported":            setKey(configFile, "activation_function", "gelu_new"),
		"encoder_layers is not supported":                 setKey(configFile, "encoder_layers", 1<<30),
		`d_model is "wide"`:                               setKey(configFile, "d_model", "wide"),
		"decoder_ffn_dim is 7":                            setKey(configFile, "decoder_ffn_dim", 7),
		"decoder_attention_heads is 4":                    setKey(configFile, "decoder_attention_heads", 4),
		"eos_token_id is -1":                              setKey(configFile, "eos_token_id", -1),
		"decoder_start_token_id is 5":                     setKey(configFile, "decoder_start_token_id", 5),
		"model.shared.weight has the shape":               setKey(configFile, "vocab_size", 1<<40),
		"generation_config.json: the setting forced_bos":  setKey(generationFile, "forced_bos_token_id", 3),
		"bad_words_ids is [[3,4]]":                        setKey(generationFile, "bad_words_ids", [][]int{{3, 4}}),
		"do_lower_case is true":                           setKey(tokenizerFile, "do_lower_case", true),
		"target_vocab.json":                               setKey(tokenizerFile, "separate_vocabs", true),
		`gives "extra" the id 999`:                        setKey(vocabularyFile, "extra", 999),
		"gives the id 7 to both":                          setKey(vocabularyFile, "extra", 7),
		"the tensor layernorm_embedding.bias is unknown":  setTensors(map[string]network.Tensor{"layernorm_embedding.bias": filled(0, 1, 16)}),
		fc1 + " is missing":                               setTensors(map[string]network.Tensor{fc1: {}}),
		fc1 + " has the shape [1 5]":                      setTensors(map[string]network.Tensor{fc1: filled(0, 1, 5)}),
		fc1 + " holds a value that is not finite":         setTensors(map[string]network.Tensor{fc1: filled(float32(math.NaN()), 1, 24)}),
		"lm_head.weight differs from model.shared.weight": setTensors(map[string]network.Tensor{outputTensor: filled(1, size, 16)}),
		"learned positions":                               setTensors(map[string]network.Tensor{sourcePositionsTensor: filled(1, 512, 16)}),
		"source.spm is missing":                           remove(sourceSubwordsFile),
		"has neither model.safetensors nor":               remove(safetensorsFile),
		"is no MarianMT or Marian folder":                 remove(configFile),
		"config.json:2: not JSON":                         func(dir string) { write(dir, configFile, "{\n,") },
		"vocab.json has 1 pieces":                         func(dir string) { write(dir, vocabularyFile, `{"</s>": 0}`) },
	} {
		dir := exported(t, c)
		change(dir)
		_, err := Import(dir)
		wantError(t, err, want)
	}
}

func TestImportAcceptsWhatOlderVersionsWrite(t *testing.T) {
	c := toyModel(toyArchitecture(), subword.BPE)
	dir := exported(t, c)
	for key, value := range map[string]any{
		"_num_labels": 3, "add_bias_logits": false, "add_final_layer_norm": false, "classif_dropout": 0.0, "num_beams": 4,
		"normalize_embedding": false, "static_position_embeddings": true, "repetition_penalty": 1.0, "pruned_heads": struct{}{},
		"forced_bos_token_id": nil, "extra_pos_embeddings": 0, "id2label": map[string]string{"0": "LABEL_0"},
		"max_position_embeddings": 64,
	} {
		setKey(configFile, key, value)(dir)
	}
	shared := must(safetensors.Read(filepath.Join(dir, safetensorsFile))).Tensors[sharedTensor]
	setTensors(map[string]network.Tensor{
		sharedTensor: {}, outputTensor: shared, sourceTensor: shared, targetPositionsTensor: sinusoids(64, 16, false).tensor(),
	})(dir)
	remove(generationFile)(dir)
	write(dir, tokenizerFile, "\uFEFF{\"source_lang\": \"de\",\r\n\"unk_token\": {\"content\": \"<unk>\"}}")
	imported := must(Import(dir))
	if sameOutput(t, imported, c); imported.LongestSource != 63 {
		t.Errorf("sources of %d pieces and an end mark in 64 positions", imported.LongestSource)
	}
}
