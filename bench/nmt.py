"""Time an epoch of the `tiny` Transformer in Tandem and in stock PyTorch, both in fp32.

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
preset = "tiny"
train = "train"
epochs = 1
kernels = "{kernels}"
test = []
"""
# Limits PyTorch's own kernels, MKL and oneDNN to AVX2.
AVX2 = {"ATEN_CPU_CAPABILITY": "avx2", "MKL_ENABLE_INSTRUCTIONS": "AVX2", "ONEDNN_MAX_CPU_ISA": "AVX2"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="folder with train.de.gz and train.en.gz")
    parser.add_argument("--pairs", type=int, default=10_000)
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--avx2", action="store_true", help="limit both to AVX2")
    args = parser.parse_args()
    tandem, threads = tool("tandem"), ["--threads", str(args.threads)]

    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        sides = [work / "train.de", work / "train.en"]
        for side in sides:
            with gzip.open(args.data / f"{side.name}.gz") as lines:
                side.write_bytes(b"".join(islice(lines, args.pairs)))
        run([tandem, "subword", "learn", *sides, "--size", str(VOCABULARY), "--out", work / "subwords"])
        pieces = [work / "pieces.de", work / "pieces.en"]
        for side, encoded in zip(sides, pieces, strict=True):
            run([tandem, "subword", "encode", work / "subwords", side], stdout=encoded)
        (work / "run.toml").write_text(CONFIG.format(kernels="avx2" if args.avx2 else "auto"))
        peer = Path(__file__).with_name("nmt_pytorch.py")

        ours: list[Run] = []
        theirs: list[Run] = []
        for repeat in range(args.repeats):
            ours.append(run([tandem, "run", work / "run.toml", "--out", work / str(repeat), *threads]))
            cost = run(
                [sys.executable, peer, *pieces, "--vocabulary", str(VOCABULARY), *threads],
                stdout=work / "peer.json",
                env=AVX2 if args.avx2 else None,
            )
            loop = json.loads((work / "peer.json").read_text())
            theirs.append(Run(loop["seconds"], cost.cpu, cost.peak_mib))

    best = {"PyTorch": fastest(theirs), "Tandem": fastest(ours)}
    print_table(
        ["trainer", "target tokens a second", "peak MiB", "speed against PyTorch"],
        [
            [
                name,
                f"{loop['tokens'] / r.wall:,.0f}",
                f"{r.peak_mib:,.0f}",
                f"{best['PyTorch'].wall / r.wall:.2f}x",
            ]
            for name, r in best.items()
        ],
    )


if __name__ == "__main__":
    main()
