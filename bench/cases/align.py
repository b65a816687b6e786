"""Word alignment, beside fast_align, its atools, and eflomal."""

import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from harness import Run, tool
from suite.bench import Bench, Case, tandem
from suite.checks import close, lines, same_lines
from suite.race import STDOUT, Contestant, Race, checksum, process

from align import Corpus, eflomal, error_rate, fast_align

ALIGNED_PAIRS = 30_000  # whose links are repeated for the commands that read links
GROW = "grow-diag-final-and"


def lower_case(b: Bench, pairs: int) -> list[Path]:
    """Tandem ignores case by default and its peers do not, so all get text without any."""

    def lower(side: Path) -> Path:
        return b.kept(f"lower-{side.parent.name}", lambda to: to.write_text(side.read_text().lower()))

    return list(map(lower, b.tokens("train", pairs)))


def train(model: str, peer: Callable[[Corpus, Path], Run], least: float, b: Bench) -> Race:
    """The links must reach an F-measure of least percent against the peer's."""
    source, target = lower_case(b, b.n)
    corpus = Corpus("swahili", source, target, Path(os.devnull))

    def check(ours: Path, theirs: Path) -> str:
        close("lines", lines, 0)(ours, theirs)
        shared = 100 - error_rate(theirs, ours)
        note = f"{shared:.0f}% of links shared"
        return note if shared >= least else sys.exit(f"the results differ: {note}")

    ours = {
        "command": b.command(source, target, "--model", model),
        "Go API": b.library("align", model, source, target),
    }
    return Race(ours, {peer.__name__: Contestant(lambda folder: peer(corpus, folder / STDOUT))}, check)


def directions(b: Bench) -> list[Path]:
    """Return the forward and the reverse links."""
    aligner = partial(tandem, "align", *lower_case(b, b.scaled(ALIGNED_PAIRS)), "--symmetrize")
    return [b.stretched(b.result(way, aligner(way)), b.n, tagged=False) for way in ("forward", "reverse")]


def symmetrize(b: Bench) -> Race:
    forward, reverse = directions(b)
    return Race(
        {"command": b.command(forward, reverse, "--symmetrize", GROW)},
        {"atools": process(tool("atools"), "-c", GROW, "-i", forward, "-j", reverse)},
        same_lines(lambda line: set(line.split())),
    )


def f_measure(output: Path) -> float:
    """Read either program's result in percent. With sure links alone, the error rate is what F lacks of 100."""
    fields = output.read_text().split()
    return 100 * float(fields[-1]) if "F:" in fields else 100 - float(fields[1])


def evaluate(b: Bench) -> Race:
    """One direction's links stand in for the gold ones."""
    gold, links = directions(b)
    rival = process(tool("atools"), "-c", "fmeasure", "-i", links, "-j", gold)
    return Race({"command": b.command(gold, links)}, {"atools": rival}, close("F", f_measure, 1e-3))


def lexicon(b: Bench) -> Race:
    model = b.result(
        f"aligner-{b.n}", tandem("align", *lower_case(b, b.n), "--save", "model", output="model")
    )
    ours = b.command(model)
    return Race({"command": ours}, checksum("its output", b.result(f"lexicon-{b.n}", ours)), baseline=True)


CASES = [
    Case("align fast", "align", partial(train, "fast", fast_align, 80), 3000, "pairs"),
    Case("align hmm", "align", partial(train, "hmm", eflomal, 40), 3000, "pairs"),
    Case("align symmetrize", "align symmetrize", symmetrize, 10_000, "pairs"),
    Case("align eval", "align eval", evaluate, 10_000, "pairs"),
    Case("align lexicon", "align lexicon", lexicon, 3000, "pairs"),
]
