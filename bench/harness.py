"""Timing and reporting that the side-by-side benchmarks share."""

import gzip
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Run:
    """What one process cost, its children included."""

    wall: float  # seconds
    cpu: float  # seconds, user and system
    peak_mib: float


def tool(name: str) -> str:
    """Return the path of an executable on PATH, or end the benchmark."""
    return shutil.which(name) or sys.exit(f"this benchmark needs {name} on PATH")


def run(
    command: Command,
    stdin: Path | None = None,
    stdout: Path | None = None,
    env: Mapping[str, str] | None = None,
) -> Run:
    """Run a command to its end. If it fails, end the benchmark with its log."""
    with (
        open(stdin or os.devnull, "rb") as source,
        open(stdout or os.devnull, "wb") as sink,
        tempfile.TemporaryFile() as log,
    ):
        start = time.perf_counter()
        process = subprocess.Popen(
            command, stdin=source, stdout=sink, stderr=log, env={**os.environ, **(env or {})}
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            log.seek(0)
            sys.exit(f"{command[0]} failed:\n{log.read().decode(errors='replace')[-2000:]}")
    return Run(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def fastest(runs: Iterable[Run]) -> Run:
    """Return the repeat that other load disturbed least."""
    return min(runs, key=lambda r: r.wall)


def unpack(archive: Path, to: Path) -> Path:
    """Decompress a gzip file, so that no contestant is timed on that."""
    with gzip.open(archive) as source, to.open("wb") as sink:
        shutil.copyfileobj(source, sink)
    return to


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table."""
    for row in chain([header, ["---"] * len(header)], rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
