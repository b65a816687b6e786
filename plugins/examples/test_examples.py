import math

import numpy as np
import pytest

import tandem_plugin as tp
from unlikelihood import Unlikelihood
from verbatim import Verbatim


@pytest.mark.parametrize(("window", "candidates"), [(0, [0, 1, 1, 1, 2]), (1, [0, 1, 1, 0, 1])])
def test_unlikelihood_counts_each_earlier_token_once(window: int, candidates: list[int]) -> None:
    chunk = tp.Chunk.of_sentence(np.zeros((5, 4)), [1, 2, 1, 1, 0])
    Unlikelihood(window=window).compute(chunk)
    assert chunk.loss.tolist() == pytest.approx([-n * math.log(0.75) for n in candidates])
    assert chunk.logits[1].tolist() == pytest.approx([-1 / 12, 1 / 4, -1 / 12, -1 / 12])


@pytest.mark.parametrize(
    ("source", "target", "reason"),
    [
        ("Ein Hund.", "A dog.", ""),
        ("Siehe https://example.org/a.", "See https://example.org/a, please", ""),
        ("Siehe https://example.org/a", "See https://example.org/b", "url differs"),
        ("An a@example.org", "To us", "email differs"),
        ("{name} hat %d", "%d for {name}", ""),
        ("%s von %s", "%s", "placeholder differs"),
        ("<b>fett</b>", "<b>bold", "tag differs"),
        ("50 % der Fälle, a < b", "50% of cases, a < b", ""),
    ],
)
def test_verbatim(source: str, target: str, reason: str) -> None:
    assert [verdict.reason for verdict in Verbatim().judge([tp.Pair(source, target)])] == [reason]
