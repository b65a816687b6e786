"""The peer of bench/nmt.py: Tandem's `tiny`, `base` or `rnn-tiny` trained for an epoch in stock PyTorch.

It uses fused attention, fused Adam and batches that are ready in the device's memory, and prints the
target tokens, padding not counted, and the seconds of the warm training loop alone. On a GPU the modes are:

  eager     length-sorted batches, and cuDNN for the recurrent encoder
  graphs    the same, with a CUDA graph of the whole update for each shape of batch
  dynamic   those graphs, of the model as torch.compile makes it for all shapes at once
  compiled  graphs of a few static shapes, for each of which every layer is compiled; this pads more
"""

import argparse
import json
import math
import random
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import torch
from nmt_batches import PAD, Batch, bucketed_batches, sorted_batches
from torch import Tensor, nn
from torch.nn import functional


class Preset(NamedTuple):
    width: int
    inner: int  # of the feed-forward layers, or the recurrent state
    heads: int  # 0 for the recurrent model
    layers: int
    dropout: float
    tokens: int  # in a batch


PRESETS = {
    "tiny": Preset(256, 1024, 4, 3, 0.3, 4096),
    "base": Preset(512, 2048, 8, 6, 0.1, 16384),
    "rnn-tiny": Preset(256, 512, 0, 1, 0.3, 2048),
}
BUCKETS = {"eager": 0, "graphs": 0, "dynamic": 0, "compiled": 8}

Step = Callable[[Batch], None]


class Layer(nn.Module):
    """A pre-norm encoder or decoder layer."""

    def __init__(self, p: Preset, decoder: bool) -> None:
        super().__init__()
        self.heads = p.heads
        self.norms = nn.ModuleList(nn.LayerNorm(p.width) for _ in range(3 if decoder else 2))
        self.qkv, self.out = nn.Linear(p.width, 3 * p.width), nn.Linear(p.width, p.width)
        self.up, self.down = nn.Linear(p.width, p.inner), nn.Linear(p.inner, p.width)
        self.drop = nn.Dropout(p.dropout)
        if decoder:
            self.q, self.kv = nn.Linear(p.width, p.width), nn.Linear(p.width, 2 * p.width)
            self.cross_out = nn.Linear(p.width, p.width)

    def attend(self, q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None) -> Tensor:
        """Multi-head attention on [batch, length, width]; causal if there is no mask."""
        q, k, v = (torch.unflatten(x, 2, (self.heads, -1)).transpose(1, 2) for x in (q, k, v))
        out = functional.scaled_dot_product_attention(q, k, v, mask, is_causal=mask is None)
        return out.transpose(1, 2).flatten(2)

    def forward(self, x: Tensor, source_mask: Tensor, memory: Tensor | None = None) -> Tensor:
        q, k, v = self.qkv(self.norms[0](x)).chunk(3, -1)
        x = x + self.drop(self.out(self.attend(q, k, v, source_mask if memory is None else None)))
        if memory is not None:
            k, v = self.kv(memory).chunk(2, -1)
            x = x + self.drop(self.cross_out(self.attend(self.q(self.norms[2](x)), k, v, source_mask)))
        return torch.add(x, self.drop(self.down(self.up(self.norms[1](x)).relu_())))


class Output(nn.Module):
    """The label-smoothed loss of [tokens, width]."""

    def __init__(self, vocabulary: int) -> None:
        super().__init__()
        self.bias = nn.Parameter(torch.zeros(vocabulary))

    def forward(self, states: Tensor, embeddings: Tensor, gold: Tensor) -> Tensor:
        logits = functional.linear(states, embeddings, self.bias)
        return functional.cross_entropy(logits, gold, ignore_index=PAD, label_smoothing=0.1)


class Model(nn.Module):
    """Tied embeddings and the loss."""

    def __init__(self, p: Preset, vocabulary: int) -> None:
        super().__init__()
        self.embeddings = nn.Parameter(torch.randn(vocabulary, p.width) / math.sqrt(p.width))
        self.preset, self.output, self.drop = p, Output(vocabulary), nn.Dropout(p.dropout)

    def look_up(self, tokens: Tensor) -> Tensor:
        return functional.embedding(tokens.clamp(min=0), self.embeddings) * math.sqrt(self.preset.width)

    def loss(self, states: Tensor, rows: Tensor, gold: Tensor) -> Tensor:
        loss: Tensor = self.output(states.flatten(0, 1).index_select(0, rows), self.embeddings, gold)
        return loss


