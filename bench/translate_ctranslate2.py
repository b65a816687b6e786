"""The peer of bench/translate.py: a Tandem Transformer's weights, searched by CTranslate2.

It prints, as JSON, the best times over CTranslate2's settings, with the text already in pieces.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
from safetensors.numpy import load_file

BEAM, END = 5, "0"
TYPES = {"int8": "int8", "fp32": "float32"}  # CTranslate2's names of the precisions


def convert(model: Path, to: str, precision: str) -> None:
    """Write a model with one embedding table and ReLU in CTranslate2's format."""
    shape, w = (
        json.loads((model / "nmt.json").read_text())["members"][0],
        load_file(model / "weights.safetensors"),
    )
    layers, pre = (shape["encoder_layers"], shape["decoder_layers"]), shape["norm"] == "pre"
    spec = ctranslate2.specs.TransformerSpec.from_config(layers, shape["heads"], pre_norm=pre)

    def linear(to: Any, name: str) -> None:
        to.weight, to.bias = np.ascontiguousarray(w[f"{name}.weight"].T), w[f"{name}.bias"][0]

    def norm(to: Any, name: str) -> None:
        to.gamma, to.beta = w[f"{name}.norm.gain"][0], w[f"{name}.norm.bias"][0]

    def sublayer(to: Any, linears: list[Any], name: str, parts: list[str]) -> None:
        norm(to.layer_norm, name)
        for target, part in zip(linears, parts, strict=True):
            linear(target, f"{name}.{part}")

    half = shape["width"] // 2
    angles = np.arange(1024)[:, None] * 10000 ** (-np.arange(half) / half)
    for name, side in [("encoder", spec.encoder), ("decoder", spec.decoder)]:
        side.position_encodings.encodings = np.hstack([np.sin(angles), np.cos(angles)]).astype(np.float32)
        if pre:
            norm(side.layer_norm, name)
        for i, layer in enumerate(side.layer):
            sublayer(layer.self_attention, layer.self_attention.linear, f"{name}.{i}.self", ["in", "out"])
            sublayer(
                layer.ffn, [layer.ffn.linear_0, layer.ffn.linear_1], f"{name}.{i}.feed_forward", ["in", "out"]
            )
            if name == "decoder":
                sublayer(
                    layer.attention, layer.attention.linear, f"{name}.{i}.cross", ["in", "memory", "out"]
                )
    spec.encoder.embeddings[0].weight = spec.decoder.embeddings.weight = w["embeddings"]
    spec.decoder.projection.weight, spec.decoder.projection.bias = w["embeddings"], w["output.bias"][0]
    vocabulary = [str(i) for i in range(len(w["embeddings"]))]
    spec.register_source_vocabulary(vocabulary)
    spec.register_target_vocabulary(vocabulary)
    spec.config.add_source_eos = True
    spec.config.decoder_start_token = spec.config.bos_token = spec.config.eos_token = END
    spec.config.unk_token = vocabulary[1]  # the NUL byte, which no text has
    spec.validate()
    spec.optimize(quantization=TYPES[precision])
    spec.save(to)


def read_pieces(path: Path) -> list[list[str]]:
    return [line.split(" ") for line in path.read_text("utf-8").split("\n")[:-1]]


def settings(threads: int) -> list[tuple[int, int, int]]:
    """Return the batches at a time, the threads of each, and the lines in each that are worth trying."""
    return [(threads, 1, 32), (threads, 1, 96), (1, threads, 64)]


def search(translator: Any, lines: list[list[str]], batch: int) -> list[list[str]]:
    """Translate batches of similar lengths. Each has Tandem's limit for its longest line, which ends a loop."""
    order = sorted(range(len(lines)), key=lambda i: -len(lines[i]))
    pending = []
    for first in range(0, len(order), batch):
        group = [lines[i] for i in order[first : first + batch]]
        limit = 3 * len(group[0]) + 10
        pending += translator.translate_batch(
            group, beam_size=BEAM, max_decoding_length=limit, asynchronous=True
        )
    results = dict(zip(order, pending, strict=True))
    return [results[i].result().hypotheses[0] for i in range(len(lines))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("source", type=Path, help="piece ids, separated by spaces")
    parser.add_argument("output", type=Path)
    parser.add_argument("--single", type=int, required=True, help="lines to translate one at a time")
    parser.add_argument("--threads", type=int, required=True)
    parser.add_argument("--device", choices=["cpu"], default="cpu")
    parser.add_argument("--precision", choices=TYPES, default="int8")
    args = parser.parse_args()
    lines = read_pieces(args.source)
    bulk, single = [], []
    with tempfile.TemporaryDirectory() as folder:
        convert(args.model, folder, args.precision)
        for inter, intra, batch in settings(args.threads):
            translator = ctranslate2.Translator(
                folder, compute_type=TYPES[args.precision], inter_threads=inter, intra_threads=intra
            )
            search(translator, lines[:20], 5)  # warm up
            start = time.perf_counter()
            results = search(translator, lines, batch)
            bulk.append(time.perf_counter() - start)
            if batch != 96:
                start = time.perf_counter()
                for line in lines[: args.single]:
                    search(translator, [line], 1)
                single.append(time.perf_counter() - start)
    args.output.write_text("".join(" ".join(pieces) + "\n" for pieces in results), "utf-8")
    print(json.dumps({"bulk": min(bulk), "single": min(single)}))


if __name__ == "__main__":
    main()
