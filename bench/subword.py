"""Time Tandem's subwords beside fastBPE and SentencePiece, and compare their pieces.

Usage: python3 bench/subword.py DATA

DATA holds general/. Needs the Python package sentencepiece, and fastBPE's program on PATH as fastBPE.
Vocabularies are learned from both sides of the training set, and the German side is encoded.
"""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path

from harness import THREADS, Command, Run, fastest, print_table, python, run, tool, unpack

PIECES = "16000"
PATIENCE = 10  # seconds; a longer run is not repeated

SPM_LEARN = """
import sys, sentencepiece
sentencepiece.SentencePieceTrainer.train(input=sys.argv[1:3], model_prefix=sys.argv[3],
    model_type=sys.argv[4], vocab_size=int(sys.argv[5]), num_threads=int(sys.argv[6]), byte_fallback=True)
"""
SPM_ENCODE = """
import sys, sentencepiece
model = sentencepiece.SentencePieceProcessor(model_file=sys.argv[1], num_threads=int(sys.argv[2]))
while lines := sys.stdin.buffer.readlines(1 << 20):
    batch = model.encode([line[:-1].decode() for line in lines], out_type=str)
    sys.stdout.buffer.write("".join(" ".join(pieces) + "\\n" for pieces in batch).encode())
"""


def sentencepiece_learn(sides: Sequence[Path], prefix: Path, kind: str, size: str) -> Command:
    """Return the command that writes PREFIX.model."""
    return [python("sentencepiece"), "-c", SPM_LEARN, *sides, prefix, kind, size, str(THREADS)]


def sentencepiece_encode(model: Path) -> Command:
    return [python("sentencepiece"), "-c", SPM_ENCODE, model, str(THREADS)]


def timed(command: Command, repeats: int, stdin: Path | None = None, stdout: Path | None = None) -> Run:
    runs = [run(command, stdin, stdout)]
    while len(runs) < repeats and runs[0].wall < PATIENCE:
        runs.append(run(command, stdin, stdout))
    return fastest(runs)


def row(job: str, peer: str, ours: Run, theirs: Run, note: str = "") -> list[str]:
    return [
        job,
        peer,
        f"{ours.wall:.2f} / {theirs.wall:.2f}",
        f"{theirs.wall / ours.wall:.1f}x",
        f"{ours.cpu:.2f} / {theirs.cpu:.2f}",
        f"{ours.peak_mib:.0f} / {theirs.peak_mib:.0f}",
        note,
    ]


def pieces(path: Path) -> int:
    with path.open("rb") as file:
        return sum(len(line.split()) for line in file)


def differing(a: Path, b: Path) -> int:
    with a.open("rb") as first, b.open("rb") as second:
        return sum(x.split() != y.split() for x, y in zip(first, second, strict=True))


def race(kind: str, peer: str, sides: Sequence[Path], work: Path, repeats: int) -> list[list[str]]:
    """Learn and encode with both tools, and then encode with the peer's model in Tandem."""
    tandem = [tool("tandem"), "subword"]
    model, theirs, out, reference = (work / name for name in ("ours", "peer.model", "out", "reference"))
    learn = timed([*tandem, "learn", *sides, "--kind", kind, "--size", PIECES, "--out", model], repeats)
    if peer == "fastBPE":
        peer_learn = timed([tool(peer), "learnbpe", PIECES, *sides], repeats, stdout=theirs)
        peer_encode = timed([tool(peer), "applybpe", reference, sides[0], theirs], repeats)
    else:
        peer_learn = timed(sentencepiece_learn(sides, work / "peer", kind, PIECES), repeats)
        peer_encode = timed(sentencepiece_encode(theirs), repeats, sides[0], reference)
    encode = timed([*tandem, "encode", model], repeats, sides[0], out)
    sizes = f"{pieces(out):,} / {pieces(reference):,} pieces"
    imported = timed([*tandem, "encode", theirs], repeats, sides[0], out)
    return [
        row(f"learn {kind}", peer, learn, peer_learn),
        row(f"encode {kind}", peer, encode, peer_encode, sizes),
        row(
            "encode with its model", peer, imported, peer_encode, f"{differing(out, reference)} lines differ"
        ),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description="Compare subword learning and encoding with their peers.")
    parser.add_argument("data", type=Path, help="the folder that holds general/")
    parser.add_argument("--repeats", type=int, default=2)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        sides = [unpack(args.data / f"general/train.{lang}.gz", work / lang) for lang in ("de", "en")]
        races = [("bpe", "fastBPE"), ("bpe", "SentencePiece"), ("unigram", "SentencePiece")]
        print_table(
            ["job", "peer", "wall s, Tandem / peer", "speed-up", "CPU s", "peak MiB", "output"],
            [line for kind, peer in races for line in race(kind, peer, sides, work, args.repeats)],
        )


if __name__ == "__main__":
    main()