class Transformer(Model):
    def __init__(self, p: Preset, vocabulary: int) -> None:
        super().__init__(p, vocabulary)
        self.encoder = nn.ModuleList(Layer(p, False) for _ in range(p.layers))
        self.decoder = nn.ModuleList(Layer(p, True) for _ in range(p.layers))
        self.encoder_norm, self.decoder_norm = nn.LayerNorm(p.width), nn.LayerNorm(p.width)
        angles = torch.arange(1024)[:, None] * 10000 ** -torch.linspace(0, 1, p.width // 2)
        self.positions = nn.Buffer(torch.cat([angles.sin(), angles.cos()], 1))

    def embed(self, tokens: Tensor) -> Tensor:
        return functional.dropout(
            self.look_up(tokens) + self.positions[: tokens.shape[1]], self.preset.dropout
        )

    def forward(self, source: Tensor, target: Tensor, rows: Tensor, gold: Tensor) -> Tensor:
        mask, memory, x = (source != PAD)[:, None, None], self.embed(source), self.embed(target)
        for layer in self.encoder:
            memory = layer(memory, mask)
        memory = self.encoder_norm(memory)
        for layer in self.decoder:
            x = layer(x, mask, memory)
        return self.loss(self.decoder_norm(x), rows, gold)


class RNN(Model):
    """A bidirectional LSTM encoder, and an LSTM decoder with attention and input feeding.

    The encoder reads the padding too, since packed sequences would forgo oneDNN's fused LSTM and CUDA
    graphs. Input feeding needs a step at a time, so the decoder has the fused cell in place of cuDNN.
    """

    def __init__(self, p: Preset, vocabulary: int) -> None:
        super().__init__(p, vocabulary)
        self.encoder = nn.LSTM(p.width, p.inner // 2, batch_first=True, bidirectional=True)
        self.decoder = nn.LSTMCell(2 * p.width, p.inner)
        self.bridge, self.keys = nn.Linear(p.inner, p.inner), nn.Linear(p.inner, p.inner, bias=False)
        self.combine = nn.Linear(2 * p.inner, p.width)

    def embed(self, tokens: Tensor) -> Tensor:
        words = functional.dropout(torch.ones(*tokens.shape, 1, device=tokens.device), 0.1)
        return functional.dropout(self.look_up(tokens) * words, self.preset.dropout)

    def forward(self, source: Tensor, target: Tensor, rows: Tensor, gold: Tensor) -> Tensor:
        memory, (last, _) = self.encoder(self.embed(source))
        memory, padding = self.drop(memory), (source == PAD)[:, None]
        keys = (self.keys(memory) / math.sqrt(self.preset.inner)).transpose(1, 2)
        hidden = self.bridge(torch.cat([last[0], last[1]], 1)).tanh()
        cell, states = torch.zeros_like(hidden), [hidden.new_zeros(len(source), self.preset.width)]
        for x in self.embed(target).unbind(1):
            hidden, cell = self.decoder(torch.cat([x, states[-1]], 1), (hidden, cell))
            weights = (hidden[:, None] @ keys).masked_fill(padding, -math.inf).softmax(2)
            states.append(self.drop(self.combine(torch.cat([hidden, (weights @ memory)[:, 0]], 1)).tanh()))
        return self.loss(torch.stack(states[1:], 1), rows, gold)


def compile_model(model: Model, mode: str) -> None:
    torch._dynamo.config.recompile_limit = 64  # beyond it, PyTorch would fall back to eager without failing
    for module in model.modules():
        if module is model if mode == "dynamic" else isinstance(module, Layer | Output):
            module.compile(dynamic=mode == "dynamic")


def shape(batch: Batch) -> tuple[int, ...]:
    return *batch.source.shape, *batch.target.shape, *batch.gold.shape


def one_of_each_shape(batches: list[Batch]) -> list[Batch]:
    """The largest come first, so that the memory which they leave serves the others."""
    distinct = {shape(batch): batch for batch in batches}
    return sorted(distinct.values(), key=lambda batch: -batch.source.numel() - batch.target.numel())


def capture(step: Step, batches: list[Batch]) -> Step:
    """Return a step that replays a CUDA graph of the given one, the optimiser included."""
    stream, pool = torch.cuda.Stream(), torch.cuda.graph_pool_handle()  # type: ignore[no-untyped-call]
    graphs: dict[tuple[int, ...], tuple[torch.cuda.CUDAGraph, Batch]] = {}

    for batch in one_of_each_shape(batches):
        graph, static = torch.cuda.CUDAGraph(), Batch(*(x.clone() for x in batch))
        torch.cuda.synchronize()
        with torch.cuda.stream(stream):
            for _ in range(2):
                step(static)
        with torch.cuda.graph(graph, pool=pool, stream=stream):
            step(static)
        graphs[shape(batch)] = graph, static

    def replay(batch: Batch) -> None:
        graph, static = graphs[shape(batch)]
        torch._foreach_copy_(list(static), list(batch))
        graph.replay()

    return replay


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("source", type=Path, help="piece ids, separated by spaces")
    parser.add_argument("target", type=Path)
    parser.add_argument("--vocabulary", type=int, required=True)
    parser.add_argument("--threads", type=int, required=True)
    parser.add_argument("--preset", choices=PRESETS, required=True)
    parser.add_argument("--precision", choices=["fp32", "bf16"], required=True)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--mode", choices=BUCKETS, default="eager")
    parser.add_argument("--buckets", type=int, help="shapes of batches, if not the mode's; 0 sorts by length")
    args = parser.parse_args()
    torch.set_num_threads(args.threads)
    p, gpu, graphs = PRESETS[args.preset], args.device == "cuda", args.mode != "eager"
    buckets = BUCKETS[args.mode] if args.buckets is None else args.buckets

    sources, targets = (
        [list(map(int, line.split())) for line in path.read_text().splitlines()]
        for path in (args.source, args.target)
    )
    pairs = list(zip(sources, targets, strict=True))
    batches = bucketed_batches(pairs, p.tokens, buckets) if buckets else sorted_batches(pairs, p.tokens)
    random.Random(1).shuffle(batches)
    tokens = sum(int((batch.gold != PAD).sum()) for batch in batches)
    padding = 1 - tokens / sum(batch.target.numel() for batch in batches)
    batches = [Batch(*(x.to(args.device) for x in batch)) for batch in batches]

    began = time.perf_counter()
    vocabulary = -(-args.vocabulary // 64) * 64 if gpu else args.vocabulary  # tensor cores want aligned rows
    model = (Transformer if p.heads else RNN)(p, vocabulary).to(args.device)
    optimiser = torch.optim.Adam(model.parameters(), 1e-4, (0.9, 0.98), fused=True, capturable=graphs)
    last_loss = torch.zeros((), device=args.device)
    if args.mode in ("compiled", "dynamic"):
        compile_model(model, args.mode)

    def update(batch: Batch) -> None:
        with torch.autocast(args.device, torch.bfloat16, enabled=args.precision == "bf16"):
            loss = model(*batch)
        loss.backward()
        if not p.heads:
            nn.utils.clip_grad_norm_(model.parameters(), 1, foreach=True)
        optimiser.step()
        optimiser.zero_grad()
        last_loss.copy_(loss.detach())

    step = capture(update, batches) if graphs else update

    def train(batches: list[Batch]) -> float:
        """Return the time at which the device is done."""
        for batch in batches:
            step(batch)
        if not math.isfinite(last_loss.item()):
            raise SystemExit("the loss is not finite")
        return time.perf_counter()

    # A GPU's libraries are slow on a shape that they have not met.
    start = train(one_of_each_shape(batches) if gpu else batches[:1])
    seconds = train(batches) - start
    print(json.dumps({"tokens": tokens, "seconds": seconds, "set_up": start - began, "padding": padding}))


if __name__ == "__main__":
    main()
