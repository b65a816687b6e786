"""Time the rule filters against OpusFilter, and the default filter on a large corpus.

Usage: python3 bench/filter.py DATA [--pairs 1000000] [--large 10000000]

DATA holds general/. Needs tandem on PATH, and the Python packages opusfilter and pycld2.
The large corpus and its outputs take about 4 GB in the temporary folder.
"""

import argparse
import gzip
import json
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

from harness import Run, fastest, print_table, run, tool

LANGUAGES = ["de", "en"]

Filters = list[dict[str, dict[str, object]]]

# Runs a Python program so that it forks its workers. OpusFilter needs that, and Python 3.14 changed the default.
FORKING = """
import multiprocessing, runpy, sys
multiprocessing.set_start_method("fork")
runpy.run_path(sys.argv.pop(1), run_name="__main__")
"""


def corpus(data: Path, prefix: Path, pairs: int) -> list[Path]:
    """Repeat the general corpus. Later rounds end in their number, so that they are no duplicates."""
    paths = [Path(f"{prefix}.{lang}") for lang in LANGUAGES]
    for lang, path in zip(LANGUAGES, paths, strict=True):
        lines = gzip.decompress((data / f"general/train.{lang}.gz").read_bytes()).split(b"\n")[:-1]
        with path.open("wb") as file:
            for i, line in enumerate(islice(cycle(lines), pairs)):
                file.write(b"%s %d\n" % (line, i // len(lines)) if i >= len(lines) else line + b"\n")
    return paths


def tandem(files: list[Path], kind: str, threads: int) -> tuple[Run, int]:
    """Filter afresh, and count the pairs kept."""
    with tempfile.TemporaryDirectory(dir=files[0].parent) as folder:
        options = f"--source-lang de --target-lang en --kind {kind} --threads {threads}".split()
        cost = run([tool("tandem"), "filter", *files, *options, "--out", f"{folder}/kept"])
        return cost, json.loads(Path(folder, "kept.summary.json").read_text())["kept"]


def run_opusfilter(files: list[Path], filters: Filters, unique: bool, threads: int, folder: Path) -> Run:
    """Write the pairs that pass, and if unique only the first of equal ones, to kept.LANG in the folder."""
    passed, kept = ([f"{name}{file.suffix}" for file in files] for name in ("passed", "kept"))
    rules = {"inputs": list(map(str, files)), "filters": filters, "n_jobs": threads}
    steps = [{"type": "filter", "parameters": rules | {"outputs": passed if unique else kept}}]
    if unique:
        steps.append({"type": "remove_duplicates", "parameters": {"inputs": passed, "outputs": kept}})
    config = folder / "config.yaml"  # JSON is YAML
    config.write_text(json.dumps({"common": {"output_directory": str(folder)}, "steps": steps}))
    return run([sys.executable, "-c", FORKING, tool("opusfilter"), config])


def counterparts(languages: list[str], identifier: str) -> Filters:
    """Return OpusFilter's counterparts of Tandem's rules."""
    return [
        {"LengthFilter": {"min_length": 1, "max_length": 100}},
        {"LengthRatioFilter": {"threshold": 3, "unit": "char"}},
        {"HtmlTagFilter": {}},
        {"AlphabetRatioFilter": {"threshold": 0.25, "exclude_whitespace": True}},
        {"SimilarityFilter": {"threshold": 0.9, "unit": "word", "lowercase": True}},
        {"CharacterScoreFilter": {"scripts": ["Latin", "Latin"], "thresholds": [0.5, 0.5]}},
        {"NonZeroNumeralsFilter": {"threshold": 0.5}},
        {identifier: {"languages": languages}},
    ]


def opusfilter(files: list[Path], identifier: str, threads: int) -> tuple[Run, int]:
    """Apply the counterparts of Tandem's rules, and count the pairs kept."""
    with tempfile.TemporaryDirectory(dir=files[0].parent) as folder:
        cost = run_opusfilter(files, counterparts(LANGUAGES, identifier), True, threads, Path(folder))
        return cost, Path(folder, "kept.de").read_bytes().count(b"\n")


def row(name: str, pairs: int, cost: Run, kept: int) -> list[object]:
    figures = f"{cost.wall:.1f} {cost.cpu:.1f} {pairs / cost.wall:,.0f} {cost.peak_mib:,.0f}".split()
    return [name, f"{pairs:,}", *figures, f"{100 * kept / pairs:.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description="Time the filters.")
    parser.add_argument("data", type=Path, help="the folder that holds general/")
    parser.add_argument("--pairs", type=int, default=1_000_000, help="for the comparison")
    parser.add_argument("--large", type=int, default=10_000_000, help="pairs; 0 skips that run")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument(
        "--identifiers", nargs="*", default=["Cld2Filter"], help="or LangidFilter, LinguaFilter"
    )
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        files = corpus(args.data, Path(folder, "corpus"), args.pairs)
        repeats = [tandem(files, "rules", args.threads) for _ in range(3)]
        rows = [row("Tandem, rules", args.pairs, fastest(cost for cost, _ in repeats), repeats[0][1])]
        for name in args.identifiers:
            rows.append(row(f"OpusFilter, {name}", args.pairs, *opusfilter(files, name, args.threads)))
        small, kept = tandem(files, "default", args.threads)
        rows.append(row("Tandem, default", args.pairs, small, kept))
        if args.large > args.pairs:
            files = corpus(args.data, Path(folder, "corpus"), args.large)
            large, kept = tandem(files, "default", args.threads)
            rows.append(row("Tandem, default", args.large, large, kept))
        print_table(["filter", "pairs", "seconds", "CPU seconds", "pairs/s", "peak MiB", "% kept"], rows)
        if args.large > args.pairs:  # both runs learn from samples of one size
            rate = (args.large - args.pairs) / (large.wall - small.wall)
            print(f"\nOnce trained, the default filter reads, scores and writes {rate:,.0f} pairs/s.")


if __name__ == "__main__":
    main()
