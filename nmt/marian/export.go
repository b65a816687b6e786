package marian

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/tandem-mt/tandem/core/subword"
	"github.com/tandem-mt/tandem/nmt/internal/safetensors"
	"github.com/tandem-mt/tandem/nmt/network"
)

// Export writes a post-norm Transformer into a folder that exists, in transformers' format.
//
// It keeps to the conventions of OPUS-MT, which converters such as CTranslate2's assume: one vocabulary
// for both languages, and a decoder that starts from a zero embedding, that of <pad>, the last piece.
// Probabilities are the model's; logits may differ by a constant at each position.
func Export(c Checkpoint, dir string) error {
	member := c.Members[0]
	switch {
	case len(c.Members) > 1:
		return fmt.Errorf("the model is an ensemble of %d, and MarianMT has one network: export its members, or train with combine = \"average\"", len(c.Members))
	case member.Kind != network.Transformer:
		return fmt.Errorf(`the model has architecture = %q, and MarianMT needs one trained with architecture = "transformer" and norm = "post"`, member.Kind)
	case member.Norm != "post":
		return fmt.Errorf(`the model has norm = %q, and MarianMT needs one trained with norm = "post"`, member.Norm)
	}
	pieces := mergePieces(c.Vocabularies.Source, c.Vocabularies.Target)
	ids := map[string]int{}
	for id, piece := range pieces {
		ids[piece] = id
	}
	a, pad, positions := member.Architecture, len(pieces)-1, max(512, 4*c.LongestSource)
	generation := map[string]any{
		"eos_token_id": subword.EOS, "forced_eos_token_id": subword.EOS, "pad_token_id": pad, "decoder_start_token_id": pad,
	}
	config := map[string]any{
		"model_type": "marian", "architectures": []string{"MarianMTModel"}, "is_encoder_decoder": true,
		"encoder_layers": a.EncoderLayers, "decoder_layers": a.DecoderLayers, "d_model": a.Width,
		"encoder_ffn_dim": a.FeedForward, "decoder_ffn_dim": a.FeedForward,
		"encoder_attention_heads": a.Heads, "decoder_attention_heads": a.Heads,
		"activation_function": a.Activation, "scale_embedding": !a.UnscaledEmbeddings, "max_position_embeddings": positions,
		"vocab_size": len(pieces), "decoder_vocab_size": len(pieces),
		"share_encoder_decoder_embeddings": a.Tie == "all", "tie_word_embeddings": a.Tie != "none",
	}
	maps.Copy(config, generation)
	maps.Copy(generation, map[string]any{"bad_words_ids": [][]int{{pad}}, "num_beams": 5, "max_length": positions})
	tokenizer := map[string]any{
		"tokenizer_class": "MarianTokenizer", "source_lang": c.SourceLanguage, "target_lang": c.TargetLanguage,
		"eos_token": pieces[subword.EOS], "separate_vocabs": false, "model_max_length": positions, "clean_up_tokenization_spaces": false,
	}
	return errors.Join(
		c.Vocabularies.Source.WriteSentencePiece(filepath.Join(dir, sourceSubwordsFile)),
		c.Vocabularies.Target.WriteSentencePiece(filepath.Join(dir, targetSubwordsFile)),
		writeJSON(dir, configFile, config), writeJSON(dir, generationFile, generation),
		writeJSON(dir, tokenizerFile, tokenizer), writeJSON(dir, vocabularyFile, ids),
		safetensors.Write(filepath.Join(dir, safetensorsFile), safetensors.File{
			Tensors: c.exportTensors(pieces, positions), Metadata: map[string]string{"format": "pt"},
		}),
	)
}

func writeJSON(dir, name string, value any) error {
	file, err := os.Create(filepath.Join(dir, name))
	if err != nil {
		return err
	}
	encoder := json.NewEncoder(file)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return errors.Join(encoder.Encode(value), file.Close())
}

