"""Time `tandem lm` beside KenLM's lmplz, build_binary and query.

Usage: python3 bench/lm.py DATA [--scale]

DATA holds general/train.en.gz. Every time is that of a whole process, and each side's fastest
repeat counts. Build KenLM in release mode.
"""

import argparse
import math
import os
import random
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import Command, Run, fastest, print_table, run, tool, unpack

QUERY_WORDS = 4_000_000  # enough that opening a model is a small part of the time
SCALES = (1, 4, 10)  # times the corpus, of 3M tokens
MEMORIES = ("200M", "1G")  # lmplz's best setting depends on the machine
LOADS = ("populate", "read")  # query's ways to open a model; read copies it into huge pages
STRUCTURES = {"hashed": ["probing"], "compact": ["-S", "1G", "trie"]}  # build_binary's, for each layout


@dataclass(frozen=True)
class Entry:
    """One contestant's process, and the model file that it writes or reads."""

    command: Command
    model: Path
    stdin: Path | None = None
    stdout: Path | None = None

    def run(self) -> Run:
        if self.stdout:
            self.stdout.unlink(missing_ok=True)  # freeing the last repeat's file is not timed
        return run(self.command, self.stdin, self.stdout)


def race(job: str, ours: Entry, peers: Sequence[Entry], repeats: int) -> list[str]:
    """Run the entries in turn, and compare ours with the fastest of the peer's settings."""
    entries = [ours, *peers]
    rounds = [[entry.run() for entry in entries] for _ in range(repeats)]
    mine, *others = (fastest(runs) for runs in zip(*rounds, strict=True))
    theirs, peer = min(zip(others, peers, strict=True), key=lambda pair: pair[0].wall)
    return [
        job,
        f"{mine.wall:.2f} / {theirs.wall:.2f}",
        f"{theirs.wall / mine.wall:.2f}x",
        f"{mine.cpu:.2f} / {theirs.cpu:.2f}",
        f"{mine.peak_mib:.0f} / {theirs.peak_mib:.0f}",
        f"{ours.model.stat().st_size / 1e6:.1f} / {peer.model.stat().st_size / 1e6:.1f}",
    ]


def perplexity(output: Path) -> float:
    """Read the summary that both query programs print."""
    return float(output.read_text().split("Perplexity including OOVs:")[1].split()[0])


def tokenize(archive: Path, work: Path) -> Path:
    """Write the tokenised text of a compressed file."""
    tokens = work / archive.stem
    run([tool("tandem"), "tokenize", "-l", "en"], unpack(archive, work / "raw"), tokens)
    return tokens


def query_text(source: Path, to: Path) -> Path:
    """Repeat a text up to QUERY_WORDS."""
    text = source.read_bytes()
    to.write_bytes(text * math.ceil(QUERY_WORDS / (text.count(b" ") + 2 * text.count(b"\n"))))
    return to


def compare(data: Path, work: Path, repeats: int) -> None:
    """Estimate, compile and query a 5-gram model with both toolkits."""
    tandem, lmplz, build_binary, query = map(tool, ["tandem", "lmplz", "build_binary", "query"])
    train = tokenize(data / "general/train.en.gz", work)
    ours, theirs = work / "tandem.arpa", work / "kenlm.arpa"
    rows = [
        race(
            "estimate a 5-gram model",
            Entry([tandem, "lm", "build", "-o", "5"], ours, train, ours),
            [
                Entry([lmplz, "-o", "5", "-S", memory, "-T", work], theirs, train, theirs)
                for memory in MEMORIES
            ],
            repeats,
        )
    ]

    news = tokenize(data / "general/test.en.gz", work)
    texts = {
        "training text": query_text(train, work / "seen"),
        "test text": query_text(news, work / "unseen"),
    }
    for layout, (*options, structure) in STRUCTURES.items():
        mine, other = work / layout, work / structure
        compile_ours = Entry([tandem, "lm", "compile", "--layout", layout, ours, mine], mine)
        compile_theirs = Entry([build_binary, *options, structure, theirs, other], other)
        rows.append(race(f"compile, {layout} / {structure}", compile_ours, [compile_theirs], 1))
        for name, text in texts.items():
            summaries = work / "tandem.scores", work / "kenlm.scores"
            command: Command = [tandem, "lm", "query", "--threads", "1", "-v", "summary", mine]
            peers = [
                Entry([query, "-v", "summary", "-l", load, other], other, text, summaries[1])
                for load in LOADS
            ]
            job = f"query {name}, {layout} / {structure}, 1 thread"
            rows.append(race(job, Entry(command, mine, text, summaries[0]), peers, repeats))
            if not math.isclose(*map(perplexity, summaries), rel_tol=1e-4):
                sys.exit(f"{job}: the perplexities differ")
    print_table(["Tandem / KenLM", "wall s", "speed-up", "CPU s", "peak MiB", "file MB"], rows)


def scale(data: Path, work: Path) -> None:
    """Estimate from ever more text within 1 GiB.

    Each copy of the corpus swaps words of similar frequency, so nearly all its n-grams are new.
    """
    train = tokenize(data / "general/train.en.gz", work)
    counts: dict[bytes, int] = {}
    with train.open("rb") as lines:
        for line in lines:
            for word in line.split():
                counts[word] = counts.get(word, 0) + 1
    ranked = sorted(counts, key=counts.__getitem__, reverse=True)
    shuffler, text, rows = random.Random(1), work / "large", []
    for copies in range(1, max(SCALES) + 1):
        swap: dict[bytes, bytes] = {}
        for start in range(0, len(ranked), 32):
            words = ranked[start : start + 32]
            swap.update(zip(words, shuffler.sample(words, len(words)), strict=True))
        with train.open("rb") as lines, text.open("ab") as sink:
            sink.writelines(b" ".join([swap[w] for w in line.split()]) + b"\n" for line in lines)
        if copies in SCALES:
            command = [tool("tandem"), "lm", "build", "-o", "5", "-S", "1GiB", "-T", str(work)]
            cost, millions = run(command, text, Path(os.devnull)), copies * sum(counts.values()) / 1e6
            figures = (millions, cost.wall, cost.cpu, cost.wall / millions)
            rows.append([*(f"{x:.2f}" for x in figures), f"{cost.peak_mib:.0f}"])
    print_table(["M tokens", "wall s", "CPU s", "wall s per M tokens", "peak MiB"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description="Time `tandem lm` beside KenLM.")
    parser.add_argument("data", type=Path, help="the folder that holds general/")
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--scale", action="store_true", help="estimate from 3M to 30M tokens instead")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        if args.scale:
            scale(args.data, Path(work))
        else:
            compare(args.data, Path(work), args.repeats)


if __name__ == "__main__":
    main()
