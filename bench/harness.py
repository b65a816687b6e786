"""Timing and reporting that the side-by-side benchmarks share."""

import gzip
import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count, islice
from pathlib import Path

Command = Sequence[str | Path]

THREADS = len(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Run:
    """What one process cost, its children included."""

    wall: float  # seconds
    cpu: float  # seconds, user and system
    peak_mib: float  # of the largest process


class Missing(SystemExit):
    """A program or a package that a benchmark needs is not installed."""


def tool(name: str) -> str:
    """Return the path of an executable on PATH, or end the benchmark."""
    if path := shutil.which(name):
        return os.path.abspath(path)
    raise Missing(f"this benchmark needs {name} on PATH")


def python(*modules: str) -> str:
    """Return the path of this Python, or end the benchmark if it lacks one of the modules."""
    for module in modules:
        if not importlib.util.find_spec(module):
            raise Missing(f"this benchmark needs the Python module {module}")
    return sys.executable


def run(
    command: Command,
    stdin: Path | None = None,
    stdout: Path | None = None,
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
) -> Run:
    """Run a command to its end. If it fails, end the benchmark with its log.

    GNU time starts it, since Linux would count this script's memory into the peak of a direct child.
    """
    with (
        open(stdin or os.devnull, "rb") as source,
        open(stdout or os.devnull, "wb") as sink,
        tempfile.TemporaryFile() as log,
        tempfile.NamedTemporaryFile() as kib,
    ):
        timed = [tool("time"), "--format=%M", f"--output={kib.name}", *command]
        start = time.perf_counter()
        process = subprocess.Popen(
            timed, stdin=source, stdout=sink, stderr=log, env={**os.environ, **(env or {})}, cwd=cwd
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            log.seek(0)
            sys.exit(f"{command[0]} failed:\n{log.read().decode(errors='replace')[-2000:]}")
        return Run(wall, usage.ru_utime + usage.ru_stime, int(kib.read()) / 1024)


def fastest(runs: Iterable[Run]) -> Run:
    """Return the repeat that other load disturbed least."""
    return min(runs, key=lambda r: r.wall)


def total(runs: Sequence[Run]) -> Run:
    """Return the cost of processes that ran one after another."""
    return Run(sum(r.wall for r in runs), sum(r.cpu for r in runs), max(r.peak_mib for r in runs))


def read_lines(path: Path) -> list[bytes]:
    """Return the lines of a plain or gzipped file, with their ends."""
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as lines:
        return list(lines)


def stretch(path: Path, lines: int, to: Path, tagged: bool = True) -> Path:
    """Cut or repeat a text. Lines of later rounds get a tag, so that no cache can answer for them."""
    text = read_lines(path)
    repeated = ((b"R%d " % n if n and tagged else b"") + line for n in count() for line in text)
    to.write_bytes(b"".join(islice(repeated, lines)))
    return to


def unpack(archive: Path, to: Path) -> Path:
    """Decompress a gzip file, so that no contestant is timed on that."""
    with gzip.open(archive) as source, to.open("wb") as sink:
        shutil.copyfileobj(source, sink)
    return to


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table."""
    for row in chain([header, ["---"] * len(header)], rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
