"""Time `tandem align` beside fast_align and eflomal, and compare their error rates.

Usage: python3 bench/align.py DATA [--scale] [--pairs N]

DATA holds general/ and align/. Each contestant trains both directions on a corpus with the gold
sentences appended, and symmetrises with grow-diag-final-and. That one run gives its time, memory
and error rate. Build fast_align with -O3 and OpenMP.
"""

import argparse
import gzip
import os
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from harness import Run, print_table, run, tool

SCALES = (1, 3, 10)  # times the general corpus, of 3M tokens a side


@dataclass(frozen=True)
class Corpus:
    """Tokenised, lower-cased text that ends with the sentences of the gold alignments."""

    name: str
    source: Path
    target: Path
    gold: Path


def read(path: Path, limit: int | None = None) -> Iterable[str]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8", newline="\n") as lines:
        yield from islice(lines, limit)


def write(path: Path, *parts: Iterable[str]) -> Path:
    with path.open("w", encoding="utf-8") as out:
        for part in parts:
            out.writelines(part)
    return path


def hansards(data: Path, work: Path, pairs: int | None) -> Corpus:
    folder = data / "align/hansards"
    source, target = (
        write(
            work / f"hansards.{lang}",
            read(folder / f"train.{lang}.gz", pairs),
            read(folder / f"test.{lang}.gz"),
        )
        for lang in ("fr", "en")
    )
    return Corpus("Hansards", source, target, folder / "test.align.gz")


def general(data: Path, work: Path, pairs: int | None) -> Corpus:
    folder, tokens = data / "align/europarl", work / "tokens"

    def side(lang: str) -> Path:
        raw = data / f"general/train.{lang}.gz"
        run([tool("tandem"), "tokenize", "-l", lang, raw], stdout=tokens)
        train = map(str.lower, read(tokens, pairs))
        return write(work / f"general.{lang}", train, read(folder / f"test.{lang}.gz"))

    return Corpus("general + Europarl", side("de"), side("en"), folder / "test.align.gz")


def tandem(model: str, corpus: Corpus, out: Path) -> Run:
    return run([tool("tandem"), "align", corpus.source, corpus.target, "--model", model], None, out)


def symmetrized(training: Run, forward: Path, reverse: Path, out: Path) -> Run:
    command = [tool("atools"), "-c", "grow-diag-final-and", "-i", str(forward), "-j", str(reverse)]
    last = run(command, stdout=out)
    return Run(training.wall + last.wall, training.cpu + last.cpu, training.peak_mib)


def fast_align(corpus: Corpus, out: Path) -> Run:
    """Run the two directions at once on half the cores each, so that no core idles."""
    sides = zip(read(corpus.source), read(corpus.target), strict=True)
    joined = write(out.with_suffix(".pairs"), (f"{s.rstrip()} ||| {t}" for s, t in sides))
    command = [tool("fast_align"), "-d", "-o", "-v", "-i", str(joined)]
    env = {"OMP_NUM_THREADS": str(max(1, len(os.sched_getaffinity(0)) // 2))}
    forward, reverse = out.with_suffix(".forward"), out.with_suffix(".reverse")
    start = time.perf_counter()
    with ThreadPoolExecutor() as pool:
        first = pool.submit(run, command, None, forward, env)
        b, a = run([*command, "-r"], None, reverse, env), first.result()
    both = Run(time.perf_counter() - start, a.cpu + b.cpu, a.peak_mib + b.peak_mib)
    return symmetrized(both, forward, reverse, out)


def eflomal(corpus: Corpus, out: Path) -> Run:
    forward, reverse = out.with_suffix(".forward"), out.with_suffix(".reverse")
    inputs: list[str | Path] = ["-s", corpus.source, "-t", corpus.target]
    training = run([tool("eflomal-align"), *inputs, "-f", forward, "-r", reverse, "--overwrite"])
    return symmetrized(training, forward, reverse, out)


def error_rate(gold: Path, links: Path) -> float:
    """Return the alignment error rate of the last lines of links, in percent."""
    references = list(read(gold))
    skipped = sum(1 for _ in read(links)) - len(references)
    right = total = 0
    for reference, line in zip(references, islice(read(links), skipped, None), strict=True):
        found = set(line.split())
        sure = {link for link in reference.split() if "-" in link}
        right += len(found & sure) + len(found & set(reference.replace("?", "-").split()))
        total += len(found) + len(sure)
    return 100 * (1 - right / total)


def compare(corpora: Sequence[Corpus], out: Path) -> Iterable[list[str]]:
    def measure(align: Callable[[Corpus, Path], Run], corpus: Corpus) -> tuple[Run, float]:
        return align(corpus, out), error_rate(corpus.gold, out)

    for corpus in corpora:
        for model, peer in (("fast", fast_align), ("hmm", eflomal)):
            ours, our_rate = measure(partial(tandem, model), corpus)
            theirs, their_rate = measure(peer, corpus)
            yield [
                corpus.name,
                f"{model} / {peer.__name__}",
                f"{ours.wall:.1f} / {theirs.wall:.1f}",
                f"{theirs.wall / ours.wall:.1f}x",
                f"{ours.cpu:.1f} / {theirs.cpu:.1f}",
                f"{ours.peak_mib:.0f} / {theirs.peak_mib:.0f}",
                f"{our_rate:.1f} / {their_rate:.1f}",
            ]


def scale(corpus: Corpus, out: Path) -> Iterable[list[str]]:
    """Repeat the corpus. The model keeps its size, so any further memory is due to the text."""
    tokens = sum(len(line.split()) for line in read(corpus.target))
    for times in SCALES:
        source, target = (
            write(side.with_stem("repeated"), *(read(side) for _ in range(times)))
            for side in (corpus.source, corpus.target)
        )
        for model in ("fast", "hmm"):
            cost = tandem(model, Corpus(corpus.name, source, target, corpus.gold), out)
            millions = times * tokens / 1e6
            yield [
                model,
                f"{millions:.1f}M",
                f"{cost.wall:.1f}",
                f"{cost.wall / millions:.2f}",
                f"{cost.peak_mib:.0f}",
            ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--scale", action="store_true", help="instead, time tandem to 30M tokens")
    parser.add_argument("--pairs", type=int, help="train on the first so many pairs only")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        large, out = general(args.data, work, args.pairs), work / "out.links"
        if args.scale:
            header = ["model", "target tokens", "wall s", "s per million", "peak MiB"]
            print_table(header, scale(large, out))
        else:
            header = ["corpus", "Tandem / peer", "wall s", "speed", "CPU s", "peak MiB", "AER %"]
            print_table(header, compare([hansards(args.data, work, args.pairs), large], out))


if __name__ == "__main__":
    main()
