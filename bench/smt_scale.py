"""Train a phrase-based system on a corpus and on ten times as much; show time and peak memory.

Usage: python3 bench/smt_scale.py DATA [--scales 1 10] [--threads 2] [--set key=value]

DATA holds general/{train,dev}.{de,en}.gz. Each further copy of the corpus spells all but its
commonest words in a new way, so that vocabularies and tables grow faster than in real text.
Memory is the resident size of the whole process tree, mapped files included, read from Linux's /proc.
"""

import argparse
import gzip
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from harness import Run, print_table, tool

WORD = re.compile(r"[^\W\d_]{2,}")
COSTS = {"seconds": 1, "cpu_seconds": 1, "peak_memory": 2**20}  # with their units
CONFIG = """source = "de"
target = "en"
[data.train]
prefix = "train"
[data.dev]
prefix = {dev!r}
[system.smt]
engine = "smt"
train = "train"
dev = "dev"
[evaluate]
test = ["dev"]
"""


def multiply(archive: Path, to: Path, copies: int, kept: int) -> None:
    """Write copies of a text, in which all but the `kept` commonest words get a suffix."""
    text = gzip.decompress(archive.read_bytes()).decode()
    common = {word for word, _ in Counter(WORD.findall(text.lower())).most_common(kept)}
    marked = WORD.sub(lambda m: m[0] if m[0].lower() in common else m[0] + "\0", text)
    with to.open("wb") as sink:
        for copy in range(copies):
            suffix = "q" + chr(ord("a") + copy % 26) * (1 + copy // 26) if copy else ""
            sink.write(marked.replace("\0", suffix).encode())


def tree_mib(pid: int) -> float:
    """Return the resident memory of a process and its descendants."""
    process = Path("/proc", str(pid))
    try:
        pages = int((process / "statm").read_text().split()[1])
        children = [c for file in process.glob("task/*/children") for c in file.read_text().split()]
    except OSError:  # it has just ended
        return 0
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20 + sum(tree_mib(int(c)) for c in children)


def watch(command: list[str]) -> Run:
    """Run a command with its log on standard error, and sample its memory."""
    start, peak = time.perf_counter(), 0.0
    process = subprocess.Popen(command, stdout=sys.stderr)
    while True:
        pid, status, usage = os.wait4(process.pid, os.WNOHANG)
        if pid:
            break
        if (now := tree_mib(process.pid)) > peak:
            if now // 512 > peak // 512:
                print(f"the process tree has reached {now:.0f} MiB", file=sys.stderr)
            peak = now
        time.sleep(0.1)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{command[0]} failed")
    return Run(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak)


def print_steps(out: Path) -> None:
    """Show what each step of a run cost, by the run's own record."""
    rows = [
        [step["name"], *(f"{step.get(key, 0) / unit:.0f}" for key, unit in COSTS.items())]
        for step in json.loads((out / "provenance.json").read_text())["steps"]
    ]
    print_table(["step", "wall s", "CPU s", "peak MiB"], rows)
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--scales", type=int, nargs="+", default=[1, 10])
    parser.add_argument("--threads", default="2")
    parser.add_argument("--kept", type=int, default=100, help="words that all copies share")
    parser.add_argument("--set", action="append", default=[], help="an option of the system")
    args = parser.parse_args()
    general = args.data.resolve() / "general"
    rows, first = [], 0.0
    for scale in args.scales:
        with tempfile.TemporaryDirectory() as name:
            work = Path(name)
            for side in ("train.de", "train.en"):
                multiply(general / f"{side}.gz", work / side, scale, args.kept)
            (work / "run.toml").write_text(CONFIG.format(dev=str(general / "dev")))
            command = [tool("tandem"), "run", str(work / "run.toml"), "--out", str(work / "out")]
            options = [f"--set=system.smt.{option}" for option in args.set]
            cost = watch([*command, "--threads", args.threads, *options])
            print_steps(work / "out")
            size = sum(f.stat().st_size for f in (work / "out/systems/smt/model").iterdir())
        first = first or cost.wall
        figures = (cost.wall, cost.cpu, cost.peak_mib, size / 2**20)
        rows.append([scale, *(f"{x:.0f}" for x in figures), f"{cost.wall / first:.1f}"])
    print_table(["corpus x", "wall s", "CPU s", "peak MiB", "model MiB", "relative time"], rows)


if __name__ == "__main__":
    main()
