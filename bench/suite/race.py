"""Contestants, and the race between Tandem's and their rivals."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from harness import Run, python, run, tool

STDOUT = "stdout"

# Given Tandem's output and the rival's, it says how they compare, or ends with sys.exit if they disagree.
Check = Callable[[Path, Path], str]


@dataclass(frozen=True)
class Contestant:
    """One way to do a job. It starts in an empty folder, and leaves its result there under the name output."""

    start: Callable[[Path], Run]
    output: str = STDOUT


@dataclass(frozen=True)
class Race:
    """Tandem's contestants by interface, and rivals by name, of which the fastest counts."""

    ours: Mapping[str, Contestant]
    rivals: Mapping[str, Contestant]
    check: Check | None = None
    baseline: bool = False  # the rivals are a yardstick, and no tools that people use for the job


def process(
    *command: str | Path,
    stdin: Path | None = None,
    env: Mapping[str, str] | None = None,
    output: str = STDOUT,
) -> Contestant:
    """Return a contestant that runs one command in its folder."""
    return Contestant(lambda folder: run(command, stdin, folder / STDOUT, env, folder), output)


def checksum(what: str, *paths: Path) -> dict[str, Contestant]:
    """The baseline of a job that cannot do with less than one pass over these files or folders."""
    files = [file for path in paths for file in [path, *sorted(path.rglob("*"))] if file.is_file()]
    return {f"sha256sum of {what}": process(tool("sha256sum"), *files)}


def disk_usage(folder: Path) -> dict[str, Contestant]:
    """The baseline of a job that looks through a folder."""
    return {"du of the folder": process(tool("du"), "-s", folder)}


def python_start() -> dict[str, Contestant]:
    """The baseline of a job without an input."""
    return {"starting Python": process(python(), "-c", "")}
