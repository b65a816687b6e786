"""Metrics and significance, beside sacreBLEU, on the output of two phrase-based searches."""

import json
import sys
from functools import partial
from pathlib import Path

from harness import tool
from score import TOLERANCE, Size, flags, results
from suite.bench import Bench, Case, config, table, tandem
from suite.race import Race, process

from cases import smt

TEST_LINES = 1800
SAMPLES = 1000  # resamples or trials


def texts(b: Bench, lines: int) -> list[Path]:
    """Return a reference and two translations, each of so many lines."""
    source, reference = b.raw("test", b.scaled(TEST_LINES))
    translator = partial(tandem, "translate", smt.trained(b) / smt.MODEL, stdin=source)
    outputs = [b.result(f"beam-{beam}", translator("--beam", beam)) for beam in ("2", "20")]
    return [b.stretched(text, lines) for text in (reference, *outputs)]


def agree(ours: Path, theirs: Path) -> str:
    """A command must give all of sacreBLEU's figures, and a run its scores and p-values."""
    want = results(theirs)
    if ours.name == "results.json":
        rows = json.loads(ours.read_text())
        got = [row["score"] for row in rows]
        # Systems with equal statistics get the p-value 1 from Tandem alone.
        got += [row["p_value"] for row in rows if row["p_value"] not in (None, 1)]
        same = all(any(abs(a - b) <= TOLERANCE for b in want) for a in got)
    else:
        got = results(ours)
        same = len(got) == len(want) and all(abs(a - b) <= TOLERANCE for a, b in zip(got, want, strict=True))
    return "same figures" if got and same else sys.exit(f"tandem gives {got} but sacreBLEU gives {want}")


def score(job: str, b: Bench) -> Race:
    peer = tool("sacrebleu")
    reference, first, second = texts(b, b.n)
    args = [reference, "-w", "6", "-i", first, *flags(job, Size(b.n, 1, SAMPLES, SAMPLES), second)]
    ours = {"command": b.command(*args)}
    if not job.startswith("paired"):
        ours["Go API"] = b.library("score", job, reference, first)
    if job == "paired-bs":  # which a run always does
        settings = table("data.test", references=[reference])
        settings |= table("evaluate", test=["test"], metrics=["bleu"], baseline="first")
        for name, output in [("first", first), ("second", second)]:
            settings |= table(f"system.{name}", engine="files", outputs=output)
        ours["config, with a report"] = config(settings, "results.json")
    return Race(ours, {"sacreBLEU": process(peer, *args)}, agree)


LINES = {"bleu": 2000, "chrf": 2000, "ter": 300, "paired-bs": 2000, "paired-ar": 2000}
CASES = [Case(f"score {job}", "score", partial(score, job), lines, "lines") for job, lines in LINES.items()]
