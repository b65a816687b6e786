"""Time neural training in Tandem and in PyTorch, with the same model, subwords and precision.

On the CPU, Tandem's time is the whole of `tandem run` for one epoch, from raw text to a saved model, and
PyTorch's is its training loop alone. On a GPU both are timed on a warm epoch, over several copies of the
corpus, and what came before it is given apart. Run this with a Python that has torch.

    python bench/nmt.py DATA/multi30k
    python bench/nmt.py DATA/multi30k --device cuda --cases base/bf16/auto --modes compiled
    python bench/nmt.py DATA/multi30k --device cuda --end-to-end
"""

import argparse
import gzip
import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any

from harness import Run, fastest, print_table, python, read_lines, run, tool

CONFIG = """
source = "de"
target = "en"
[data.train]
prefix = "train"
[system.nmt]
engine = "nmt"
train = "train"
test = []
"""
END_TO_END = """
source = "de"
target = "en"
[data.train]
prefix = {train}
[data.dev]
prefix = {val}
[data.test]
prefix = {test}
[system.nmt]
engine = "nmt"
train = "train"
dev = "dev"
[evaluate]
test = ["test"]
metrics = ["bleu"]
"""
# Like the peer, Tandem then takes each batch whole and stops for nothing within an epoch.
WARM_EPOCH = ["epochs=2", "accumulate=1", "validate_every=100000000", "checkpoint_seconds=86400"]
# Limits PyTorch's own kernels, MKL and oneDNN to AVX2.
AVX2 = {"ATEN_CPU_CAPABILITY": "avx2", "MKL_ENABLE_INSTRUCTIONS": "AVX2", "ONEDNN_MAX_CPU_ISA": "AVX2"}
# Keeps glibc from returning freed memory to the system, which costs PyTorch many page faults.
TUNED_MALLOC = {
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(1 << 40),
    "MALLOC_TOP_PAD_": str(1 << 26),
}
DEFAULTS: dict[str, dict[str, Any]] = {
    "cpu": {
        "cases": ["tiny/fp32/auto", "tiny/bf16/auto", "tiny/fp32/avx2", "rnn-tiny/bf16/auto"],
        "pairs": 8000,
        "copies": 1,
        "repeats": 2,
    },
    "cuda": {"cases": ["tiny/bf16/auto", "base/bf16/auto", "rnn-tiny/bf16/auto"], "copies": 10, "repeats": 1},
}


def train(work: Path, out: Path, args: argparse.Namespace, settings: list[str]) -> Run:
    """Run work/run.toml with further keys of its system."""
    command: list[str | Path] = [tool("tandem"), "run", work / "run.toml", "--out", out]
    for setting in [f"device={args.device}", *settings, *args.set]:
        command += ["--set", f"system.nmt.{setting}"]
    return run([*command, "--threads", str(args.threads)])


def train_case(work: Path, case: str, args: argparse.Namespace, settings: list[str]) -> tuple[Run, Path]:
    out = Path(tempfile.mkdtemp(dir=work))
    named = map("=".join, zip(["preset", "precision", "kernels"], case.split("/"), strict=True))
    return train(work, out, args, [*named, *settings]), out


def pytorch_command(subwords: Path, sides: list[Path], work: Path, flags: list[str]) -> list[str | Path]:
    """Return the command that has PyTorch train on a corpus, whose pieces go to work/pieces.LANG."""
    pieces = [work / f"pieces{side.suffix}" for side in sides]
    for side, to in zip(sides, pieces, strict=True):
        run([tool("tandem"), "subword", "encode", "--ids", subwords, side], stdout=to)
    size = int(read_lines(subwords)[0].split()[-1])
    script = Path(__file__).with_name("nmt_pytorch.py")
    return [python("torch"), script, *pieces, f"--vocabulary={size}", *flags]


def peer_command(work: Path, out: Path, case: str, args: argparse.Namespace) -> list[str | Path]:
    """Return the command that has PyTorch train on the corpus in the pieces of Tandem's model."""
    preset, precision, _ = case.split("/")
    flags = [f"--preset={preset}", f"--precision={precision}"]
    flags += [f"--device={args.device}", f"--threads={args.threads}"]
    sides = [work / "train.de", work / "train.en"]
    return pytorch_command(out / "systems/nmt/model/subwords.txt", sides, work, flags)


def target_tokens(work: Path) -> int:
    return sum(len(line.split()) + 1 for line in (work / "pieces.en").read_text().splitlines())