// mergePieces lists the target's pieces, those that only the source has, <unk> if neither has it, and <pad>.
func mergePieces(source, target *subword.Model) (pieces []string) {
	listed := map[string]bool{padPiece: true}
	for _, piece := range slices.Concat(piecesOf(target), piecesOf(source)[subword.EOS+1:], []string{unknownPiece}) {
		if !listed[piece] {
			listed[piece], pieces = true, append(pieces, piece)
		}
	}
	return append(pieces, padPiece)
}

// rowsOf returns the id in m of each piece, or -1.
func rowsOf(m *subword.Model, pieces []string) []int {
	rows := slices.Repeat([]int{-1}, len(pieces))
	for i, piece := range pieces {
		if id, ok := m.ID(piece); ok {
			rows[i] = int(id)
		}
	}
	rows[subword.EOS] = subword.EOS
	return rows
}

// orUnknown sends the pieces that a language lacks to its unknown piece, as its own encoder does.
func orUnknown(rows []int, unknown int) []int {
	rows = slices.Clone(rows)
	for i, row := range rows {
		if row < 0 {
			rows[i] = rows[unknown]
		}
	}
	return rows
}

func (c Checkpoint) exportTensors(pieces []string, positions int) map[string]network.Tensor {
	member := c.Members[0]
	ours, pad, unknown := maps.Clone(member.Tensors), len(pieces)-1, slices.Index(pieces, unknownPiece)
	sourceName, targetName, outputName := tableNames(member.Tie)
	sourceRows, targetRows := rowsOf(c.Vocabularies.Source, pieces), rowsOf(c.Vocabularies.Target, pieces)

	bias := tableOf(ours[biasName]).transposed().pick(targetRows)
	for i, row := range targetRows {
		if row < 0 || i == pad && row != int(member.Start) {
			bias.data[i] = never
		}
	}
	sourceRows, targetRows = orUnknown(sourceRows, unknown), orUnknown(targetRows, unknown)
	targetRows[pad] = int(member.Start)

	// Subtracting the start's embedding from every row makes it zero, and the first layer adds it back.
	start := tableOf(ours[targetName]).row(int(member.Start))
	shifted := tableOf(ours[targetName]).pick(targetRows).plus(-1, start).tensor()
	addToInput(ours, "decoder", member.Architecture, start)
	theirs := map[string]network.Tensor{biasTensor: bias.transposed().tensor()}
	if member.Tie == "all" {
		theirs[sharedTensor] = shifted
		addToInput(ours, "encoder", member.Architecture, start)
	} else {
		theirs[sourceTensor], theirs[targetTensor] = tableOf(ours[sourceName]).pick(sourceRows).tensor(), shifted
	}
	if member.Tie == "none" {
		theirs[outputTensor] = tableOf(ours[outputName]).pick(targetRows).tensor()
	}
	if member.MarianFrequencies {
		encodings := sinusoids(positions, member.Width, true).tensor()
		theirs[sourcePositionsTensor], theirs[targetPositionsTensor] = encodings, encodings
	}

	for _, l := range transformersDialect().links(member.Architecture) {
		for i, name := range l.theirs {
			if block := tableOf(ours[l.ours]).columns(i, len(l.theirs)); l.matrix {
				theirs[name] = block.transposed().tensor()
			} else {
				theirs[name] = network.Tensor{Shape: []int{l.cols}, Data: block.data}
			}
		}
	}
	return theirs
}

// addToInput changes the biases of a side's first sublayer as if an embedding e were added to each of
// its inputs x: (x + e) W + b = x W + (b + e W), and the residual's e joins the output's bias.
func addToInput(tensors map[string]network.Tensor, side string, a network.Architecture, e []float32) {
	scale := float32(math.Sqrt(float64(a.Width)))
	if a.UnscaledEmbeddings {
		scale = 1
	}
	in, out := side+".0.self.in.", side+".0.self.out."
	weight, bias := tableOf(tensors[in+"weight"]), tableOf(tensors[in+"bias"])
	for i, value := range e {
		bias = bias.plus(scale*value, weight.row(i))
	}
	tensors[in+"bias"], tensors[out+"bias"] = bias.tensor(), tableOf(tensors[out+"bias"]).plus(scale, e).tensor()
}
