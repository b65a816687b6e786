"""A peer of bench/translate.py: a Tandem Transformer's weights, searched by transformers' generate.

It prints, as JSON, the best times over several sizes of length-sorted batches, with the text already
in pieces. On a GPU the model is in bf16, with fused attention.
"""

import argparse
import json
import time
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors.torch import load_file
from torch import Tensor

BEAM, END, PAD, POSITIONS = 5, 0, 1, 1024  # piece 1 is the NUL byte, which no text has
BATCHES = {"cpu": [32], "cuda": [256, 1024, 2048]}


def convert(folder: Path) -> Any:
    """Return a model with one embedding table as MarianMT or, if it is pre-norm, as its twin Pegasus."""
    shape = json.loads((folder / "nmt.json").read_text())["members"][0]
    w, pre, width = load_file(folder / "weights.safetensors"), shape["norm"] == "pre", shape["width"]
    settings = {"vocab_size": len(w["embeddings"]), "d_model": width, "max_position_embeddings": POSITIONS}
    settings |= {"activation_function": shape["activation"], "scale_embedding": True, "pad_token_id": PAD}
    settings |= {"eos_token_id": END, "decoder_start_token_id": END, "forced_eos_token_id": None}
    state = {"final_logits_bias": w["output.bias"], "lm_head.weight": w["embeddings"]}
    state["model.shared.weight"] = w["embeddings"]

    def linear(name: str, *parts: str) -> None:
        weights, biases = w[f"{name}.weight"].T.chunk(len(parts)), w[f"{name}.bias"][0].chunk(len(parts))
        for part, weight, bias in zip(parts, weights, biases, strict=True):
            state[f"{part}.weight"], state[f"{part}.bias"] = weight, bias

    def norm(name: str, to: str) -> None:
        state[f"{to}.weight"], state[f"{to}.bias"] = w[f"{name}.norm.gain"][0], w[f"{name}.norm.bias"][0]

    angles = torch.arange(POSITIONS)[:, None] * 10000 ** (-torch.arange(width // 2) / (width // 2))
    for side in ["encoder", "decoder"]:
        settings |= {f"{side}_layers": shape[f"{side}_layers"], f"{side}_ffn_dim": shape["feed_forward"]}
        settings[f"{side}_attention_heads"] = shape["heads"]
        state[f"model.{side}.embed_tokens.weight"] = w["embeddings"]
        state[f"model.{side}.embed_positions.weight"] = torch.cat([angles.sin(), angles.cos()], 1)
        if pre:
            norm(side, f"model.{side}.layer_norm")
        for i in range(shape[f"{side}_layers"]):
            ours, layer = f"{side}.{i}", f"model.{side}.layers.{i}"
            norm(f"{ours}.self", f"{layer}.self_attn_layer_norm")
            linear(f"{ours}.self.in", *(f"{layer}.self_attn.{x}_proj" for x in "qkv"))
            linear(f"{ours}.self.out", f"{layer}.self_attn.out_proj")
            norm(f"{ours}.feed_forward", f"{layer}.final_layer_norm")
            linear(f"{ours}.feed_forward.in", f"{layer}.fc1")
            linear(f"{ours}.feed_forward.out", f"{layer}.fc2")
            if side == "decoder":
                norm(f"{ours}.cross", f"{layer}.encoder_attn_layer_norm")
                linear(f"{ours}.cross.in", f"{layer}.encoder_attn.q_proj")
                linear(f"{ours}.cross.memory", *(f"{layer}.encoder_attn.{x}_proj" for x in "kv"))
                linear(f"{ours}.cross.out", f"{layer}.encoder_attn.out_proj")
    config = transformers.AutoConfig.for_model("pegasus" if pre else "marian", **settings)
    auto: Any = transformers.AutoModelForSeq2SeqLM
    model = auto.from_config(config, attn_implementation="sdpa")
    model.load_state_dict(state)
    return model.eval()


def translate(model: Any, lines: list[list[int]], size: int) -> list[list[int]]:
    order = sorted(range(len(lines)), key=lambda i: -len(lines[i]))
    translations: list[list[int]] = [[]] * len(lines)
    for start in range(0, len(order), size):
        batch = order[start : start + size]
        length = len(lines[batch[0]])
        padded = [[*lines[i], END] + [PAD] * (length - len(lines[i])) for i in batch]
        source: Tensor = torch.tensor(padded, device=model.device)
        found = model.generate(
            source, attention_mask=source != PAD, num_beams=BEAM, max_new_tokens=3 * length + 10
        )
        for i, pieces in zip(batch, found[:, 1:].tolist(), strict=True):
            translations[i] = [piece for piece in pieces if piece not in (END, PAD)]
    return translations


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("source", type=Path, help="piece ids, separated by spaces")
    parser.add_argument("output", type=Path)
    parser.add_argument("--single", type=int, required=True, help="lines to translate one at a time")
    parser.add_argument("--threads", type=int, required=True)
    parser.add_argument("--device", choices=BATCHES, required=True)
    args = parser.parse_args()
    torch.set_num_threads(args.threads)
    lines = [list(map(int, line.split())) for line in args.source.read_text().splitlines()]
    model = convert(args.model).to(args.device, torch.bfloat16 if args.device == "cuda" else torch.float32)

    def timed(lines: list[list[int]], size: int) -> tuple[float, list[list[int]]]:
        translate(model, lines[:size], size)  # warm up
        start = time.perf_counter()
        translations = translate(model, lines, size)
        return time.perf_counter() - start, translations

    runs = []
    for size in BATCHES[args.device]:
        try:
            runs.append(timed(lines, size))
        except torch.OutOfMemoryError:
            break
    bulk, translations = min(runs)
    single, _ = timed(lines[: args.single], 1)
    args.output.write_text("".join(" ".join(map(str, pieces)) + "\n" for pieces in translations))
    print(json.dumps({"bulk": bulk, "single": single}))


if __name__ == "__main__":
    main()