def compare_on_cpu(work: Path, case: str, args: argparse.Namespace) -> Iterator[list[str]]:
    runs: dict[str, list[Run]] = {"Tandem": [], "PyTorch": [], "PyTorch, tuned malloc": []}
    for _ in range(args.repeats):
        cost, out = train_case(work, case, args, ["epochs=1"])
        runs["Tandem"].append(cost)
        peer = peer_command(work, out, case, args)
        for name, env in [("PyTorch", {}), ("PyTorch, tuned malloc", TUNED_MALLOC)]:
            cost = run(peer, stdout=work / "peer.json", env=env | (AVX2 if case.endswith("avx2") else {}))
            loop = json.loads((work / "peer.json").read_text())
            runs[name].append(Run(loop["seconds"], cost.cpu, cost.peak_mib))
    best = {name: fastest(repeated) for name, repeated in runs.items()}
    for name, r in best.items():
        rate, ratio = target_tokens(work) / r.wall, r.wall / best["Tandem"].wall
        yield [case, name, f"{rate:,.0f}", f"{r.peak_mib:,.0f}", f"{ratio:.2f}x"]


def last_epoch(out: Path) -> float:
    """Return the seconds between the last two points of the learning curve in a training's log."""
    logs = "".join(path.read_text() for path in out.glob("store/*/steps/*/log.txt"))
    *_, start, end = map(datetime.fromisoformat, re.findall(r'time=(\S+) \S+ msg="learning curve"', logs))
    return (end - start).total_seconds()


def compare_on_gpu(work: Path, case: str, args: argparse.Namespace) -> Iterator[list[str]]:
    runs = [train_case(work, case, args, WARM_EPOCH) for _ in range(args.repeats)]
    cost, out = min(runs, key=lambda r: last_epoch(r[1]))
    peer, ours = peer_command(work, out, case, args), last_epoch(out)

    def row(name: str, seconds: float, set_up: float, padding: float) -> list[str]:
        rate = target_tokens(work) / seconds
        return [case, name, f"{rate:,.0f}", f"{set_up:.1f}", f"{padding:.0%}", f"{seconds / ours:.2f}x"]

    yield row("Tandem", ours, cost.wall - 2 * ours, 0)
    usual = ["eager", "graphs"] if case.startswith("rnn") else ["compiled", "dynamic"]
    for mode in usual if args.modes is None else args.modes:
        loops = []
        for _ in range(args.repeats):
            run([*peer, f"--mode={mode}"], stdout=work / "peer.json")
            loops.append(json.loads((work / "peer.json").read_text()))
        seconds = min(loop["seconds"] for loop in loops)
        yield row(f"PyTorch, {mode}", seconds, loops[0]["set_up"], loops[0]["padding"])


def end_to_end(work: Path, args: argparse.Namespace) -> Iterator[list[str]]:
    """Time a run from the raw corpus to the score of its test set, with an empty store each time."""
    prefixes = {name: json.dumps(str(args.data.resolve() / name)) for name in ["train", "val", "test"]}
    (work / "run.toml").write_text(END_TO_END.format(**prefixes))
    for _ in range(args.repeats):
        out = Path(tempfile.mkdtemp(dir=work))
        wall = train(work, out, args, []).wall
        record, results = (
            json.loads((out / f"{name}.json").read_text()) for name in ["provenance", "results"]
        )
        steps = ", ".join(f"{s['name']} {s['seconds']:.1f}" for s in record["steps"] if s["seconds"] >= 0.05)
        device = record["machine"].get("gpus", [args.device])[0]
        yield [device, f"{wall:.1f}", f"{results[0]['score']:.2f}", steps]
    if args.keep:
        shutil.copytree(out / "systems/nmt/model", args.keep)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="folder with train.de.gz and train.en.gz, and val and test")
    parser.add_argument("--device", choices=DEFAULTS, default="cpu")
    parser.add_argument("--cases", nargs="+", help="each PRESET/PRECISION/KERNELS")
    parser.add_argument(
        "--modes", nargs="*", help="those of nmt_pytorch.py, on a GPU; none times Tandem alone"
    )
    parser.add_argument("--pairs", type=int, help="of the corpus; on a GPU all")
    parser.add_argument("--copies", type=int, help="of those pairs in an epoch")
    parser.add_argument(
        "--set", nargs="+", default=[], help="keys of Tandem's system, such as vocab.size=8000"
    )
    parser.add_argument("--end-to-end", action="store_true", help="time Tandem alone, from raw text to BLEU")
    parser.add_argument("--keep", type=Path, help="a new folder for the model of --end-to-end")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--repeats", type=int)
    parser.set_defaults(**DEFAULTS[parser.parse_args().device])
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        if args.end_to_end:
            print_table(["device", "seconds in all", "BLEU", "seconds of each step"], end_to_end(work, args))
            return
        (work / "run.toml").write_text(CONFIG)
        for side in ["train.de", "train.en"]:
            with gzip.open(args.data / f"{side}.gz") as lines:
                (work / side).write_bytes(b"".join(islice(lines, args.pairs)) * args.copies)
        compare, columns = compare_on_cpu, ["peak MiB"]
        if args.device == "cuda":
            compare, columns = compare_on_gpu, ["seconds of set-up", "target padding"]
        print_table(
            ["case", "trainer", "target tokens a second", *columns, "time against Tandem's"],
            (row for case in args.cases for row in compare(work, case, args)),
        )


if __name__ == "__main__":
    main()
