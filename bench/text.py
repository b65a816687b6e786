"""Compare Tandem's tokeniser with sacremoses.

Usage: python3 bench/text.py DATA

DATA holds multi30k/ and general/. Needs the Python package sacremoses.
"""

import argparse
import difflib
import html
import tempfile
from pathlib import Path

from harness import print_table, run, tool, unpack

SETS = ["multi30k/val.de", "multi30k/val.en", "multi30k/val.fr", "general/dev.de", "general/dev.en"]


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


def main() -> None:
    parser = argparse.ArgumentParser(description="Compare the tokeniser with sacremoses.")
    parser.add_argument("data", type=Path, help="the folder that holds multi30k/ and general/")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        header = ["set", "% same tokens", "% lines restored, Tandem", "% lines restored, sacremoses"]
        print_table(header, [agreement(name, args.data, work) for name in SETS])


if __name__ == "__main__":
    main()
