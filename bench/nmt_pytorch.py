"""The peer of bench/nmt.py: Tandem's `tiny` or `rnn-tiny` trained for an epoch in stock PyTorch.

It uses fused attention, fused Adam and length-sorted batches that are ready in memory, and prints
the target tokens, padding not counted, and the seconds of the training loop alone.
"""

import argparse
import json
import math
import random
import time
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

WIDTH, INNER, HEADS, LAYERS, HIDDEN, DROPOUT = 256, 1024, 4, 3, 512, 0.3
EOS, PAD = 0, -1

Pair = tuple[list[int], list[int]]


def attend(q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None) -> Tensor:
    """Multi-head attention on [batch, length, width]; causal if there is no mask."""
    q, k, v = (torch.unflatten(x, 2, (HEADS, -1)).transpose(1, 2) for x in (q, k, v))
    out = functional.scaled_dot_product_attention(q, k, v, mask, is_causal=mask is None)
    return out.transpose(1, 2).flatten(2)


class Layer(nn.Module):
    """A pre-norm encoder or decoder layer."""

    def __init__(self, decoder: bool) -> None:
        super().__init__()
        self.norms = nn.ModuleList(nn.LayerNorm(WIDTH) for _ in range(3 if decoder else 2))
        self.qkv, self.out = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.up, self.down = nn.Linear(WIDTH, INNER), nn.Linear(INNER, WIDTH)
        self.drop = nn.Dropout(DROPOUT)
        if decoder:
            self.q, self.kv = nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, 2 * WIDTH)
            self.cross_out = nn.Linear(WIDTH, WIDTH)

    def forward(self, x: Tensor, source_mask: Tensor, memory: Tensor | None = None) -> Tensor:
        q, k, v = self.qkv(self.norms[0](x)).chunk(3, -1)
        x = x + self.drop(self.out(attend(q, k, v, source_mask if memory is None else None)))
        if memory is not None:
            k, v = self.kv(memory).chunk(2, -1)
            x = x + self.drop(self.cross_out(attend(self.q(self.norms[2](x)), k, v, source_mask)))
        return torch.add(x, self.drop(self.down(self.up(self.norms[1](x)).relu_())))


class Model(nn.Module):
    """Tied embeddings and the label-smoothed loss."""

    def __init__(self, vocabulary: int) -> None:
        super().__init__()
        self.embeddings = nn.Parameter(torch.randn(vocabulary, WIDTH) / math.sqrt(WIDTH))
        self.bias = nn.Parameter(torch.zeros(vocabulary))

    def look_up(self, tokens: Tensor) -> Tensor:
        return functional.embedding(tokens.clamp(min=0), self.embeddings) * math.sqrt(WIDTH)

    def loss(self, states: Tensor, gold: Tensor) -> Tensor:
        real = gold != PAD
        logits = functional.linear(states[real], self.embeddings, self.bias)
        return functional.cross_entropy(logits, gold[real], label_smoothing=0.1)


