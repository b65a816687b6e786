"""Padded batches for bench/nmt_pytorch.py: sorted by length, or in a few shapes that CUDA graphs can replay."""

import random
from functools import cache
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

import torch
from torch import Tensor

EOS, PAD = 0, -1

Pair = tuple[list[int], list[int]]


class Batch(NamedTuple):
    source: Tensor  # [sentences, length]
    target: Tensor  # [sentences, length], shifted right
    rows: Tensor  # [tokens]: the real positions of the flattened target, so that no logits go to padding
    gold: Tensor  # [tokens]


def longer_side(pair: Pair) -> int:
    return max(map(len, pair))


def divide(pairs: list[Pair], tokens: int) -> list[list[Pair]]:
    groups: list[list[Pair]] = []
    room = 0
    for pair in pairs:
        if len(pair[1]) + 1 > room:
            groups.append([])
            room = tokens
        groups[-1].append(pair)
        room -= len(pair[1]) + 1
    return groups


def widths(pairs: list[Pair]) -> tuple[int, int]:
    return max(len(s) for s, _ in pairs) + 1, max(len(t) for _, t in pairs) + 1


def pad(pairs: list[Pair], sentences: int, lengths: tuple[int, int], tokens: int = 0) -> Batch:
    def matrix(rows: list[list[int]], length: int) -> Tensor:
        rows += [[EOS]] * (sentences - len(rows))  # a row of padding alone would attend to nothing
        return torch.tensor([row + [PAD] * (length - len(row)) for row in rows])

    rows = [i * lengths[1] + j for i, (_, t) in enumerate(pairs) for j in range(len(t) + 1)]
    gold = [piece for _, t in pairs for piece in (*t, EOS)]
    spare = tokens - len(gold)
    return Batch(
        matrix([[*s, EOS] for s, _ in pairs], lengths[0]),
        matrix([[EOS, *t] for _, t in pairs], lengths[1]),
        torch.tensor(rows + [i % (sentences * lengths[1]) for i in range(spare)]),
        torch.tensor(gold + [PAD] * spare),
    )


def sorted_batches(pairs: list[Pair], tokens: int) -> list[Batch]:
    # The longer side comes first in the order: of the usual keys, that leaves the least padding.
    ordered = sorted(pairs, key=lambda p: (longer_side(p), len(p[1])))
    return [pad(group, len(group), widths(group)) for group in divide(ordered, tokens)]


def bucketed_batches(pairs: list[Pair], tokens: int, buckets: int) -> list[Batch]:
    """Return batches of at most so many shapes, whose lengths are those that leave the least padding."""
    ordered = sorted(pairs, key=longer_side)
    ends = [0, *accumulate(len(list(same)) for _, same in groupby(ordered, longer_side))]

    @cache
    def best(last: int, left: int) -> tuple[float, list[int]]:
        """The fewest cells for the pairs before ends[last], and the ends of their buckets."""
        if last == 0 or left == 0:
            return (float("inf") if last else 0), [0]
        # A bucket's last batch is half empty, on average.
        length, choices = longer_side(ordered[ends[last] - 1]) + 1, []
        for first in range(last):
            cells, bounds = best(first, left - 1)
            choices.append((cells + (ends[last] - ends[first]) * length + tokens / 2, [*bounds, ends[last]]))
        return min(choices)

    _, bounds = best(len(ends) - 1, buckets)
    batches = []
    for start, end in pairwise(bounds):
        bucket = random.Random(1).sample(ordered[start:end], end - start)  # so that its batches are alike
        groups, lengths = divide(bucket, tokens), widths(bucket)
        sentences = max(map(len, groups))
        batches += [pad(group, sentences, lengths, tokens) for group in groups]
    return batches
