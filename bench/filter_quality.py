"""How well the default filter and the audit find noise: simulated, and labelled by people.

    bench/filter_quality.py ../shared/data [--only multi30k] [--seed 2] [--releases 3 6 7]

Needs tandem on PATH. The filter never sees a label.
"""

import argparse
import gzip
import json
import random
import subprocess
import tempfile
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from pathlib import Path

from harness import print_table, run, tool

# The audit's category for each kind of noise.
CATEGORIES = {
    "untranslated-target": "untranslated",
    "untranslated-source": "untranslated",
    "wrong-language-source": "third-language",
    "wrong-language-target": "third-language",
    "misaligned": "misaligned",
    "misordered-source": "misordered",
    "misordered-target": "misordered",
}
TRUSTED_PAIRS = 5000
Rows = Sequence[tuple[str, ...]]


def read(prefix: Path, *suffixes: str) -> list[tuple[str, ...]]:
    """Return the lines of compressed files side by side."""
    texts = [gzip.decompress(Path(f"{prefix}.{s}.gz").read_bytes()).decode() for s in suffixes]
    return list(zip(*(text.removesuffix("\n").split("\n") for text in texts), strict=True))


def write(prefix: Path, rows: Rows, *suffixes: str) -> list[Path]:
    """Write the first columns of rows, each to a file."""
    paths = [Path(f"{prefix}.{suffix}") for suffix in suffixes]
    for column, path in enumerate(paths):
        path.write_bytes("".join(row[column] + "\n" for row in rows).encode())
    return paths


def tandem(command: str, source: str, threads: int) -> list[str | Path]:
    """Return the start of a command line."""
    languages = ["--source-lang", source, "--target-lang", "en"]
    return [tool("tandem"), command, "--threads", str(threads), *languages]


def simulated(args: argparse.Namespace, name: str, work: Path) -> Rows:
    """Add each kind of noise at amount 1, shuffle, and filter with and without clean pairs."""
    source = "sw" if name == "swahili" else "de"
    pairs = read(args.data / name / "train", source, "en")[-TRUSTED_PAIRS - args.pairs :]
    random.Random(args.seed).shuffle(pairs)
    write(work / "trusted", pairs[:TRUSTED_PAIRS], source, "en")
    files = write(work / "corpus", pairs[TRUSTED_PAIRS:], source, "en")
    write(work / "french", read(args.data / "multi30k/train", "de", "en", "fr"), source, "en", "fr")
    results = []
    for kind in args.kinds:
        second = ["--with", f"{work}/french"] if kind.startswith("wrong") else []
        options = ["--kind", kind, "--seed", str(args.seed), "--out", f"{work}/noisy", *second]
        run([*tandem("noise", source, 1), *files, *options])
        texts = [(work / f"noisy.{s}").read_bytes().decode() for s in (source, "en", "label")]
        rows = list(zip(*(text.split("\n")[:-1] for text in texts), strict=True))
        random.Random(args.seed).shuffle(rows)
        noisy = write(work / "noisy", rows, source, "en")
        labels = [row[2] for row in rows]
        clean, cells = labels.count("clean"), [name, kind]
        for trusted in (["--clean", f"{work}/trusted"], []):
            run([*tandem("filter", source, args.threads), *noisy, "--out", work / "kept", *trusted])
            with (work / "kept.rejected.jsonl").open("rb") as file:
                rejected = [labels[json.loads(line)["line"] - 1] for line in file]
            cells.append(f"{100 - 100 * rejected.count('clean') / clean:.1f}")
            cells.append(f"{100 * rejected.count(kind) / labels.count(kind):.1f}")
        command = [*tandem("audit", source, args.threads), *noisy, "--json"]
        audit = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        shares = {row["name"]: row["share"] for row in audit["categories"]}
        shares["okay"] += shares.pop("short-2") + shares.pop("short-5")
        truth = {"okay": clean / len(rows), CATEGORIES[kind]: 1 - clean / len(rows)}
        error = max(abs(share - truth.get(category, 0)) for category, share in shares.items())
        results.append((*cells, f"{100 * error:.1f}"))
    return results


def short_lines(args: argparse.Namespace, work: Path) -> Rows:
    """Judge the language of pairs cut to a few words, within a corpus that has two wrong languages."""
    lines, cuts = 300, (2, 5, 10)
    folders = {"de": ("general", 20000), "fr": ("multi30k", 2000), "sw": ("swahili", 2000)}
    rows = []
    for language, (name, size) in folders.items():
        pairs = read(args.data / name / "train", language, "en")
        rows += [(*pair, "") for pair in pairs[-size:]]
        words = [[side.split() for side in pair] for pair in pairs[: size * 5]]
        for cut in cuts:
            long = [pair for pair in words if min(map(len, pair)) >= cut][:lines]
            rows += [(*(" ".join(s[:cut]) for s in pair), f"{language}{cut}") for pair in long]
    files = write(work / "mixed", rows, "de", "en")
    run([*tandem("filter", "de", args.threads), *files, "--out", work / "kept", "--kind", "language"])
    with (work / "kept.rejected.jsonl").open("rb") as file:
        rejected = [rows[json.loads(line)["line"] - 1][2] for line in file]
    return [
        (str(cut), *(f"{100 * rejected.count(f'{code}{cut}') / lines:.0f}" for code in folders))
        for cut in cuts
    ]


def auc(scores: Sequence[float], labels: Sequence[str]) -> float:
    """Return the chance that a pair labelled V or F outscores one labelled A or L."""
    good = [s for s, label in zip(scores, labels, strict=True) if label in ("V", "F")]
    bad = sorted(s for s, label in zip(scores, labels, strict=True) if label in ("A", "L"))
    wins = sum(bisect_left(bad, s) + bisect_right(bad, s) for s in good) / 2
    return wins / len(good) / len(bad)


def paracrawl(args: argparse.Namespace, release: str, work: Path) -> tuple[str, ...]:
    """Score the shuffled pairs of a release, learning from them alone and then from `general` too."""
    rows = read(args.data / f"noisy/paracrawl{release}", "de", "en", "label", "bicleaner")
    random.Random(args.seed).shuffle(rows)
    files, labels = write(work / "crawl", rows, "de", "en"), [row[2] for row in rows]
    figures = [auc([float(row[3]) for row in rows], labels)]
    for trusted in ([], ["--clean", args.data / "general/train"]):
        run([*tandem("filter", "de", args.threads), *files, "--out", work / "kept", *trusted])
        scores = (work / "kept.scores.tsv").read_text().splitlines()[1:]
        figures.append(auc([float(line.split("\t")[0]) for line in scores], labels))
    return (release, *(f"{figure:.3f}" for figure in figures))


def main() -> None:
    """Print the tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="*", default=["multi30k", "general"], help="corpora")
    parser.add_argument("--kinds", nargs="*", default=list(CATEGORIES), choices=CATEGORIES)
    parser.add_argument("--releases", nargs="*", default=["3", "6", "7"])
    parser.add_argument("--pairs", type=int, default=10000, help="clean pairs to add noise to")
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        header = ["corpus", "noise", "kept", "removed", "kept, alone", "removed, alone", "audit error"]
        print_table(header, (r for name in args.only for r in simulated(args, name, Path(folder))))
        print()
        rows = (paracrawl(args, release, Path(folder)) for release in args.releases)
        print_table(["release", "Bicleaner", "alone", "with general"], rows)
        print()
        print_table(["words", "de rejected", "fr rejected", "sw rejected"], short_lines(args, Path(folder)))


if __name__ == "__main__":
    main()
