package marian

import (
	"cmp"
	"path/filepath"

	"github.com/tandem-mt/tandem/nmt/network"
)

const (
	configFile     = "config.json"
	generationFile = "generation_config.json"
	tokenizerFile  = "tokenizer_config.json"
)

// Settings without effect on a trained model's logits, and those of the search, which is Tandem's own.
const (
	idleSettings = `_name_or_path _num_labels _commit_hash _from_model_config _attn_implementation_autoset architectures
		transformers_version torch_dtype dtype tokenizer_class id2label label2id problem_type finetuning_task task_specific_params
		dropout attention_dropout activation_dropout classif_dropout classifier_dropout encoder_layerdrop decoder_layerdrop
		init_std gradient_checkpointing use_cache num_hidden_layers bos_token_id sep_token_id chunk_size_feed_forward
		return_dict output_attentions output_hidden_states output_past torchscript use_bfloat16 tf_legacy_loss add_bias_logits`
	searchSettings = `num_beams num_beam_groups diversity_penalty length_penalty early_stopping max_length max_new_tokens
		do_sample temperature top_k top_p typical_p num_return_sequences renormalize_logits remove_invalid_values
		output_scores return_dict_in_generate forced_eos_token_id`
)

// transformersConfig is what config.json and generation_config.json say.
type transformersConfig struct {
	network.Architecture
	sourceSize, targetSize, positions int
	end, pad, start                   int
	shared                            bool
}

func readSettings(path string) (*settings, error) {
	s := &settings{path: path}
	return s, readJSON(path, &s.values)
}

// readTransformersConfig has MarianConfig's defaults.
func readTransformersConfig(dir string) (c transformersConfig, err error) {
	s, err := readSettings(filepath.Join(dir, configFile))
	if err != nil {
		return c, err
	}
	s.only("model_type", "marian")
	c.Architecture = network.Architecture{
		Kind: network.Transformer, Norm: "post", Tie: "none", Activation: get(s, "activation_function", "gelu"),
		EncoderLayers: get(s, "encoder_layers", 12), DecoderLayers: get(s, "decoder_layers", 12),
		Width: get(s, "d_model", 1024), FeedForward: get(s, "encoder_ffn_dim", 4096), Heads: get(s, "encoder_attention_heads", 16),
		UnscaledEmbeddings: !get(s, "scale_embedding", false),
	}
	if c.Activation == "silu" {
		c.Activation = "swish"
	}
	s.check(c.Architecture, map[string]string{
		"encoder_layers": "encoder_layers", "decoder_layers": "decoder_layers", "width": "d_model",
		"feed_forward": "encoder_ffn_dim", "heads": "encoder_attention_heads", "activation": "activation_function",
	})
	if n := get(s, "decoder_ffn_dim", 4096); n != c.FeedForward {
		s.fail("decoder_ffn_dim", "is %d, and must be the encoder's %d", n, c.FeedForward)
	}
	if n := get(s, "decoder_attention_heads", 16); n != c.Heads {
		s.fail("decoder_attention_heads", "is %d, and must be the encoder's %d", n, c.Heads)
	}
	if c.positions = get(s, "max_position_embeddings", 1024); c.positions < 2 {
		s.fail("max_position_embeddings", "must be at least 2")
	}

	c.shared, c.sourceSize = get(s, "share_encoder_decoder_embeddings", true), get(s, "vocab_size", 58101)
	c.targetSize = cmp.Or(get(s, "decoder_vocab_size", 0), c.sourceSize)
	if get(s, "tie_word_embeddings", true) {
		c.Tie = "target"
	}
	if c.shared {
		if c.targetSize = c.sourceSize; c.Tie == "target" {
			c.Tie = "all"
		}
	}
	c.end, c.pad, c.start = get(s, "eos_token_id", 0), get(s, "pad_token_id", 58100), get(s, "decoder_start_token_id", 58100)
	if c.end < 0 || c.end >= c.targetSize {
		s.fail("eos_token_id", "is %d, and the model has %d pieces", c.end, c.targetSize)
	}
	if c.start < 0 || c.start >= c.targetSize || c.start != c.pad && c.start != c.end {
		s.fail("decoder_start_token_id", "is %d, and must be a piece of the model: pad_token_id or eos_token_id", c.start)
	}

	// Left from the time when BART's code ran these models.
	for _, key := range []string{
		"normalize_before", "normalize_embedding", "add_final_layer_norm", "do_blenderbot_90_layernorm",
		"force_bos_token_to_be_generated", "is_decoder", "add_cross_attention", "tie_encoder_decoder",
	} {
		s.only(key, false)
	}
	s.only("static_position_embeddings", true)
	s.only("is_encoder_decoder", true)
	s.only("extra_pos_embeddings", 0)
	s.only("pruned_heads", struct{}{})
	s.only("prefix", "")
	if err := c.finish(s); err != nil || !exists(dir, generationFile) {
		return c, err
	}

	if s, err = readSettings(filepath.Join(dir, generationFile)); err != nil {
		return c, err
	}
	s.only("eos_token_id", c.end, []int{c.end})
	s.only("pad_token_id", c.pad)
	s.only("decoder_start_token_id", c.start)
	return c, c.finish(s)
}

// finish takes the settings that either file may have. Rules that ban or force pieces are refused,
// since translations would differ without them.
func (c transformersConfig) finish(s *settings) error {
	s.ignore(idleSettings + " " + searchSettings)
	s.only("bad_words_ids", [][]int{{c.pad}})
	s.only("repetition_penalty", 1)
	for _, key := range []string{"min_length", "no_repeat_ngram_size", "encoder_no_repeat_ngram_size"} {
		s.only(key, 0)
	}
	for _, key := range []string{"forced_bos_token_id", "suppress_tokens", "begin_suppress_tokens"} {
		s.only(key, nil)
	}
	return s.finish()
}

// tokenizerConfig is what tokenizer_config.json says.
type tokenizerConfig struct {
	source, target, unknown string
	separate                bool
}

func readTokenizerConfig(dir string) (c tokenizerConfig, err error) {
	s := &settings{}
	if exists(dir, tokenizerFile) {
		if s, err = readSettings(filepath.Join(dir, tokenizerFile)); err != nil {
			return c, err
		}
	}
	c = tokenizerConfig{source: get(s, "source_lang", ""), target: get(s, "target_lang", ""), separate: get(s, "separate_vocabs", false)}
	if token, ok := s.values["unk_token"].(map[string]any); ok {
		s.values["unk_token"] = token["content"]
	}
	c.unknown = get(s, "unk_token", unknownPiece)
	s.only("sp_model_kwargs", struct{}{})
	s.only("do_lower_case", false)
	s.only("tokenizer_class", "MarianTokenizer")
	// Special pieces are known by their ids, and output is not tidied.
	s.ignore(`eos_token pad_token added_tokens_decoder additional_special_tokens extra_special_tokens model_specific_special_tokens
		clean_up_tokenization_spaces model_max_length max_length padding_side truncation_side truncation_strategy stride
		pad_to_multiple_of pad_token_type_id return_tensors name_or_path special_tokens_map_file tokenizer_file target_vocab_file
		backend is_local local_files_only use_fast`)
	return c, s.finish()
}
