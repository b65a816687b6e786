"""Have transformers write tiny random checkpoints, and run the folders that Tandem exported.

Usage: peer.py FOLDER. It holds pairs.tsv and export/NAME/. This adds import/NAME/, and beside each
model NAME.json with what transformers, and CTranslate2 if it is installed, make of the pairs.
"""

import importlib.util
import json
import re
import shutil
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

try:
    import numpy as np
    import sentencepiece
    import torch
    import yaml
    from transformers import MarianConfig, MarianMTModel, MarianTokenizer
except ImportError as error:
    print(error, file=sys.stderr)
    sys.exit(77)

STEPS = 10  # of greedy search
Pairs = list[list[str]]


@dataclass
class Variant:
    format: str = "safetensors"
    dtype: torch.dtype = torch.float32
    separate: bool = False  # vocabularies
    end: int = 0  # the id of </s>
    config: dict[str, Any] = field(default_factory=dict)


UNSHARED = {"share_encoder_decoder_embeddings": False}
UNTIED = {"tie_word_embeddings": False}
VARIANTS = {
    "opus": Variant(),
    "float16": Variant(dtype=torch.float16, config={"activation_function": "relu"}),
    "bfloat16": Variant(dtype=torch.bfloat16, config={"activation_function": "gelu"}),
    "unscaled": Variant(config={"scale_embedding": False}),
    "late-end": Variant(end=17),
    "end-starts": Variant(config={"decoder_start_token_id": 0}),
    "separate": Variant(separate=True, config=UNSHARED),
    "shared-untied": Variant(config=UNTIED),
    "zip": Variant("zip"),
    "zip-bfloat16": Variant("zip", torch.bfloat16, config=UNSHARED | UNTIED),
    "legacy": Variant("legacy"),
    "legacy-float16": Variant("legacy", torch.float16, end=5),
    "npz": Variant("npz"),
    "npz-gelu": Variant("npz", end=9, config={"activation_function": "quick_gelu"}),
    "npz-untied": Variant("npz", separate=True, config=UNSHARED | UNTIED),
}


def learn_pieces(lines: list[str], path: Path, size: int) -> list[str]:
    with path.open("wb") as out:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(lines), model_writer=out, vocab_size=size, num_threads=1, minloglevel=2
        )
    model = sentencepiece.SentencePieceProcessor(str(path))
    return [model.id_to_piece(i) for i in range(3, size)]


def number(pieces: list[str], end: int) -> dict[str, int]:
    listed = ["<unk>", ">>en<<", "null", "<<", '"', "?", "1.0"]
    listed += sorted(set(pieces) - set(listed) - {"ü"})  # so that "ü" is unknown
    listed.insert(end, "</s>")
    return {piece: i for i, piece in enumerate([*listed, "<pad>"])}


def random_model(variant: Variant, source_size: int, target_size: int) -> Any:
    pad = target_size - 1
    config = {
        "vocab_size": source_size,
        "decoder_vocab_size": target_size,
        "pad_token_id": pad,
        "decoder_start_token_id": pad,
        "eos_token_id": variant.end,
        "forced_eos_token_id": variant.end,
        "d_model": 24,
        "encoder_layers": 2,
        "decoder_layers": 3,
        "encoder_attention_heads": 3,
        "decoder_attention_heads": 3,
        "encoder_ffn_dim": 40,
        "decoder_ffn_dim": 40,
        "max_position_embeddings": 100,
        "activation_function": "swish",
        "scale_embedding": True,
    }
    model = MarianMTModel(MarianConfig(**config | variant.config)).eval()
    for name, tensor in model.named_parameters():
        if "embed_positions" not in name:
            mean = 1 if name.endswith("norm.weight") else 0
            tensor.normal_(mean, 0.3 if tensor.dim() == 2 else 0.1)
            tensor.copy_(tensor.to(variant.dtype))
    model.final_logits_bias.normal_(0, 0.3)[0, variant.end] = 3  # so that some translations end
    model.final_logits_bias.copy_(model.final_logits_bias.to(variant.dtype))
    return model


def act_as_marian(model: Any) -> None:
    """Marian's frequencies and epsilon, its zero first input, and no <pad>."""
    half = model.config.d_model // 2
    angles = torch.arange(100)[:, None] * 10000 ** (-torch.arange(half) / (half - 1))
    for side in model.model.encoder, model.model.decoder:
        side.embed_positions.weight.copy_(torch.cat([angles.sin(), angles.cos()], 1))
    for module in model.modules():
        if isinstance(module, torch.nn.LayerNorm):
            module.eps = 1e-6
    model.model.decoder.embed_tokens.weight[-1] = model.lm_head.weight[-1] = 0
    model.final_logits_bias[0, -1] = -1e4


