"""Time `tandem score` against sacreBLEU, whole process, and check that their results agree.

DATA is a folder with the WMT22 German-English files ref.A.gz, hyp.Online-A.gz and hyp.PROMT.gz.
At the large size sacreBLEU needs minutes and several GiB.
"""

import argparse
import re
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import harness

TEXTS = ("ref.A", "hyp.Online-A", "hyp.PROMT")
TOLERANCE = 2e-5  # of results that are printed with 6 decimals
CASES = ("bleu", "chrf", "ter", "paired-bs", "paired-ar")


@dataclass(frozen=True)
class Size:
    lines: int
    repeats: int
    resamples: int
    trials: int


# sacreBLEU holds all samples in memory: with its defaults, 200,000 lines would take 10 to 20 GB.
SIZES = {"small": Size(2_000, 5, 1000, 10_000), "large": Size(200_000, 1, 200, 1000)}


def flags(case: str, size: Size, second_system: Path) -> list[str | Path]:
    """Return the arguments that follow the first system."""
    if case == "paired-bs":
        return [second_system, "--paired-bs", "--paired-bs-n", str(size.resamples)]
    if case == "paired-ar":
        return [second_system, "--paired-ar", "--paired-ar-n", str(size.trials)]
    return ["--metrics", case]


def results(output: Path) -> list[float]:
    """Return the scores, p-values and intervals in either program's JSON."""
    return [float(n) for n in re.findall(r'"(?:score|p_value|mean|ci)": ([\d.e-]+)', output.read_text())]


def measure(data: Path, size: Size, cases: Sequence[str], work: Path) -> Iterator[list[str]]:
    """Yield a table row for each case."""
    programs = [[harness.tool("tandem"), "score"], [harness.tool("sacrebleu")]]
    reference, first, second = (
        harness.stretch(data / f"{text}.gz", size.lines, work / text) for text in TEXTS
    )
    outputs = [work / "tandem.json", work / "sacrebleu.json"]
    for case in cases:
        args = [reference, "-w", "6", "-i", first, *flags(case, size, second)]
        rounds = [
            [
                harness.run([*program, *args], stdout=out)
                for program, out in zip(programs, outputs, strict=True)
            ]
            for _ in range(size.repeats)
        ]
        ours, theirs = (harness.fastest(runs) for runs in zip(*rounds, strict=True))
        got, want = map(results, outputs)
        if not want or any(abs(a - b) > TOLERANCE for a, b in zip(got, want, strict=True)):
            sys.exit(f"{case}: tandem gives {got} but sacreBLEU gives {want}")
        samples = {"paired-bs": f", {size.resamples:,} resamples", "paired-ar": f", {size.trials:,} trials"}
        yield [
            f"{size.lines:,}",
            case + samples.get(case, ""),
            *(f"{run.wall:.3f} s, {run.peak_mib:.0f} MiB" for run in (ours, theirs)),
            f"{theirs.wall / ours.wall:.0f}x",
            f"{theirs.cpu / ours.cpu:.0f}x",
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=["small"])
    parser.add_argument("--cases", nargs="+", choices=CASES, default=CASES)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        rows = [row for size in args.sizes for row in measure(args.data, SIZES[size], args.cases, Path(work))]
    harness.print_table(["lines", "work", "Tandem", "sacreBLEU", "speed-up", "in CPU time"], rows)


if __name__ == "__main__":
    main()