class Transformer(Model):
    def __init__(self, vocabulary: int) -> None:
        super().__init__(vocabulary)
        self.encoder = nn.ModuleList(Layer(False) for _ in range(LAYERS))
        self.decoder = nn.ModuleList(Layer(True) for _ in range(LAYERS))
        self.encoder_norm, self.decoder_norm = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        angles = torch.arange(1024)[:, None] * 10000 ** -torch.linspace(0, 1, WIDTH // 2)
        self.positions = torch.cat([angles.sin(), angles.cos()], 1)

    def embed(self, tokens: Tensor) -> Tensor:
        return functional.dropout(self.look_up(tokens) + self.positions[: tokens.shape[1]], DROPOUT)

    def forward(self, source: Tensor, target: Tensor, gold: Tensor) -> Tensor:
        mask, memory, x = (source != PAD)[:, None, None], self.embed(source), self.embed(target)
        for layer in self.encoder:
            memory = layer(memory, mask)
        memory = self.encoder_norm(memory)
        for layer in self.decoder:
            x = layer(x, mask, memory)
        return self.loss(self.decoder_norm(x), gold)


class RNN(Model):
    """A bidirectional LSTM encoder, and an LSTM decoder with attention and input feeding.

    The encoder reads the padding too, since packed sequences would forgo oneDNN's fused LSTM.
    """

    def __init__(self, vocabulary: int) -> None:
        super().__init__(vocabulary)
        self.encoder = nn.LSTM(WIDTH, HIDDEN // 2, batch_first=True, bidirectional=True)
        self.decoder = nn.LSTMCell(2 * WIDTH, HIDDEN)
        self.bridge, self.keys = nn.Linear(HIDDEN, HIDDEN), nn.Linear(HIDDEN, HIDDEN, bias=False)
        self.combine, self.drop = nn.Linear(2 * HIDDEN, WIDTH), nn.Dropout(DROPOUT)

    def embed(self, tokens: Tensor) -> Tensor:
        words = functional.dropout(torch.ones(*tokens.shape, 1), 0.1)
        return functional.dropout(self.look_up(tokens) * words, DROPOUT)

    def forward(self, source: Tensor, target: Tensor, gold: Tensor) -> Tensor:
        memory, (last, _) = self.encoder(self.embed(source))
        memory, padding = self.drop(memory), (source == PAD)[:, None]
        keys = (self.keys(memory) / math.sqrt(HIDDEN)).transpose(1, 2)
        hidden = self.bridge(torch.cat([last[0], last[1]], 1)).tanh()
        cell, states = torch.zeros_like(hidden), [hidden.new_zeros(len(source), WIDTH)]
        for x in self.embed(target).unbind(1):
            hidden, cell = self.decoder(torch.cat([x, states[-1]], 1), (hidden, cell))
            weights = (hidden[:, None] @ keys).masked_fill(padding, -math.inf).softmax(2)
            states.append(self.drop(self.combine(torch.cat([hidden, (weights @ memory)[:, 0]], 1)).tanh()))
        return self.loss(torch.stack(states[1:], 1), gold)


def pad(rows: list[list[int]]) -> Tensor:
    return nn.utils.rnn.pad_sequence([torch.tensor(r) for r in rows], True, PAD)


def make_batches(pairs: list[Pair], tokens: int) -> list[tuple[Tensor, Tensor, Tensor]]:
    groups: list[list[Pair]] = [[]]
    # The longer side comes first in the order: of the usual keys, that leaves the least padding.
    for pair in sorted(pairs, key=lambda p: (max(len(p[0]), len(p[1])), len(p[1]))):
        if sum(len(t) + 1 for _, t in [*groups[-1], pair]) > tokens:
            groups.append([])
        groups[-1].append(pair)
    random.Random(1).shuffle(groups)
    return [
        (pad([[*s, EOS] for s, _ in g]), pad([[EOS, *t] for _, t in g]), pad([[*t, EOS] for _, t in g]))
        for g in groups
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="piece ids, separated by spaces")
    parser.add_argument("target", type=Path)
    parser.add_argument("--vocabulary", type=int, required=True)
    parser.add_argument("--threads", type=int, required=True)
    parser.add_argument("--preset", choices=["tiny", "rnn-tiny"], required=True)
    parser.add_argument("--precision", choices=["fp32", "bf16"], required=True)
    args = parser.parse_args()
    torch.set_num_threads(args.threads)

    sides = [
        [list(map(int, line.split())) for line in p.read_text().splitlines()]
        for p in (args.source, args.target)
    ]
    recurrent = args.preset == "rnn-tiny"
    batches = make_batches(list(zip(sides[0], sides[1], strict=True)), 2048 if recurrent else 4096)
    model = RNN(args.vocabulary) if recurrent else Transformer(args.vocabulary)
    optimiser = torch.optim.Adam(model.parameters(), 1e-4, (0.9, 0.98), fused=True)

    def step(batch: tuple[Tensor, Tensor, Tensor]) -> None:
        with torch.autocast("cpu", torch.bfloat16, enabled=args.precision == "bf16"):
            loss = model(*batch)
        loss.backward()
        if recurrent:
            nn.utils.clip_grad_norm_(model.parameters(), 1, foreach=True)
        optimiser.step()
        optimiser.zero_grad()

    step(batches[0])  # warm up
    start = time.perf_counter()
    for batch in batches:
        step(batch)
    seconds = time.perf_counter() - start
    print(json.dumps({"tokens": sum(int((gold != PAD).sum()) for *_, gold in batches), "seconds": seconds}))


if __name__ == "__main__":
    main()