def save_npz(model: Any, folder: Path, vocabularies: list[dict[str, int]]) -> None:
    state = {name: tensor.numpy() for name, tensor in model.state_dict().items()}
    tied = model.config.tie_word_embeddings
    arrays = {"decoder_ff_logit_out_b": state["final_logits_bias"][:, :-1]}
    for side in "encoder", "decoder":
        arrays["Wemb" if tied else f"{side}_Wemb"] = state[f"model.{side}.embed_tokens.weight"][:-1]
    if not tied:
        arrays["decoder_ff_logit_out_W"] = state["lm_head.weight"][:-1].T
    for name, array in state.items():
        if match := re.fullmatch(r"model\.(\w+)\.layers\.(\d+)\.(.*)\.(weight|bias)", name):
            side, layer, part, kind = match.groups()
            sublayer = "self" if "self_attn" in part else "context" if "encoder_attn" in part else "ffn"
            if part.endswith("norm"):
                last = ("ffn" if sublayer == "ffn" else "Wo") + (
                    "_ln_scale" if kind == "weight" else "_ln_bias"
                )
            else:
                last = ("W" if kind == "weight" else "b") + (
                    part[-1] if sublayer == "ffn" else part.split(".")[1][0]
                )
            arrays[f"{side}_l{int(layer) + 1}_{sublayer}_{last}"] = np.atleast_2d(array.T)
    config = {
        "type": "transformer",
        "dim-vocabs": [len(v) - 1 for v in vocabularies],
        "dim-emb": 24,
        "enc-depth": 2,
        "dec-depth": 3,
        "transformer-heads": 3,
        "transformer-dim-ffn": 40,
        "transformer-ffn-activation": model.config.activation_function.removeprefix("quick_"),
        "transformer-preprocess": "",
        "transformer-postprocess": "dan",
        "transformer-postprocess-emb": "d",
        "transformer-decoder-autoreg": "self-attention",
        "transformer-no-projection": False,
        "transformer-guided-alignment-layer": "last",
        "tied-embeddings-all": tied,
    }
    arrays["special:model.yml"] = np.frombuffer(yaml.dump(config).encode() + b"\0", np.int8)
    np.savez(folder / "opus.npz", **arrays)
    names = ["source.vocab.yml", "target.vocab.yml"]
    for name, ids in zip(names, vocabularies, strict=True):
        listed = {piece: i for piece, i in ids.items() if piece != "<pad>"}
        (folder / name).write_text(yaml.dump(listed, allow_unicode=True), "utf-8")
    (folder / "decoder.yml").write_text(
        yaml.dump({"models": ["/elsewhere/opus.npz"], "vocabs": names, "beam-size": 6})
    )


def run(model: Any, tokenizer: Any, pairs: Pairs) -> list[dict[str, Any]]:
    results = []
    for source, target in pairs:
        batch = tokenizer(source, text_target=target, return_tensors="pt")
        logits = model(**batch).logits[0]
        labels = batch.pop("labels")[0]
        banned = [[model.config.pad_token_id]] if model.config.decoder_start_token_id else None
        # Tandem never gives an empty translation.
        greedy = model.generate(
            **batch,
            num_beams=1,
            max_length=STEPS + 1,
            forced_eos_token_id=None,
            bad_words_ids=banned,
        )
        text = tokenizer.decode(greedy[0, 1:], skip_special_tokens=True, use_source_tokenizer=False)
        log_prob = logits.log_softmax(-1).gather(1, labels[:, None]).sum()
        results.append({"Logits": logits.tolist(), "LogProb": float(log_prob), "Greedy": text})
    return results


def write_checkpoint(folder: Path, variant: Variant, pieces: list[list[str]], pairs: Pairs) -> None:
    folder.mkdir(parents=True)
    # The source has more pieces than the target, since transformers needs the target's <pad> to be an id of both.
    vocabularies = [number(p if variant.separate else pieces[0] + pieces[1], variant.end) for p in pieces]
    work = folder.parent.parent
    for name, ids in zip(["vocab.json", "target_vocab.json"], vocabularies, strict=True):
        (work / name).write_text(json.dumps(ids))
    files = [str(work / name) for name in ("source.spm", "target.spm", "vocab.json", "target_vocab.json")]
    tokenizer = MarianTokenizer(*files, source_lang="de", target_lang="en", separate_vocabs=variant.separate)
    model = random_model(variant, *map(len, vocabularies))
    if variant.format == "npz":
        act_as_marian(model)
    folder.with_suffix(".json").write_text(json.dumps(run(model, tokenizer, pairs)))
    if variant.format == "npz":
        save_npz(model, folder, vocabularies)
        for path in files[:2]:
            shutil.copy(path, folder)
        return
    tokenizer.save_pretrained(folder)
    model.to(variant.dtype).save_pretrained(folder)
    if variant.format != "safetensors":
        (folder / "model.safetensors").unlink()
        state = model.state_dict()
        name = "model.encoder.layers.0.fc1.weight"
        state[name] = state[name].T.contiguous().T  # column-major, as converters leave matrices
        state["model.encoder.position_ids"] = torch.arange(100)
        torch.save(
            state, folder / "pytorch_model.bin", _use_new_zipfile_serialization=variant.format == "zip"
        )


def run_export(folder: Path, pairs: Pairs) -> None:
    model, loading = MarianMTModel.from_pretrained(folder, output_loading_info=True)
    assert not any(loading.values()), loading
    tokenizer = MarianTokenizer.from_pretrained(folder)
    results = run(model.eval(), tokenizer, pairs)
    if importlib.util.find_spec("ctranslate2"):
        import ctranslate2

        converted = ctranslate2.converters.TransformersConverter(str(folder)).convert(f"{folder}.ct2")
        translator = ctranslate2.Translator(converted, intra_threads=1)
        for result, (source, target) in zip(results, pairs, strict=True):
            batch = tokenizer(source, text_target=target)
            sides = [
                [tokenizer.convert_ids_to_tokens(ids)] for ids in (batch["input_ids"], batch["labels"][:-1])
            ]
            result["CTranslate2"] = sum(translator.score_batch(*sides)[0].log_probs)
    folder.with_suffix(".json").write_text(json.dumps(results))


def main(work: Path) -> None:
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    torch.manual_seed(1)
    text = [line.split("\t") for line in (work / "pairs.tsv").read_text("utf-8").splitlines()]
    pieces = [
        learn_pieces([pair[0] for pair in text], work / "source.spm", 150),
        learn_pieces([pair[1] for pair in text], work / "target.spm", 120),
    ]
    pairs = text[:4]
    for name, variant in VARIANTS.items():
        write_checkpoint(work / "import" / name, variant, pieces, pairs)
    for folder in sorted((work / "export").iterdir()):
        run_export(folder, pairs)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
