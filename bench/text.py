"""Compare Tandem's tokeniser with sacremoses, and time its subwords beside SentencePiece's BPE.

Usage: python3 bench/text.py DATA

DATA holds multi30k/ and general/. Needs the Python packages sacremoses and sentencepiece.
"""

import argparse
import difflib
import html
import os
import sys
import tempfile
from pathlib import Path

from harness import Command, fastest, print_table, run, tool, unpack

PIECES = 16_000
SETS = ["multi30k/val.de", "multi30k/val.en", "multi30k/val.fr", "general/dev.de", "general/dev.en"]

SPM_LEARN = """
import sys, sentencepiece
sentencepiece.SentencePieceTrainer.train(input=sys.argv[1:3], model_prefix=sys.argv[3], model_type="bpe",
    vocab_size=int(sys.argv[4]), num_threads=int(sys.argv[5]), byte_fallback=True)
"""
SPM_ENCODE = """
import sys, sentencepiece
model = sentencepiece.SentencePieceProcessor(model_file=sys.argv[1], num_threads=int(sys.argv[2]))
while lines := sys.stdin.readlines(1 << 20):
    sys.stdout.writelines(" ".join(pieces) + "\\n" for pieces in model.encode(lines, out_type=str))
"""


def lines(path: Path) -> list[str]:
    """Read a file in which only LF ends a line."""
    return path.read_bytes().decode().split("\n")[:-1]


def percent(part: int, whole: int) -> str:
    return f"{100 * part / whole:.1f}"


def agreement(name: str, data: Path, work: Path) -> list[str]:
    """Tokenise and detokenise one set with both tools."""
    lang, raw = name.rsplit(".")[1], unpack(data / f"{name}.gz", work / "raw")
    tandem, moses = tool("tandem"), [tool("sacremoses"), "-q", "-l", lang]
    tokens, restored = [], []
    for split, join in [
        ([tandem, "tokenize", "-l", lang], [tandem, "detokenize", "-l", lang]),
        ([*moses, "tokenize"], [*moses, "detokenize"]),
    ]:
        run(split, raw, work / "tokens")
        run(join, work / "tokens", work / "joined")
        # sacremoses escapes quotes and brackets, which is no difference in splitting
        tokens.append([html.unescape(line).split() for line in lines(work / "tokens")])
        same = [a == b for a, b in zip(lines(raw), lines(work / "joined"), strict=True)]
        restored.append(percent(sum(same), len(same)))
    shared = sum(
        block.size
        for ours, theirs in zip(*tokens, strict=True)
        for block in difflib.SequenceMatcher(None, ours, theirs, autojunk=False).get_matching_blocks()
    )
    return [name, percent(shared, sum(map(len, tokens[1]))), *restored]


def race(job: str, ours: Command, theirs: Command, stdin: Path | None, repeats: int) -> list[str]:
    """Run the two commands in turn."""
    rounds = [(run(ours, stdin), run(theirs, stdin)) for _ in range(repeats)]
    a, b = (fastest(runs) for runs in zip(*rounds, strict=True))
    return [
        job,
        f"{a.wall:.2f} / {b.wall:.2f}",
        f"{b.wall / a.wall:.1f}x",
        f"{a.cpu:.2f} / {b.cpu:.2f}",
        f"{a.peak_mib:.0f} / {b.peak_mib:.0f}",
    ]


def subwords(data: Path, work: Path, repeats: int) -> list[list[str]]:
    """Learn a joint vocabulary, and encode one side with it."""
    sides = [unpack(data / f"general/train.{lang}.gz", work / lang) for lang in ("de", "en")]
    tandem, size, threads = tool("tandem"), str(PIECES), str(len(os.sched_getaffinity(0)))
    return [
        race(
            f"learn {PIECES:,} pieces",
            [tandem, "subword", "learn", *sides, "--size", size, "--out", work / "bpe"],
            [sys.executable, "-c", SPM_LEARN, *sides, work / "spm", size, threads],
            None,
            repeats,
        ),
        race(
            "encode the German side",
            [tandem, "subword", "encode", work / "bpe"],
            [sys.executable, "-c", SPM_ENCODE, work / "spm.model", threads],
            sides[0],
            repeats,
        ),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description="Compare text preparation with its peers.")
    parser.add_argument("data", type=Path, help="the folder that holds multi30k/ and general/")
    parser.add_argument("--repeats", type=int, default=2)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        header = ["set", "% same tokens", "% lines restored, Tandem", "% lines restored, sacremoses"]
        print_table(header, [agreement(name, args.data, work) for name in SETS])
        print()
        header = ["Tandem / SentencePiece", "wall s", "speed-up", "CPU s", "peak MiB"]
        print_table(header, subwords(args.data, work, args.repeats))


if __name__ == "__main__":
    main()
