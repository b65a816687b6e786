"""Filters."""

import math
from abc import abstractmethod
from collections.abc import Iterable
from typing import NamedTuple

from ._component import Component
from ._job import Job, Pair, batches, count_lines, create

SPACED_CONTROLS = dict.fromkeys(range(ord(" ")), " ")


class Verdict(NamedTuple):
    """What a filter thinks of a pair."""

    score: float  # finite, and higher for a better pair; unless the config says otherwise, pairs below 0.5 go
    reason: str = ""  # if not empty, rejects the pair whatever its score; rejected pairs are counted by it


class Filter(Component):
    """Judges sentence pairs."""

    kind = "filter"

    def prepare(self, job: Job) -> None:
        """Load what judge needs."""

    @abstractmethod
    def judge(self, pairs: list[Pair]) -> Iterable[Verdict | float]:
        """Return a verdict, or just a score, for each pair. It must not depend on where the batches end."""

    def _run(self, job: Job) -> None:
        self.prepare(job)
        corpus = job.inputs["unfiltered"]
        done, total = 0, count_lines(corpus.source)
        with create(job.dir / "scores.tsv") as out:
            out.write("score\treason\n")
            job.progress("filter", done, total)  # tells the host that the batches begin
            for pairs in batches(corpus.pairs()):
                rows = []
                for line, verdict in enumerate(self.judge(pairs), done + 1):
                    score, reason = verdict if isinstance(verdict, tuple) else (verdict, "")
                    if not math.isfinite(score):
                        raise ValueError(f"filter {self.name} returned NaN or an infinity for line {line}")
                    rows.append(f"{float(score)!r}\t{reason.translate(SPACED_CONTROLS) if reason else ''}\n")
                if len(rows) != len(pairs):
                    raise ValueError(
                        f"filter {self.name} returned {len(rows)} verdicts on {len(pairs)} pairs"
                    )
                out.write("".join(rows))
                done += len(rows)
                job.progress("filter", done, total)
