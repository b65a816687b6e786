"""Checks that Tandem and its rival did the same job."""

import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from harness import read_lines, tool

from suite.race import Check


def printed(*args: str | Path) -> str:
    """Return what a command of tandem prints."""
    done = subprocess.run([tool("tandem"), *args], check=False, capture_output=True, text=True)
    return sys.exit(f"tandem {args[0]} failed:\n{done.stderr}") if done.returncode else done.stdout


def lines(path: Path) -> int:
    return len(read_lines(path))


def words(path: Path) -> int:
    return len(path.read_bytes().split())


def close(what: str, figure: Callable[[Path], float], tolerance: float) -> Check:
    """A figure of the two outputs may differ by this share of the rival's."""

    def check(ours: Path, theirs: Path) -> str:
        a, b = figure(ours), figure(theirs)
        note = f"{what} {a:.7g} / {b:.7g}"
        return note if abs(a - b) <= tolerance * abs(b) else sys.exit(f"the results differ: {note}")

    return check


def same_lines(key: Callable[[bytes], object] = bytes.split) -> Check:
    """Each line must have the same key in both outputs: by default, the same words."""

    def check(ours: Path, theirs: Path) -> str:
        close("lines", lines, 0)(ours, theirs)
        differing = sum(key(a) != key(b) for a, b in zip(read_lines(ours), read_lines(theirs), strict=True))
        return sys.exit(f"{differing} lines differ") if differing else "same lines"

    return check


def similar_text(least: float) -> Check:
    """Two searches of one model make different errors, so their translations need only be much alike."""

    def check(ours: Path, theirs: Path) -> str:
        chrf = float(printed("score", theirs, "-i", ours, "-m", "chrf", "-b"))
        note = f"chrF {chrf} against the rival's output; words {words(ours)} / {words(theirs)}"
        return note if chrf >= least else sys.exit(f"the results differ: {note}")

    return check
