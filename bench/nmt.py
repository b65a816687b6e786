"""Time an epoch of neural training in Tandem and in PyTorch, with the same model and precision.

Tandem's time is the whole of `tandem run`, from raw text to a saved model; PyTorch's is its training
loop alone. Run this with a Python that has torch.
"""

import argparse
import gzip
import json
import os
import sys
import tempfile
from itertools import islice
from pathlib import Path

from harness import Run, fastest, print_table, run, tool

VOCABULARY = 8000
CONFIG = """
source = "de"
target = "en"
[data.train]
prefix = "train"
[system.nmt]
engine = "nmt"
preset = "{preset}"
train = "train"
epochs = 1
precision = "{precision}"
kernels = "{kernels}"
test = []
"""
# Limits PyTorch's own kernels, MKL and oneDNN to AVX2.
AVX2 = {"ATEN_CPU_CAPABILITY": "avx2", "MKL_ENABLE_INSTRUCTIONS": "AVX2", "ONEDNN_MAX_CPU_ISA": "AVX2"}
# Keeps glibc from returning freed memory to the system, which costs PyTorch many page faults.
TUNED_MALLOC = {
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(1 << 40),
    "MALLOC_TOP_PAD_": str(1 << 26),
}
CASES = ["tiny/fp32/auto", "tiny/bf16/auto", "tiny/fp32/avx2", "rnn-tiny/bf16/auto"]


def compare(work: Path, case: str, threads: list[str], repeats: int) -> list[list[str]]:
    preset, precision, kernels = case.split("/")
    (work / "run.toml").write_text(CONFIG.format(preset=preset, precision=precision, kernels=kernels))
    peer: list[str | Path] = [sys.executable, Path(__file__).with_name("nmt_pytorch.py")]
    peer += [work / "pieces.de", work / "pieces.en", "--vocabulary", str(VOCABULARY), *threads]
    peer += ["--preset", preset, "--precision", precision]
    runs: dict[str, list[Run]] = {"Tandem": [], "PyTorch": [], "PyTorch, tuned malloc": []}
    for _ in range(repeats):
        with tempfile.TemporaryDirectory(dir=work) as out:
            runs["Tandem"].append(run([tool("tandem"), "run", work / "run.toml", "--out", out, *threads]))
        for name, env in [("PyTorch", {}), ("PyTorch, tuned malloc", TUNED_MALLOC)]:
            cost = run(peer, stdout=work / "peer.json", env=env | (AVX2 if kernels == "avx2" else {}))
            loop = json.loads((work / "peer.json").read_text())
            runs[name].append(Run(loop["seconds"], cost.cpu, cost.peak_mib))
    best = {name: fastest(repeated) for name, repeated in runs.items()}
    return [
        [
            case,
            name,
            f"{loop['tokens'] / r.wall:,.0f}",
            f"{r.peak_mib:,.0f}",
            f"{r.wall / best['Tandem'].wall:.2f}x",
        ]
        for name, r in best.items()
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="folder with train.de.gz and train.en.gz")
    parser.add_argument("--cases", nargs="+", default=CASES, help="each PRESET/PRECISION/KERNELS")
    parser.add_argument("--pairs", type=int, default=8000)
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--repeats", type=int, default=2)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        work, tandem = Path(folder), tool("tandem")
        sides = [work / "train.de", work / "train.en"]
        for side in sides:
            with gzip.open(args.data / f"{side.name}.gz") as lines:
                side.write_bytes(b"".join(islice(lines, args.pairs)))
        run([tandem, "subword", "learn", *sides, "--size", str(VOCABULARY), "--out", work / "subwords"])
        for side in sides:
            run(
                [tandem, "subword", "encode", "--ids", work / "subwords", side],
                stdout=side.with_stem("pieces"),
            )
        print_table(
            ["case", "trainer", "target tokens a second", "peak MiB", "time against Tandem's"],
            (
                row
                for case in args.cases
                for row in compare(work, case, ["--threads", str(args.threads)], args.repeats)
            ),
        )


if __name__ == "__main__":
    main()
